package miniyt

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/data/typecheck"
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

// localRetention is short because old versions take memory. It is safe only in miniyt, whose
// transactions and ranges keep the versions that they read for as long as they need them.
const localRetention = 5 * time.Second

// Retention sets how long the old versions of a sorted table's rows stay readable by timestamp: the
// table's @min_data_ttl. By default a table that exists keeps its own, and a new one gets five seconds
// in this process and the cluster's default through [Dial].
func Retention(d time.Duration) TableOption {
	return tableOption(func(c *tableConfig) { c.retention = &d })
}

// EnsureTable returns the table at path, mounted, and is safe to call at every start of a service.
//
// It creates the table and its parents if they are missing. The columns are those that [schema.Infer]
// gives for T, except that:
//
//   - a time.Time is a timestamp64 and a time.Duration an interval64, both in microseconds;
//   - the tag `miniyt:"decimal(18,2)"` makes a decimal of a string, a number or a text marshaler;
//   - sql.NullString and the like are optional columns of their values;
//   - the tag `miniyt:"plain"` keeps what Infer gives.
//
// A struct that would not be read back whole is refused.
//
// If the table exists, EnsureTable adds the columns that are new in T, for which it briefly unmounts the
// table; old rows read as zero in them. The table may have optional columns that T lacks. Any other
// difference is refused, and the error names the column.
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
	want, err := wantedBy[T]()
	if err != nil {
		return nil, err
	}
	e := ensurer{client: c, path: path, want: want, retention: config.retention}
	if err := e.run(ctx); err != nil {
		return nil, err
	}
	return OpenTable[T](ctx, c, path)
}

func wantedBy[T any]() (*rowcodec.Wanted, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return nil, yterrors.Errorf(yterrors.CodeInvalidSchemaValue, "The rows of a table must be structs, and %v is not one", t)
	}
	return rowcodec.WantedBy(t)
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
	want      *rowcodec.Wanted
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
		steps++
		if done || (err != nil && (!errors.Is(err, yterrors.CodeInvalidTabletState) || steps == maxSteps)) {
			return err
		}
	}
	return yterrors.Errorf(yterrors.CodeInvalidTabletState, "Table %s does not stay mounted", e.path)
}

func (e *ensurer) create(ctx context.Context) error {
	s := e.want.Schema.Normalize()
	s.UniqueKeys = s.KeyCount() > 0
	if err := e.want.CheckNew(s.Columns); err != nil {
		return err
	}
	attributes := map[string]any{"dynamic": true, "schema": s, "enable_dynamic_store_read": true}
	if s.UniqueKeys && client.Behind(e.client).InProcess() {
		attributes["min_data_ttl"] = localRetention.Milliseconds()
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

// newColumns returns the columns that a table lacks, or why it cannot hold the rows of a struct.
// Lock groups, aggregates and hints about storage are the table's own business.
func newColumns(path ypath.Path, have schema.Schema, wanted *rowcodec.Wanted) (added []schema.Column, err error) {
	mismatch := func(format string, args ...any) error {
		return yterrors.Errorf(yterrors.CodeIncompatibleSchemas, "Table %s does not match the struct: "+format, append([]any{path}, args...)...)
	}
	want := wanted.Schema
	if !slices.Equal(have.KeyColumns(), want.KeyColumns()) {
		return nil, mismatch("its key is %q, not %q", have.KeyColumns(), want.KeyColumns())
	}
	for _, c := range have.Columns {
		switch i := want.Index(c.Name); {
		case i < 0 && c.Required:
			return nil, mismatch("no field has its required column %q", c.Name)
		case i < 0: // a newer program has added it
		case !wanted.Fits(c):
			return nil, mismatch("column %q has type %v, not %v", c.Name, c.ComplexType, want.Columns[i].LogicalType())
		case c.Expression != "":
			return nil, mismatch("column %q is computed; use OpenTable", c.Name)
		}
	}
	for _, c := range want.Columns {
		if have.Index(c.Name) < 0 {
			c.ComplexType = typecheck.OrNull(c.LogicalType()) // the old rows have no value for it
			added = append(added, c.Normalize())
		}
	}
	return added, wanted.CheckNew(added)
}
