package miniyt

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/clock"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/ptr"
	"github.com/miniyt/miniyt/internal/tags"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// TableOption is a setting of [EnsureTable].
type TableOption interface {
	apply(*tableConfig)
}

type tableOption func(*tableConfig)

func (f tableOption) apply(c *tableConfig) { f(c) }

type tableConfig struct {
	retention *time.Duration
}

// defaultRetention is short because old versions take memory. In miniyt, transactions and ranges keep
// those that they read for as long as they need them.
const defaultRetention = 5 * time.Second

// Retention sets how long the old versions of a sorted table's rows stay readable by timestamp: the
// table's @min_data_ttl. A new table gets five seconds by default, and one that exists keeps its own.
func Retention(d time.Duration) TableOption {
	return tableOption(func(c *tableConfig) { c.retention = &d })
}

// EnsureTable returns the table at path, mounted, and is safe to call at every start of a service.
//
// It creates the table and its parents if they are missing, with the schema that [schema.Infer] gives
// for T and a short [Retention]. If the table exists, it adds the optional columns that are new in T
// (a pointer field, or one tagged omitempty), for which it briefly unmounts the table. It refuses any
// other difference, and names the column.
//
// A time.Time is stored as text, and is refused in the key. A [schema.Timestamp] sorts by time, and is
// a timestamp to SQL.
func EnsureTable[T any](ctx context.Context, c yt.Client, path ypath.Path, options ...TableOption) (*Table[T], error) {
	var config tableConfig
	for _, o := range options {
		if o != nil {
			o.apply(&config)
		}
	}
	if ptr.Value(config.retention) < 0 {
		return nil, errs.Generic("The retention of table %s cannot be negative", path)
	}
	want, err := schemaOf[T]()
	if err != nil {
		return nil, err
	}
	want.UniqueKeys = want.KeyCount() > 0
	e := ensurer{client: c, path: path, want: want.Normalize(), retention: config.retention}
	if err := e.run(ctx); err != nil {
		return nil, err
	}
	return OpenTable[T](ctx, c, path)
}

// schemaOf refuses the structs whose tables would silently be wrong, and could not be mended later.
func schemaOf[T any]() (schema.Schema, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return schema.Schema{}, yterrors.Errorf(yterrors.CodeInvalidSchemaValue, "The rows of a table must be structs, and %v is not one", t)
	}
	s, err := schema.Infer(new(T))
	if err != nil {
		return s, err
	}
	for _, f := range tags.Of(t).Fields {
		if indirect(f.Type) == timeType && slices.Contains(s.KeyColumns(), f.Name) {
			return s, yterrors.Errorf(yterrors.CodeInvalidSchemaValue,
				"Key column %q is a time.Time, which is stored as text that does not sort by time: use schema.Timestamp", f.Name)
		}
	}
	return s, checkKeyTags(t)
}

// checkKeyTags refuses a tag "key" that has no effect, which would make a queue or too short a key.
func checkKeyTags(t reflect.Type) error {
	for _, f := range reflect.VisibleFields(t) {
		for _, option := range strings.Split(f.Tag.Get("yson"), ",")[1:] {
			if strings.EqualFold(strings.TrimSpace(option), "key") && (option != "key" || !f.IsExported()) {
				return yterrors.Errorf(yterrors.CodeInvalidSchemaValue,
					"Field %s of %v cannot be a key: it must be exported, and its tag spelled as in `yson:\"id,key\"`", f.Name, t)
			}
		}
	}
	return nil
}

// tableState is the attributes of a table that the typed layer reads.
type tableState struct {
	Dynamic   bool          `yson:"dynamic,attr"`
	Schema    schema.Schema `yson:"schema,attr"`
	State     string        `yson:"tablet_state,attr"`
	Retention *int64        `yson:"min_data_ttl,attr"`
}

func readTableState(ctx context.Context, c yt.Client, path ypath.Path) (state tableState, err error) {
	err = c.GetNode(ctx, path, &state, &yt.GetNodeOptions{Attributes: []string{"dynamic", "schema", "tablet_state", "min_data_ttl"}})
	if err == nil && !state.Dynamic {
		err = errs.Generic("Node %s is not a dynamic table", path)
	}
	return state, err
}

// ensurer takes a table to the wanted state one step at a time, reading its state before each. So it
// finishes what a crashed start left, and several starts can run at once.
type ensurer struct {
	client    yt.Client
	path      ypath.Path
	want      schema.Schema
	retention *time.Duration
}

func (e *ensurer) run(ctx context.Context) error {
	const maxSteps, longestPause = 50, 500 * time.Millisecond
	for steps, pause := 0, time.Millisecond; steps < maxSteps; {
		state, err := readTableState(ctx, e.client, e.path)
		done := false
		switch {
		case errors.Is(err, yterrors.CodeResolveError):
			err = e.create(ctx)
		case err == nil && state.State == yt.TabletTransient:
			if err := clock.Sleep(ctx, pause); err != nil {
				return err
			}
			pause = min(2*pause, longestPause)
			continue
		case err == nil:
			done, err = e.step(ctx, state)
		}
		// That code means that another start changed the state first.
		if steps++; done || (err != nil && (!errors.Is(err, yterrors.CodeInvalidTabletState) || steps == maxSteps)) {
			return err
		}
	}
	return yterrors.Errorf(yterrors.CodeInvalidTabletState, "Table %s does not stay mounted", e.path)
}

func (e *ensurer) create(ctx context.Context) error {
	attributes := map[string]any{"dynamic": true, "schema": e.want, "enable_dynamic_store_read": true}
	if e.want.UniqueKeys {
		attributes["min_data_ttl"] = defaultRetention.Milliseconds()
	}
	_, err := e.client.CreateNode(ctx, e.path, yt.NodeTable, &yt.CreateNodeOptions{Recursive: true, IgnoreExisting: true, Attributes: attributes})
	return err
}

func (e *ensurer) step(ctx context.Context, state tableState) (done bool, err error) {
	added, err := newColumns(e.path, state.Schema.Normalize(), e.want)
	switch {
	case err != nil:
		return false, err
	case len(added) > 0 && state.State != yt.TabletUnmounted:
		return false, e.client.UnmountTable(ctx, e.path, nil)
	case len(added) > 0:
		return false, e.client.AlterTable(ctx, e.path, &yt.AlterTableOptions{Schema: new(state.Schema.Append(added...))})
	case e.retention != nil && (state.Retention == nil || *state.Retention != e.retention.Milliseconds()):
		if err := e.client.SetNode(ctx, e.path.Attr("min_data_ttl"), e.retention.Milliseconds(), nil); err != nil {
			return false, err
		}
		return false, e.client.RemountTable(ctx, e.path, nil)
	case state.State == yt.TabletMounted || state.State == yt.TabletFrozen:
		return true, nil
	default:
		return false, e.client.MountTable(ctx, e.path, nil)
	}
}

// newColumns returns the optional columns that a table lacks, or why it cannot hold rows of want.
// Lock groups, aggregates and hints about storage are the table's own business.
func newColumns(path ypath.Path, have, want schema.Schema) (added []schema.Column, err error) {
	mismatch := func(format string, args ...any) error {
		return yterrors.Errorf(yterrors.CodeIncompatibleSchemas, "Table %s does not match the struct: "+format, append([]any{path}, args...)...)
	}
	if !slices.Equal(have.KeyColumns(), want.KeyColumns()) {
		return nil, mismatch("its key is %q, not %q", have.KeyColumns(), want.KeyColumns())
	}
	for _, c := range have.Columns {
		switch i := want.Index(c.Name); {
		case i < 0:
			return nil, mismatch("no field has its column %q", c.Name)
		case !schema.EqualTypes(c.ComplexType, want.Columns[i].ComplexType):
			return nil, mismatch("column %q has type %v, not %v", c.Name, c.ComplexType, want.Columns[i].ComplexType)
		case c.Expression != "":
			return nil, mismatch("column %q is computed; use OpenTable", c.Name)
		}
	}
	for _, c := range want.Columns {
		switch {
		case have.Index(c.Name) >= 0:
		case c.Required:
			return nil, mismatch("the new column %q must be optional: make its field a pointer, or tag it omitempty", c.Name)
		default:
			added = append(added, c)
		}
	}
	return added, nil
}
