package iceberg

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file writes the statistics of files and manifests.

// metricsMode says what a manifest tells of a column.
type metricsMode struct {
	counts bool
	length int // of a bound of strings, or 0 for no bounds at all
}

const (
	defaultMetrics = "write.metadata.metrics.default"
	columnMetrics  = "write.metadata.metrics.column."
)

// planMetrics returns the mode of each column.
func (a *appender) planMetrics() ([]metricsMode, error) {
	modes := make([]metricsMode, len(a.columns))
	for i, c := range a.columns {
		text := strings.ToLower(cmp.Or(a.property(columnMetrics+c.Name), a.property(defaultMetrics), "truncate(16)"))
		mode := metricsMode{counts: text != "none"}
		switch text {
		case "none", "counts":
		case "full":
			mode.length = math.MaxInt
		default:
			if _, err := fmt.Sscanf(text, "truncate(%d)", &mode.length); err != nil || mode.length < 1 {
				return nil, fmt.Errorf("the table properties write.metadata.metrics.* take none, counts, truncate(N) or full, not %.64q", text)
			}
		}
		if !c.Composite() {
			modes[i] = mode
		}
	}
	return modes, nil
}

// metricsOf returns the maps by column of a file's entry.
func metricsOf(columns []field.Field, modes []metricsMode, f fileset.Written) map[int]row.Value {
	pairs := map[int][]row.Value{}
	for i, measure := range f.Columns {
		column, mode := &columns[i], modes[i]
		add := func(id int, v row.Value) {
			if mode.counts && !v.IsNull() {
				pairs[id] = append(pairs[id], field.Join(row.Int64(int64(column.ID)), v))
			}
		}
		add(idValueCounts, row.Int64(f.Rows))
		add(idNullCounts, row.Int64(measure.Nulls))
		if column.Kind() == row.KindDouble {
			add(idNaNCounts, row.Int64(measure.NaNs))
		}
		if mode.length > 0 {
			lower, upper := encodeBounds(column, measure, mode.length)
			add(idLowerBounds, lower)
			add(idUpperBounds, upper)
		}
	}
	metrics := map[int]row.Value{idColumnSizes: field.Join()} // PyIceberg cannot show an entry in which it is null
	for id, items := range pairs {
		metrics[id] = field.Join(items...)
	}
	return metrics
}

// summarise returns the bounds of some partitions, as a manifest list has them.
func summarise(partition []field.Field, tuples [][]row.Value) row.Value {
	summaries := make([]row.Value, len(partition))
	for i := range partition {
		var m fileset.Measure
		for _, tuple := range tuples {
			m.Add(tuple[i])
		}
		lower, upper := encodeBounds(&partition[i], m, math.MaxInt)
		summaries[i] = field.Join(row.Boolean(m.Nulls > 0), row.Boolean(m.NaNs > 0), lower, upper)
	}
	return field.Join(summaries...)
}

// encodeBounds returns bounds that are null if there are none, and that have at most so many characters or bytes.
func encodeBounds(f *field.Field, m fileset.Measure, length int) (lower, upper row.Value) {
	switch {
	case m.Min.IsNull():
		return lower, upper
	case f.Type == schema.TypeString:
		return shortened([]rune(m.Min.Bytes()), []rune(m.Max.Bytes()), length, nextRune, func(r []rune) string { return string(r) })
	case f.Type == schema.TypeBytes:
		return shortened([]byte(m.Min.Bytes()), []byte(m.Max.Bytes()), length, nextByte, func(b []byte) string { return string(b) })
	}
	// Iceberg puts -0 before 0, and the measure takes them for one.
	if f.Kind() == row.KindDouble && m.Min.Double() == 0 {
		m.Min = row.Double(math.Copysign(0, -1))
	}
	if f.Kind() == row.KindDouble && m.Max.Double() == 0 {
		m.Max = row.Double(0)
	}
	return encodeBound(f, m.Min), encodeBound(f, m.Max)
}

// shortened cuts two bounds to a length. An upper bound that is cut is raised, or null if it cannot be.
func shortened[T any](low, high []T, length int, next func(T) (T, bool), text func([]T) string) (lower, upper row.Value) {
	lower = row.String(text(low[:min(len(low), length)]))
	if len(high) <= length {
		return lower, row.String(text(high))
	}
	for end := length; end > 0; end-- {
		if raised, ok := next(high[end-1]); ok {
			return lower, row.String(text(append(high[:end-1], raised)))
		}
	}
	return lower, row.Value{}
}

func nextByte(b byte) (byte, bool) { return b + 1, b < math.MaxUint8 }

func nextRune(r rune) (rune, bool) {
	const lastBeforeSurrogates, firstAfter = 0xD7FF, 0xE000
	if r == lastBeforeSurrogates {
		return firstAfter, true
	}
	return r + 1, r < utf8.MaxRune
}

// encodeBound encodes a value that is no string.
func encodeBound(f *field.Field, v row.Value) row.Value {
	var b []byte
	switch f.Type {
	case field.Decimal:
		unscaled, err := f.DecimalBytes(v)
		if err != nil {
			return row.Value{} // no file holds such a value
		}
		b = field.Trim(unscaled, 1)
	case schema.TypeBoolean:
		b = []byte{byte(v.Bits())}
	case schema.TypeFloat32:
		b = binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v.Double())))
	case typeInt, typeDate:
		b = binary.LittleEndian.AppendUint32(nil, uint32(v.Int64()))
	default:
		b = binary.LittleEndian.AppendUint64(nil, v.Bits())
	}
	return row.String(string(b))
}
