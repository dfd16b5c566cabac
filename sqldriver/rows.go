package sqldriver

import (
	"cmp"
	"database/sql/driver"
	"io"
	"reflect"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

type rows struct {
	result  *miniyt.QueryRows
	current rowcodec.RawRow
}

func (r *rows) Close() error { return r.result.Close() }

func (r *rows) Columns() []string {
	names := make([]string, len(r.result.Columns()))
	for i, c := range r.result.Columns() {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Next(dest []driver.Value) error {
	if !r.result.Next() {
		return cmp.Or(r.result.Err(), io.EOF)
	}
	err := r.result.Scan(&r.current)
	for i := 0; i < len(dest) && err == nil; i++ {
		dest[i], err = r.value(i, r.current.Cells[i].Value)
	}
	return err
}

func (r *rows) value(column int, v row.Value) (driver.Value, error) {
	if v.Kind() == row.KindString { // a decimal too
		return v.Bytes(), nil
	}
	value, err := r.current.Columns[column].Untyped(v)
	switch value.(type) {
	case []any, map[string]any, *yson.ValueWithAttrs:
		return yson.Marshal(withTexts(value))
	}
	return value, err
}

// withTexts spells the intervals in a list or a map, which YSON would give as counts with no unit.
func withTexts(value any) any {
	switch v := value.(type) {
	case time.Duration:
		return epoch.IntervalText(v.Microseconds())
	case []any:
		for i, item := range v {
			v[i] = withTexts(item)
		}
	case map[string]any:
		for name, member := range v {
			v[name] = withTexts(member)
		}
	}
	return value
}

func (r *rows) ColumnTypePrecisionScale(column int) (precision, scale int64, ok bool) {
	decimal, ok := typecheck.ValueType(r.result.Columns()[column].ComplexType).(schema.Decimal)
	return int64(decimal.Precision), int64(decimal.Scale), ok
}

// describe returns the name that CAST has for the type of a column, and the Go type of its values.
func (r *rows) describe(column int) (string, reflect.Type) {
	if rowcodec.IsDecimal(r.result.Columns()[column]) {
		return "DECIMAL", reflect.TypeFor[string]()
	}
	switch typecheck.TagOf(r.result.Columns()[column].ComplexType) {
	case typecheck.TagTime:
		return "TIME", reflect.TypeFor[string]()
	case typecheck.TagInterval:
		return "INTERVAL MONTH", reflect.TypeFor[string]()
	case typecheck.TagTimestampTZ:
		return "TIMESTAMPTZ", reflect.TypeFor[time.Time]()
	}
	switch r.result.Columns()[column].Type {
	case schema.TypeInt64:
		return "BIGINT", reflect.TypeFor[int64]()
	case schema.TypeUint64:
		return "UBIGINT", reflect.TypeFor[uint64]()
	case schema.TypeFloat64:
		return "DOUBLE", reflect.TypeFor[float64]()
	case schema.TypeBoolean:
		return "BOOLEAN", reflect.TypeFor[bool]()
	case schema.TypeBytes:
		return "TEXT", reflect.TypeFor[string]()
	case schema.TypeDate32:
		return "DATE", reflect.TypeFor[time.Time]()
	case schema.TypeTimestamp64:
		return "TIMESTAMP", reflect.TypeFor[time.Time]()
	case schema.TypeInterval64:
		return "INTERVAL", reflect.TypeFor[time.Duration]()
	}
	return "ANY", reflect.TypeFor[any]()
}

func (r *rows) ColumnTypeDatabaseTypeName(column int) string {
	name, _ := r.describe(column)
	return name
}

func (r *rows) ColumnTypeScanType(column int) reflect.Type {
	_, t := r.describe(column)
	return t
}
