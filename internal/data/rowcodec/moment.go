package rowcodec

import (
	"encoding"
	"math"
	"reflect"
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func violation(format string, args ...any) error {
	return yterrors.Errorf(yterrors.CodeSchemaViolation, format, args...)
}

// wrapsTime reports whether t adds nothing to a time.Time but methods, none of which changes how it is stored.
func wrapsTime(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || t.NumField() != 1 || !t.Field(0).Anonymous || t.Field(0).Type != timeType {
		return false
	}
	return !writesYSON(t) && inheritsMarshaler(t)
}

// timeIn returns the time.Time that v is or wraps.
func timeIn(v reflect.Value) reflect.Value {
	if v.Type() == timeType {
		return v
	}
	return v.Field(0)
}

// Microseconds returns the microsecond of t since 1970, unless an int64 cannot count it.
func Microseconds(t time.Time) (int64, error) {
	const limit = math.MaxInt64 / epoch.Second
	if t.Unix() <= -limit || t.Unix() >= limit {
		return 0, violation("Time %v is out of the range of a timestamp", t)
	}
	return t.UnixMicro(), nil
}

// momentValue drops the nanoseconds, which no column has, but refuses to round any further.
func momentValue(t time.Time, to *column) (row.Value, error) {
	micros, err := Microseconds(t)
	if err != nil {
		return row.Value{}, err
	}
	if micros%to.unit() != 0 {
		return row.Value{}, violation("Time %v is finer than a %s in UTC: truncate it", t, to.simple)
	}
	count := micros / to.unit()
	value := row.FromBits(to.checker.Kind, uint64(count))
	if !to.checker.Fits(value) {
		return row.Value{}, violation("Time %v is out of the range of a %s", t, to.simple)
	}
	return value, nil
}

func countValue(count uint64, unit int64, to *column) (row.Value, error) {
	if unit == to.unit() && to.checker.Kind == row.KindUint64 {
		return row.Uint64(count), nil
	}
	if count > uint64(math.MaxInt64/unit) {
		return row.Value{}, violation("Value %d is out of the range of a %s", count, to.simple)
	}
	return momentValue(epoch.Time(int64(count), unit), to)
}

// durationValue counts d as an interval does, or as the moment that it is added to.
func durationValue(d time.Duration, to *column) (row.Value, error) {
	if d.Microseconds()%to.unit() != 0 {
		return row.Value{}, violation("Duration %v is finer than a %s", d, to.simple)
	}
	return row.Int64(d.Microseconds() / to.unit()), nil
}

func durationOf(count, unit int64) (time.Duration, error) {
	d := epoch.Time(count, unit).Sub(time.Unix(0, 0))
	if d == math.MaxInt64 || d == math.MinInt64 {
		return 0, violation("The interval is longer than the 292 years of a time.Duration")
	}
	return d, nil
}

// decodeTemporal stores a moment or an interval.
func (c *cell) decodeTemporal(dst reflect.Value, v row.Value, from *column) error {
	count, unit := v.Int64(), from.unit()
	switch {
	case c.form == formDuration:
		d, err := durationOf(count, unit)
		dst.SetInt(int64(d))
		return err
	case from.isInterval() && (c.form == formTime || c.form == formCount):
		return violation("An interval cannot go into a %v", c.typ)
	case c.form == formTime:
		*timeIn(dst).Addr().Interface().(*time.Time) = epoch.Time(count, unit)
	case c.form == formCount:
		return c.plain.set(dst, row.Int64(epoch.FloorDiv(count*unit, c.unit)))
	case c.scans && c.plain.shape != shapeInt && c.plain.shape != shapeString:
		return dst.Addr().Interface().(sqlScanner).Scan(temporalValue(count, from))
	case c.readsText && from.isMoment():
		unmarshaler := dst.Addr().Interface().(encoding.TextUnmarshaler)
		err := unmarshaler.UnmarshalText(epoch.Time(count, unit).AppendFormat(nil, time.RFC3339Nano))
		if err != nil && unit == epoch.Day {
			return unmarshaler.UnmarshalText([]byte(temporalText(count, from)))
		}
		return err
	case c.typ.Kind() == reflect.String, c.form == formAny:
		return c.plain.set(dst, row.String(temporalText(count, from)))
	default:
		return c.plain.set(dst, v)
	}
	return nil
}

// temporalValue returns a Time, a Duration, or the text of an interval that is too long for one.
func temporalValue(count int64, of *column) any {
	if !of.isInterval() {
		return epoch.Time(count, of.unit())
	}
	d, err := durationOf(count, of.unit())
	if err != nil {
		return temporalText(count, of)
	}
	return d
}

func temporalText(count int64, of *column) string {
	if of.isInterval() {
		return epoch.IntervalText(count)
	}
	return epoch.Text(count, of.unit())
}
