package miniyt

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/epoch"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
	"github.com/miniyt/miniyt/internal/tags"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// QueryRows is the result of [Client.Query], which is computed as it is read. It holds the
// snapshots of its tables until the last row or Close. One goroutine uses it at a time.
type QueryRows struct {
	stream  row.Stream // nil once closed
	columns []schema.Column
	current *row.Record
	err     error

	target  reflect.Type // of the last Scan
	scan    func(target any) error
	scanner rowcodec.Scanner
}

func newQueryRows(result command.Rows) (*QueryRows, error) {
	s := result.Schema()
	if s == nil {
		var err error
		if s, err = result.Described(); err != nil {
			return nil, errors.Join(err, result.Close())
		}
	}
	r := &QueryRows{stream: result.Stream, columns: s.Columns}
	for i, c := range s.Columns {
		r.columns[i] = c.Normalize()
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
	if r.current, err = r.stream.Next(); err == nil && len(r.current.Row) != len(r.columns) {
		err = errs.Generic("The server sent a row of %d values for %d columns", len(r.current.Row), len(r.columns))
	}
	if err != nil {
		if r.err = r.Close(); err != io.EOF {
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
	if r.stream, r.current = nil, nil; stream == nil {
		return nil
	}
	return stream.Close()
}

// Scan zeroes the value that target points to, and stores the current row in it:
//
//   - a struct takes each column in the field of that yson name, or failing that of the name with
//     case and underscores ignored, and is refused if it takes none;
//   - a []any takes the values in order, and a map[string]any by name;
//   - anything else takes the only column.
//
// Null leaves a zero value, so use a pointer to tell them apart. A date or a timestamp goes into a
// time.Time, a string, a [schema.Date] or its kin, rounded down, or an integer (days or microseconds
// since 1970). An interval goes into a time.Duration, which stops at 292 years, a string or an integer
// (microseconds). In a []any or a map[string]any they are a time.Time and a time.Duration.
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

var timeType, durationType = reflect.TypeFor[time.Time](), reflect.TypeFor[time.Duration]()

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func (r *QueryRows) scannerFor(t reflect.Type) func(target any) error {
	switch inner := indirect(t); {
	case t == reflect.TypeFor[[]any]():
		return func(target any) (err error) {
			*target.(*[]any), err = r.values()
			return err
		}
	case t == reflect.TypeFor[map[string]any]():
		return r.scanMap
	case inner.Kind() == reflect.Struct && inner != timeType:
		return r.structScanner(inner)
	case inner.Kind() == reflect.Map:
		return func(target any) error { return r.scanner.Scan(r.current, target) }
	case len(r.columns) != 1:
		return func(any) error {
			return errs.Generic("Cannot scan %d columns into %s: use a struct, a map or a []any", len(r.columns), t)
		}
	case t == reflect.TypeFor[any]():
		return func(target any) (err error) {
			*target.(*any), err = r.value(0)
			return err
		}
	}
	return func(target any) error { return rowcodec.FromValue(r.spell(0, t), target) }
}

func (r *QueryRows) structScanner(t reflect.Type) func(target any) error {
	fields := tags.Of(t).Fields
	loose := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	record, types := row.Record{Row: make(row.Row, len(r.columns))}, make([]reflect.Type, len(r.columns))
	adapted, matched := false, len(fields) == 0
	for i, c := range r.columns {
		at := slices.IndexFunc(fields, func(f tags.Field) bool { return f.Name == c.Name })
		if at < 0 {
			at = slices.IndexFunc(fields, func(f tags.Field) bool {
				return loose(f.Name) == loose(c.Name) && (schema.Schema{Columns: r.columns}).Index(f.Name) < 0
			})
		}
		if record.Row[i].Name = c.Name; at >= 0 {
			record.Row[i].Name, types[i] = fields[at].Name, fields[at].Type
			matched = true
			adapted = adapted || fields[at].Name != c.Name || isTemporal(c.Type)
		}
	}
	if !matched && len(r.columns) > 0 && !decodesItself(t) {
		return func(any) error {
			return errs.Generic("Cannot scan into %s: it has no field for any column, such as %.100q; name the columns with AS", t, r.columns[0].Name)
		}
	}
	if !adapted {
		return func(target any) error { return r.scanner.Scan(r.current, target) }
	}
	return func(target any) error {
		for i := range record.Row {
			record.Row[i].Value = r.spell(i, types[i])
		}
		return r.scanner.Scan(&record, target)
	}
}

func decodesItself(t reflect.Type) bool {
	switch reflect.New(t).Interface().(type) {
	case yson.Unmarshaler, yson.StreamUnmarshaler:
		return true
	}
	return false
}

// spell returns the value of a column in the form that a Go type, which may be nil, decodes.
func (r *QueryRows) spell(column int, into reflect.Type) row.Value {
	v, t := r.current.Row[column].Value, r.columns[column].Type
	if !isTemporal(t) || v.IsNull() || into == nil {
		return v
	}
	switch into = indirect(into); {
	case into == timeType && t != schema.TypeInterval64:
		return row.String(momentOf(v, t).Format(time.RFC3339Nano))
	case into == durationType && t == schema.TypeInterval64:
		return row.Int64(int64(durationOf(v)))
	case unitOf(into) != 0 && t != schema.TypeInterval64:
		return row.Int64(epoch.FloorDiv(momentOf(v, t).UnixMicro(), unitOf(into)))
	case into.Kind() == reflect.String, into.Kind() == reflect.Interface:
		return row.String(textOf(v, t))
	}
	return v
}

// unitOf returns the microseconds in what a type of package schema counts, or 0 for any other type.
func unitOf(t reflect.Type) int64 {
	switch t {
	case reflect.TypeFor[schema.Date]():
		return epoch.Day
	case reflect.TypeFor[schema.Datetime]():
		return epoch.Second
	case reflect.TypeFor[schema.Timestamp]():
		return epoch.Microsecond
	}
	return 0
}

func momentOf(v row.Value, t schema.Type) time.Time {
	if t == schema.TypeDate32 {
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int64()))
	}
	return time.UnixMicro(v.Int64()).UTC()
}

// durationOf gives the longest Duration for a longer interval, as [time.Time.Sub] does.
func durationOf(v row.Value) time.Duration { return time.UnixMicro(v.Int64()).Sub(time.Unix(0, 0)) }

func (r *QueryRows) value(column int) (any, error) {
	switch v, t := r.current.Row[column].Value, r.columns[column].Type; {
	case !isTemporal(t) || v.IsNull():
		return rowcodec.ToAny(v)
	case t == schema.TypeInterval64:
		return durationOf(v), nil
	default:
		return momentOf(v, t), nil
	}
}

func (r *QueryRows) values() (values []any, err error) {
	values = make([]any, len(r.columns))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = r.value(i)
	}
	return values, err
}

func (r *QueryRows) scanMap(target any) error {
	values, err := r.values()
	byName := make(map[string]any, len(values))
	for i, v := range values {
		byName[r.columns[i].Name] = v
	}
	*target.(*map[string]any) = byName
	return err
}

func isTemporal(t schema.Type) bool { return epoch.Unit(t) != 0 || t == schema.TypeInterval64 }

func textOf(v row.Value, t schema.Type) string {
	if t == schema.TypeInterval64 {
		return epoch.IntervalText(v.Int64())
	}
	return epoch.Text(v.Int64(), epoch.Unit(t))
}
