package ytcase

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/yt/yson"
)

// variableMark opens the string that stands for a variable in a parsed value.
const variableMark = "\u2400variable:"

func variableName(v any) (string, bool) {
	s, _ := v.(string)
	return strings.CutPrefix(s, variableMark)
}

// bindings holds the values of a case's variables.
type bindings map[string]any

// filler substitutes variables, and remembers the first that was not bound.
type filler struct {
	bound   bindings
	pattern bool // a whole value may stay a variable, for the match to bind
	err     error
}

var variableInText = regexp.MustCompile(`\$\{[a-z]\w*\}`)

func (f *filler) fill(v any) any {
	if name, ok := variableName(v); ok {
		if _, bound := f.bound[name]; f.pattern && !bound {
			return v
		}
		return f.lookup(name)
	}
	switch v := v.(type) {
	case string:
		return f.text(v)
	case *yson.ValueWithAttrs:
		return &yson.ValueWithAttrs{Attrs: f.fillMap(v.Attrs), Value: f.fill(v.Value)}
	case map[string]any:
		return f.fillMap(v)
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = f.fill(item)
		}
		return out
	}
	return v
}

func (f *filler) fillMap(m map[string]any) map[string]any {
	out := make(map[string]any, len(m))
	for key, item := range m {
		out[f.text(key)] = f.fill(item)
	}
	return out
}

func (f *filler) text(s string) string {
	return variableInText.ReplaceAllStringFunc(s, func(variable string) string {
		v := f.lookup(variable[2 : len(variable)-1])
		if s, ok := v.(string); ok {
			return s
		}
		return dump(v)
	})
}

func (f *filler) lookup(name string) any {
	v, ok := f.bound[name]
	if !ok && f.err == nil {
		f.err = fmt.Errorf("${%s} is not bound", name)
	}
	return v
}

// dump writes a decoded value as text YSON.
func dump(v any) string {
	text, err := yson.Marshal(v)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// mode says how loosely a pattern matches, at every depth.
type mode struct{ subset, unordered bool }

// match reports whether got fits the pattern want, and adds the pattern's variables to bound. After
// a mismatch bound holds some of them.
func (m mode) match(want, got any, bound bindings) bool {
	if name, ok := variableName(want); ok {
		if earlier, ok := bound[name]; ok {
			return mode{}.match(earlier, got, bound)
		}
		if name != "_" {
			bound[name] = got
		}
		return true
	}
	if want, ok := want.(*yson.ValueWithAttrs); ok {
		got, ok := got.(*yson.ValueWithAttrs)
		return ok && m.matchMap(want.Attrs, got.Attrs, bound) && m.match(want.Value, got.Value, bound)
	}
	if m.subset {
		got = yson.ValueOf(got)
	}
	switch want := want.(type) {
	case map[string]any:
		got, ok := got.(map[string]any)
		return ok && m.matchMap(want, got, bound)
	case []any:
		got, ok := got.([]any)
		return ok && len(want) == len(got) && m.matchList(want, got, bound)
	case float64:
		got, ok := got.(float64)
		return ok && closeEnough(want, got)
	}
	return want == got
}

func closeEnough(a, b float64) bool {
	return a == b || math.Abs(a-b) <= 1e-12*min(math.Abs(a), math.Abs(b)) || math.IsNaN(a) && math.IsNaN(b)
}

func (m mode) matchMap(want, got map[string]any, bound bindings) bool {
	for key, w := range want {
		if g, ok := got[key]; !ok || !m.match(w, g, bound) {
			return false
		}
	}
	return m.subset || len(want) == len(got)
}

func (m mode) matchList(want, got []any, bound bindings) bool {
	if !m.unordered || len(want) == 0 {
		return slices.EqualFunc(want, got, func(w, g any) bool { return m.match(w, g, bound) })
	}
	// Each distinct item is tried in turn: a loose pattern must not use up what a later one needs.
	for i, g := range got {
		trial := maps.Clone(bound)
		if !m.match(want[0], g, trial) || slices.ContainsFunc(got[:i], func(x any) bool { return mode{}.match(x, g, nil) }) {
			continue
		}
		if m.matchList(want[1:], slices.Concat(got[:i], got[i+1:]), trial) {
			maps.Copy(bound, trial)
			return true
		}
	}
	return false
}
