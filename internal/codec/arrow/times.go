package arrow

import (
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

var errTooFine = errors.New("is finer than the column's unit")

func counts[T ~int32 | ~int64](values []T) func(int) int64 {
	return func(i int) int64 { return int64(values[i]) }
}

// countOf returns nil unless a holds dates, times or durations.
func countOf(a arrow.Array) func(int) int64 {
	switch a := a.(type) {
	case *array.Date32:
		return counts(a.Values())
	case *array.Date64:
		return counts(a.Values())
	case *array.Time32:
		return counts(a.Values())
	case *array.Time64:
		return counts(a.Values())
	case *array.Timestamp:
		return counts(a.Values())
	case *array.Duration:
		return counts(a.Values())
	}
	return nil
}

// unitOf returns what a type of [countOf] counts.
func unitOf(t arrow.DataType) time.Duration {
	switch t := t.(type) {
	case arrow.TemporalWithUnit:
		return t.TimeUnit().Multiplier()
	case *arrow.Date64Type:
		return time.Millisecond
	}
	return 24 * time.Hour
}

// times converts counts to the unit of a column that has one, and gives them as they are to any other.
func times(from arrow.DataType, count func(int) int64, to *field.Field) getter {
	var unit time.Duration
	switch to.Type {
	case field.FineTimestamp:
		return func(i int) (row.Value, error) { return row.String(field.FineText(time.Unix(0, count(i)))), nil }
	case field.Time:
		unit = time.Nanosecond
	case schema.TypeInterval, schema.TypeInterval64:
		unit = time.Microsecond
	default:
		unit = time.Duration(to.Unit()) * time.Microsecond
	}
	if unit == 0 {
		return func(i int) (row.Value, error) { return row.Int64(count(i)), nil }
	}
	own, isUnsigned := unitOf(from), to.Type != field.Time && typecheck.Kind(to.Type) == row.KindUint64
	multiplier, divisor := max(1, int64(own/unit)), max(1, int64(unit/own))
	return func(i int) (row.Value, error) {
		given := count(i)
		n := given / divisor * multiplier
		switch {
		case given%divisor != 0:
			return row.Value{}, fmt.Errorf("%d in %v %w", given, from, errTooFine)
		case n/multiplier != given/divisor, isUnsigned && n < 0:
			return row.Value{}, fmt.Errorf("%d in %v is out of the range of %v", given, from, to)
		case isUnsigned:
			return row.Uint64(uint64(n)), nil
		}
		return row.Int64(n), nil
	}
}
