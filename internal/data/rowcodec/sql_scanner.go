package rowcodec

import (
	"reflect"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/recent"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// SQLScanner stores the rows of a SQL result in Go values. One goroutine uses it at a time.
type SQLScanner struct {
	columns []schema.Column
	cells   []SQLColumn
	spare   *sync.Pool
	current *row.Record

	target  reflect.Type // of the last Scan
	scan    func(target any) error
	scanner Scanner
}

// sqlResult is what the scanners of results with one schema share.
type sqlResult struct {
	columns []schema.Column
	cells   []SQLColumn
	spare   sync.Pool // of scanners, which remember how they have last scanned
}

// sqlResults goes by the address of a schema, which is the same for each run of a kept plan.
var sqlResults recent.Map[*schema.Schema, *sqlResult]

// NewSQLScanner returns a scanner of rows that have the columns of s, in order. Nobody may change s.
func NewSQLScanner(s *schema.Schema) *SQLScanner {
	const rememberedColumns, fewestColumns = 2048, 8
	shared, known := sqlResults.Get(s)
	if !known {
		shared = &sqlResult{columns: s.Normalize().Columns}
		for _, c := range shared.columns {
			shared.cells = append(shared.cells, NewSQLColumn(c))
		}
		sqlResults.Put(s, shared, float64(max(len(s.Columns), fewestColumns))/rememberedColumns)
	}
	if r, ok := shared.spare.Get().(*SQLScanner); ok {
		return r
	}
	return &SQLScanner{columns: shared.columns, cells: shared.cells, spare: &shared.spare}
}

// Columns returns the columns, normalised. Nobody may change them.
func (r *SQLScanner) Columns() []schema.Column { return r.columns }

// Release ends the use of the scanner.
func (r *SQLScanner) Release() {
	r.current = nil
	r.spare.Put(r)
}

// RawRow is a target of [SQLScanner.Scan] that gets a row as it is, until the next one is read.
type RawRow struct {
	Cells   row.Row
	Columns []SQLColumn
}

// Scan stores a row in what target points to: a struct, a map, a []any, or the value of the only column.
func (r *SQLScanner) Scan(record *row.Record, target any) error {
	if raw, ok := target.(*RawRow); ok {
		*raw = RawRow{record.Row, r.cells}
		return nil
	}
	t := reflect.TypeOf(target)
	if t == nil || t.Kind() != reflect.Pointer || reflect.ValueOf(target).IsNil() {
		return errs.Generic("Cannot scan into %T: need a non-nil pointer", target)
	}
	if t != r.target {
		r.target = t
		r.scan = r.scannerFor(t.Elem())
	}
	r.current = record
	return r.scan(target)
}

// DecodesItself reports whether a value of type t reads its own YSON.
func DecodesItself(t reflect.Type) bool {
	switch reflect.New(t).Interface().(type) {
	case yson.Unmarshaler, yson.StreamUnmarshaler:
		return true
	}
	return false
}

func (r *SQLScanner) scannerFor(t reflect.Type) func(target any) error {
	inner, single := indirect(t), len(r.columns) == 1
	isStruct := inner.Kind() == reflect.Struct && (!single || !IsCell(inner, r.columns[0].Name))
	byName := t.Kind() == reflect.Map && t.Key().Kind() == reflect.String && !DecodesItself(t)
	switch {
	case t == reflect.TypeFor[[]any]():
		return r.scanList
	case t == reflect.TypeFor[map[string]any]():
		return r.scanUntypedMap
	case t == reflect.TypeFor[row.Row]():
		return func(target any) error { return r.scanner.Scan(r.current, target) }
	case byName:
		return r.scanMap
	case isStruct && DecodesItself(inner), inner.Kind() == reflect.Map:
		return r.scanDecoded
	case isStruct:
		result := NewResult(t, Origin{SQL: &schema.Schema{Columns: r.columns}})
		return func(target any) error { return r.scanner.Scan(r.current, result.Into(target)) }
	case !single:
		return func(any) error {
			return errs.Generic("Cannot scan %d columns into %s: use a struct, a map or a []any", len(r.columns), t)
		}
	}
	return func(target any) error { return r.scanColumn(0, target) }
}

func (r *SQLScanner) scanColumn(i int, target any) (err error) {
	value := r.current.Row[i].Value
	if untyped, ok := target.(*any); ok {
		*untyped, err = r.cells[i].Untyped(value)
		return err
	}
	return r.cells[i].Scan(value, target)
}

func (r *SQLScanner) scanList(target any) (err error) {
	values := make([]any, len(r.columns))
	for i := 0; i < len(values) && err == nil; i++ {
		err = r.scanColumn(i, &values[i])
	}
	*target.(*[]any) = values
	return err
}

// scanUntypedMap spares the commonest map the reflection of scanMap.
func (r *SQLScanner) scanUntypedMap(target any) (err error) {
	values := make(map[string]any, len(r.columns))
	for i := 0; i < len(r.columns) && err == nil; i++ {
		values[r.columns[i].Name], err = r.cells[i].Untyped(r.current.Row[i].Value)
	}
	*target.(*map[string]any) = values
	return err
}

func (r *SQLScanner) scanMap(target any) error {
	m := reflect.ValueOf(target).Elem()
	m.Set(reflect.MakeMapWithSize(m.Type(), len(r.columns)))
	name, value := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem())
	for i, c := range r.columns {
		if err := r.scanColumn(i, value.Interface()); err != nil {
			return err
		}
		name.SetString(c.Name)
		m.SetMapIndex(name, value.Elem())
	}
	return nil
}

// scanDecoded serves a type that reads the row as YSON, which has no decimals.
func (r *SQLScanner) scanDecoded(target any) error {
	record := row.Record{Row: slices.Clone(r.current.Row)}
	for i, c := range r.columns {
		if !IsDecimal(c) {
			continue
		}
		number, err := r.cells[i].Untyped(record.Row[i].Value)
		if err != nil {
			return err
		}
		record.Row[i].Value, _ = ToValue(number) // nil, a float64 or a string
	}
	return r.scanner.Scan(&record, target)
}
