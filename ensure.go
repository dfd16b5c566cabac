package miniyt

import (
	"context"
	"reflect"
	"time"

	"github.com/miniyt/miniyt/internal/client/migrate"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// TableOption is a setting of [EnsureTable].
type TableOption interface {
	apply(*migrate.Plan) error
}

type tableOption func(*migrate.Plan)

func (f tableOption) apply(p *migrate.Plan) error {
	f(p)
	return nil
}

// Retention sets how long the old versions of a sorted table's rows stay readable by timestamp: the
// table's @min_data_ttl. By default a table that exists keeps its own, and a new one gets five seconds
// in this process and the cluster's default through [Dial].
func Retention(d time.Duration) TableOption {
	return tableOption(func(p *migrate.Plan) { p.Retention = &d })
}

// Index gives a table a secondary index over some columns, for [Table.By] and for SQL. It is built over the rows
// that exist, and again if its columns change.
//
// The column of a field that cannot be null becomes required. If it was not, as when the field was added later, the
// table is copied with zero for null, and programs that lack the field are refused from then on.
func Index(name string, columns ...string) TableOption {
	return tableOption(func(p *migrate.Plan) { p.Indexes = append(p.Indexes, migrate.Index{Name: name, Columns: columns}) })
}

// Unique is an [Index] in which no two rows have the same values: such a write fails with [ErrDuplicate], and so
// does EnsureTable if the table already has two. As in SQL, it leaves out the rows that have a null in one of its
// columns, so a value that may be missing needs a pointer or a type such as sql.NullString.
func Unique(name string, columns ...string) TableOption {
	return tableOption(func(p *migrate.Plan) {
		p.Indexes = append(p.Indexes, migrate.Index{Name: name, Columns: columns, Unique: true})
	})
}

// DroppedIndex removes an index, if the table has it. One that is merely no longer declared stays.
func DroppedIndex(name string) TableOption {
	return tableOption(func(p *migrate.Plan) { p.DroppedIndexes = append(p.DroppedIndexes, name) })
}

// ExpiresAt makes each row expire at the time in a column; null and the zero time are never. From then on a [Table]
// and SQL act as if the row were not there. The client deletes it later, within an hour while it is open. Until then
// select_rows, lookup_rows and so [Select] still show it.
//
// The table keeps this setting until ExpiresAt("") ends it.
func ExpiresAt(column string) TableOption {
	return tableOption(func(p *migrate.Plan) { p.ExpiresAt = &column })
}

// EnsureTable returns the table at path, mounted, and is safe to call at every start of a service, and from
// several processes at once. After a crash it finishes what was begun.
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
// If the table exists, EnsureTable adds the columns that are new in T; old rows read as zero in them. It gives a
// column the type of its field if that is a wider number, or a pointer to the same type. The table may have
// optional columns that T lacks. Any other difference needs [Renamed], [Dropped] or [Migrate], or it is refused with
// an error that names the column. While a table changes, the reads and writes of others may fail with
// CodeTabletNotMounted.
func EnsureTable[T any](ctx context.Context, c yt.Client, path ypath.Path, options ...TableOption) (_ *Table[T], err error) {
	plan := migrate.Plan{Path: path}
	plan.Zeros = func(s *schema.Schema, columns []string) row.Row { return zerosOf(reflect.TypeFor[T](), s, columns) }
	if plan.Want, err = wantedBy[T](); err != nil {
		return nil, err
	}
	for _, o := range options {
		if o == nil {
			continue
		}
		if err := o.apply(&plan); err != nil {
			return nil, err
		}
	}
	if err := migrate.Run(ctx, c, plan); err != nil {
		return nil, err
	}
	t, err := OpenTable[T](ctx, c, path)
	if err != nil {
		return nil, err
	}
	t.table.Expiry.Wake()
	return t, nil
}

func wantedBy[T any]() (*rowcodec.Wanted, error) {
	t := reflect.TypeFor[T]()
	if t.Kind() != reflect.Struct {
		return nil, yterrors.Errorf(yterrors.CodeInvalidSchemaValue, "The rows of a table must be structs, and %v is not one", t)
	}
	return rowcodec.WantedBy(t)
}
