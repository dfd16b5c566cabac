package miniyt

import (
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// QueryRows is the result of [Client.Query], which is computed as it is read. It holds the
// snapshots of its tables until the last row or Close. One goroutine uses it at a time.
type QueryRows struct {
	stream  row.Stream // nil once closed
	columns []schema.Column
	cells   []rowcodec.SQLColumn
	current *row.Record
	err     error

	target  reflect.Type // of the last Scan
	scan    func(target any) error
	scanner rowcodec.Scanner
}

func newQueryRows(result command.Rows) (*QueryRows, error) {
	s, err := result.Described() // the stream's own schema has a decimal as a string
	if err != nil {
		return nil, errors.Join(err, result.Close())
	}
	r := &QueryRows{stream: result.Stream, columns: s.Normalize().Columns}
	for _, c := range r.columns {
		r.cells = append(r.cells, rowcodec.NewSQLColumn(c))
	}
	return r, nil
}

// Columns returns the names and types of the columns, in order. The caller must not change them.
func (r *QueryRows) Columns() []schema.Column { return r.columns }

// Next moves to the next row. It returns false after the last one or an error, and then closes r.
func (r *QueryRows) Next() bool {
	if r.stream == nil {
		return false
	}
	var err error
	r.current, err = r.stream.Next()
	if err == nil && len(r.current.Row) != len(r.columns) {
		err = errs.Generic("The server sent a row of %d values for %d columns", len(r.current.Row), len(r.columns))
	}
	if err != nil {
		r.err = r.Close()
		if err != io.EOF {
			r.err = err
		}
	}
	return err == nil
}

// Err returns the error that ended the rows, if any.
func (r *QueryRows) Err() error { return r.err }

// Close stops a query that was not read to its end. It may be called again.
func (r *QueryRows) Close() error {
	stream := r.stream
	r.stream, r.current = nil, nil
	if stream == nil {
		return nil
	}
	return stream.Close()
}

// Scan zeroes the value that target points to, and stores the current row in it:
//
//   - a struct takes each column in the field of that yson name, or failing that of the name with
//     case and underscores ignored. It is refused if a field has no column while a column has no field;
//   - a []any takes the values in order, and a map by name;
//   - anything else takes the only column.
//
// Null leaves a zero value, so use a pointer or a type such as sql.NullString to tell them apart.
//
// A date or a timestamp goes into a time.Time, a string, a [schema.Date] or its kin, rounded down, or an
// integer (days or microseconds since 1970). An interval goes into a time.Duration, a string or an integer
// (microseconds). In a []any or a map[string]any they are a time.Time and a time.Duration.
//
// A decimal goes exactly into a string, an encoding.TextUnmarshaler, a sql.Scanner or, if it is whole, an
// integer, and rounded into a float. In an empty interface it is a float64 if that prints as the same
// number, and else its text.
func (r *QueryRows) Scan(target any) error {
	t := reflect.TypeOf(target)
	switch {
	case r.current == nil:
		return errs.Generic("Scan needs a row: call Next first, and stop when it returns false")
	case t == nil || t.Kind() != reflect.Pointer || reflect.ValueOf(target).IsNil():
		return errs.Generic("Cannot scan into %T: need a non-nil pointer", target)
	case t != r.target:
		r.target, r.scan = t, r.scannerFor(t.Elem())
	}
	return r.scan(target)
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func decodesItself(t reflect.Type) bool {
	switch reflect.New(t).Interface().(type) {
	case yson.Unmarshaler, yson.StreamUnmarshaler:
		return true
	}
	return false
}

func (r *QueryRows) scannerFor(t reflect.Type) func(target any) error {
	inner, single := indirect(t), len(r.columns) == 1
	isStruct := inner.Kind() == reflect.Struct && (!single || !rowcodec.IsCell(inner, r.columns[0].Name))
	byName := t.Kind() == reflect.Map && t.Key().Kind() == reflect.String && !decodesItself(t)
	switch {
	case t == reflect.TypeFor[[]any]():
		return r.scanList
	case t == reflect.TypeFor[map[string]any]():
		return r.scanUntypedMap
	case t == reflect.TypeFor[row.Row]():
		return func(target any) error { return r.scanner.Scan(r.current, target) }
	case byName:
		return r.scanMap
	case isStruct && decodesItself(inner), inner.Kind() == reflect.Map:
		return r.scanDecoded
	case isStruct:
		result := rowcodec.NewResult(t, rowcodec.Origin{SQL: &schema.Schema{Columns: r.columns}})
		return func(target any) error { return r.scanner.Scan(r.current, result.Into(target)) }
	case !single:
		return func(any) error {
			return errs.Generic("Cannot scan %d columns into %s: use a struct, a map or a []any", len(r.columns), t)
		}
	}
	return func(target any) error { return r.scanColumn(0, target) }
}

func (r *QueryRows) scanColumn(i int, target any) (err error) {
	value := r.current.Row[i].Value
	if untyped, ok := target.(*any); ok {
		*untyped, err = r.cells[i].Untyped(value)
		return err
	}
	return r.cells[i].Scan(value, target)
}

func (r *QueryRows) scanList(target any) (err error) {
	values := make([]any, len(r.columns))
	for i := 0; i < len(values) && err == nil; i++ {
		err = r.scanColumn(i, &values[i])
	}
	*target.(*[]any) = values
	return err
}

// scanUntypedMap spares the commonest map the reflection of scanMap.
func (r *QueryRows) scanUntypedMap(target any) (err error) {
	values := make(map[string]any, len(r.columns))
	for i := 0; i < len(r.columns) && err == nil; i++ {
		values[r.columns[i].Name], err = r.cells[i].Untyped(r.current.Row[i].Value)
	}
	*target.(*map[string]any) = values
	return err
}

func (r *QueryRows) scanMap(target any) error {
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
func (r *QueryRows) scanDecoded(target any) error {
	record := row.Record{Row: slices.Clone(r.current.Row)}
	for i, c := range r.columns {
		if !rowcodec.IsDecimal(c) {
			continue
		}
		number, err := r.cells[i].Untyped(record.Row[i].Value)
		if err != nil {
			return err
		}
		record.Row[i].Value, _ = rowcodec.ToValue(number) // nil, a float64 or a string
	}
	return r.scanner.Scan(&record, target)
}
