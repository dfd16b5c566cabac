package iceberg

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/murmur3"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// Transform is a partition function.
type Transform struct {
	Name      string // identity, year, month, day, hour, bucket or truncate; others are only read
	Parameter int64  // of the last two
}

func (t Transform) parameterized() bool { return t.Name == "bucket" || t.Name == "truncate" }

// MarshalText spells the transform as metadata does.
func (t Transform) MarshalText() ([]byte, error) {
	if t.parameterized() {
		return fmt.Appendf(nil, "%s[%d]", t.Name, t.Parameter), nil
	}
	return []byte(t.Name), nil
}

// UnmarshalText undoes MarshalText.
func (t *Transform) UnmarshalText(text []byte) (err error) {
	name, parameter, _ := strings.Cut(string(text), "[")
	*t = (Transform{Name: name})
	if t.parameterized() {
		t.Parameter, err = strconv.ParseInt(strings.TrimSuffix(parameter, "]"), 10, 32)
		if err != nil || t.Parameter < 1 {
			return fmt.Errorf("%.64q is not a transform", text)
		}
	}
	return nil
}

// result returns the field of the transform's values.
func (t Transform) result(source field.Field) field.Field {
	switch t.Name {
	case "identity", "truncate", "void":
	case "day":
		source = field.Field{Type: schema.TypeDate32}
	default:
		source = field.Field{Type: schema.TypeInt32}
	}
	source.Nullable = true
	return source
}

// apply transforms a value of a column whose type the transform takes.
func (t Transform) apply(f *field.Field, v row.Value) (row.Value, error) {
	if v.IsNull() {
		return v, nil
	}
	switch t.Name {
	case "year":
		return row.Int64(int64(f.Time(v.Int64()).Year() - 1970)), nil
	case "month":
		at := f.Time(v.Int64())
		return row.Int64(int64(12*(at.Year()-1970) + int(at.Month()) - 1)), nil
	case "day":
		return row.Int64(epoch.FloorDiv(v.Int64()*f.Unit(), epoch.Day)), nil
	case "hour":
		return row.Int64(epoch.FloorDiv(v.Int64()*f.Unit(), epoch.Hour)), nil
	case "bucket":
		h, err := hash(f, v)
		return row.Int64(int64(h&math.MaxInt32) % t.Parameter), err
	case "truncate":
		return truncate(f, v, t.Parameter)
	}
	return v, nil
}

func hash(f *field.Field, v row.Value) (int32, error) {
	switch {
	case f.Type == field.Decimal:
		unscaled, err := f.DecimalBytes(v)
		return int32(murmur3.Sum32(field.Trim(unscaled, 1))), err
	case v.Kind() == row.KindString:
		return int32(murmur3.StringSum32(v.Bytes())), nil
	}
	return int32(murmur3.Sum32(binary.LittleEndian.AppendUint64(make([]byte, 0, 8), v.Bits()))), nil
}

func truncate(f *field.Field, v row.Value, width int64) (row.Value, error) {
	switch f.Type {
	case field.Decimal:
		n, step := decimal.Load(v.Bytes()), decimal.FromInt64(width)
		excess := n.Rem(step)
		if excess.Sign() < 0 {
			excess = excess.Add(step)
		}
		return f.ParseDecimal(n.Sub(excess).Text(f.Scale))
	case schema.TypeString:
		for at := range v.Bytes() {
			width--
			if width < 0 {
				return row.String(v.Bytes()[:at]), nil
			}
		}
		return v, nil
	case schema.TypeInt64: // the least numbers wrap around, as in the other implementations
		return row.Int64(epoch.FloorDiv(v.Int64(), width) * width), nil
	}
	return row.Int64(int64(int32(epoch.FloorDiv(v.Int64(), width) * width))), nil
}

// period returns the moments that a result of a transform of time covers, without the end.
func (t Transform) period(n int64) (start, end time.Time, layout string) {
	at := func(years, months, days, hours int) time.Time {
		return time.Date(1970+years, time.January+time.Month(months), 1+days, hours, 0, 0, 0, time.UTC)
	}
	switch i := int(n); t.Name {
	case "year":
		return at(i, 0, 0, 0), at(i+1, 0, 0, 0), "2006"
	case "month":
		return at(0, i, 0, 0), at(0, i+1, 0, 0), "2006-01"
	case "day":
		return at(0, 0, i, 0), at(0, 0, i+1, 0), time.DateOnly
	case "hour":
		return at(0, 0, 0, i), at(0, 0, 0, i+1), "2006-01-02-15"
	}
	return start, end, ""
}

// text returns a result of the transform, which has the type of f, for people.
func (t Transform) text(f *field.Field, v row.Value) row.Value {
	if v.IsNull() {
		return v
	}
	if start, _, layout := t.period(v.Int64()); layout != "" {
		return row.String(start.Format(layout))
	}
	if f.Type == field.UUID {
		text, _ := field.UUIDText(v)
		return text
	}
	text, _ := hivetext.Format(f, v)
	return row.String(text)
}

// bounds returns what a result of the transform says of the values of its source column.
func (t Transform) bounds(source, result *field.Field, v row.Value) scan.Stats {
	start, end, layout := t.period(v.Int64())
	switch {
	case layout == "" && !t.parameterized():
		return scan.Stats{}
	case v.IsNull():
		return scan.Stats{AllNulls: true}
	}
	s, limit := scan.Stats{NoNulls: true}, int64(math.MaxInt64)
	if result.Type == schema.TypeInt32 {
		limit = math.MaxInt32
	}
	switch {
	case layout != "" && source.Unit() != 0:
		s.Min, s.Max = row.Int64(source.FromTime(start)), row.Int64(source.FromTime(end)-1)
	case t.Name != "truncate" || source.Kind() != result.Kind():
	case source.Type == schema.TypeString && result.Type == schema.TypeString:
		s.Min, s.Max = v, row.String(v.Bytes()+"\xFF")
	case source.Kind() == row.KindInt64 && source.Unit() == 0 && v.Int64() <= limit-t.Parameter:
		s.Min, s.Max = v, row.Int64(v.Int64()+t.Parameter-1)
	}
	return s
}
