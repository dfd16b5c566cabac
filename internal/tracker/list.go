package tracker

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

const (
	defaultPage = 100
	maxFilter   = 1024 // bytes
)

// List is the command list_queries.
func (t *Tracker) List(ctx context.Context, cmd *command.ListQueries) error {
	direction, limit := ptr.Or(cmd.CursorDirection, yt.SortDirectionPast), ptr.Or(cmd.Limit, defaultPage)
	future := direction == yt.SortDirectionFuture
	switch {
	case !future && direction != yt.SortDirectionPast && direction != "none":
		return errs.Generic(`Parameter /cursor_direction must be "past" or "future"`)
	case !slices.Contains([]string{"", "cursor", "ascending", "descending"}, cmd.SortOrder):
		return errs.Generic(`Parameter /sort_order must be "cursor", "ascending" or "descending"`)
	case limit < 0:
		return errs.Generic("Parameter /limit cannot be negative")
	case len(ptr.Value(cmd.SubstrFilter)) > maxFilter:
		return errs.Generic("Parameter /filter is too long: the limit is %d bytes", maxFilter)
	}
	return t.tree.Read(caller(cmd), func(s *tree.Session) (err error) {
		all := byStart.Descend(s.Reader(), 1<<63-1)
		if future {
			all = byStart.All(s.Reader())
		}
		page, incomplete := []map[string]any{}, false
		for _, id := range all {
			if err := ctx.Err(); err != nil {
				return err
			}
			r, _ := records.Get(s.Reader(), id)
			r = t.current(r)
			if !inPeriod(r.Started, cmd, future) || !isListed(s, r) || !matches(r, cmd) {
				continue
			}
			if incomplete = len(page) == limit; incomplete {
				break
			}
			page = append(page, show(r, cmd.Attributes))
		}
		if cmd.SortOrder == "ascending" && !future || cmd.SortOrder == "descending" && future {
			slices.Reverse(page)
		}
		cmd.Result, err = encode(map[string]any{"queries": page, "incomplete": incomplete, "timestamp": uint64(store.TimestampAt(s.Now()))})
		return err
	})
}

func inPeriod(started int64, cmd *command.ListQueries, future bool) bool {
	micros := func(t *yson.Time) int64 { return time.Time(*t).UnixMicro() }
	switch {
	case cmd.FromTime != nil && started < micros(cmd.FromTime), cmd.ToTime != nil && started > micros(cmd.ToTime):
		return false
	case cmd.CursorTime == nil:
		return true
	case future:
		return started > micros(cmd.CursorTime)
	}
	return started < micros(cmd.CursorTime)
}

func isListed(s *tree.Session, r record) bool {
	objects := slices.DeleteFunc(slices.Clone(r.SharedBy), func(name string) bool { return name == byLink })
	return !r.Unlisted && allows(s, r.User, objects, yt.PermissionUse)
}

func matches(r record, cmd *command.ListQueries) bool {
	if ptr.Or(cmd.UserFilter, r.User) != r.User || ptr.Or(cmd.EngineFilter, r.Engine) != r.Engine || ptr.Or(cmd.StateFilter, r.State) != r.State {
		return false
	}
	var annotations map[string]any
	_ = yson.Unmarshal(r.Annotations, &annotations) // it was checked to be a map
	if cmd.Tutorials != (annotations["is_tutorial"] == true) {
		return false
	}
	filter := ptr.Value(cmd.SubstrFilter)
	if filter == "" {
		return true
	}
	spelt, _ := yson.MarshalFormat(annotations, yson.FormatText) // it was read from YSON
	text := strings.Join(slices.Concat([]string{r.Text, string(spelt)}, textsOf(annotations), r.SharedBy), " ")
	if !cmd.FullText {
		return strings.Contains(text, filter)
	}
	wanted := words(filter)
	return slices.ContainsFunc(words(text), func(word string) bool {
		return slices.ContainsFunc(wanted, func(sought string) bool {
			return word == sought || cmd.ByPrefix && strings.HasPrefix(word, sought)
		})
	})
}

// textsOf returns the annotations that are strings, without the escapes of YSON.
func textsOf(annotations map[string]any) (texts []string) {
	for _, v := range annotations {
		if text, ok := v.(string); ok {
			texts = append(texts, text)
		}
	}
	slices.Sort(texts)
	return texts
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
