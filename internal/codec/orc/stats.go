package orc

import (
	"errors"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// The fields of the statistics of a column, and of the part of them that its type has.
const (
	statsValues    = 1
	statsInteger   = 2
	statsDouble    = 3
	statsString    = 4
	statsDecimal   = 6
	statsDate      = 7
	statsTimestamp = 9
	statsHasNull   = 10

	boundsMin    = 1
	boundsMax    = 2
	boundsSum    = 3
	boundsMinUTC = 3
	boundsMaxUTC = 4
)

// The first versions of the writer whose bounds are right.
const (
	rightBounds     = 1 // HIVE-8732
	rightTimestamps = 6 // ORC-135
	rightDecimals   = 7 // ORC-517
)

var statsFields = map[kind]protowire.Number{
	kindByte: statsInteger, kindShort: statsInteger, kindInt: statsInteger, kindLong: statsInteger,
	kindFloat: statsDouble, kindDouble: statsDouble, kindString: statsString, kindVarchar: statsString,
	kindDecimal: statsDecimal, kindDate: statsDate, kindTimestamp: statsTimestamp, kindInstant: statsTimestamp,
}

// readStripeStats returns none if they are too large or too few, since a read can do without.
func (f *File) readStripeStats(at extent) ([][]byte, error) {
	data, err := f.readFooter(at)
	if errors.Is(err, errLargeFooter) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if stats := entriesOf(data, len(f.stripes)); len(stats) == len(f.stripes) {
		return stats, nil
	}
	return nil, nil
}

// entriesOf returns the entries of a list, or none if it is malformed or has more than limit.
func entriesOf(list []byte, limit int) (entries [][]byte) {
	var p parser
	for number, v := range p.fields(list) {
		if number == listEntries {
			entries = append(entries, v.bytes)
		}
		if len(entries) > limit {
			return nil
		}
	}
	if p.failed {
		return nil
	}
	return entries
}

// statsOf decodes what is said of a top-level column in so many rows, as far as it can be trusted.
func (f *File) statsOf(n *node, data []byte, rows int64) (stats scan.Stats) {
	var p parser
	values, counted := p.find(data, statsValues)
	hasNull, told := p.find(data, statsHasNull)
	stats.NoNulls = counted && values.number == uint64(rows) && hasNull.number == 0
	stats.AllNulls = counted && values.number == 0 && told && hasNull.number != 0
	if bounds, ok := p.find(data, statsFields[n.kind]); ok && values.number > 0 && f.writerVersion >= rightBounds {
		stats.Min, stats.Max = f.boundsOf(n, bounds.bytes)
	}
	if p.failed {
		return scan.Stats{}
	}
	return stats
}

func (f *File) boundsOf(n *node, data []byte) (low, high row.Value) {
	var p parser
	first, second := protowire.Number(boundsMin), protowire.Number(boundsMax)
	if statsFields[n.kind] == statsTimestamp {
		first, second = boundsMinUTC, boundsMaxUTC
	}
	least, hasLeast := p.find(data, first)
	most, hasMost := p.find(data, second)
	if !hasLeast || !hasMost || p.failed || n.Type == field.Time || n.Type == field.FineTimestamp {
		return low, high
	}
	signedLeast, signedMost := int64(unzigzag(least.number)), int64(unzigzag(most.number))
	switch statsFields[n.kind] {
	case statsInteger:
		return row.Int64(signedLeast), row.Int64(signedMost)
	case statsDate:
		days := []int64{int64(int32(signedLeast)), int64(int32(signedMost))}
		rebaseDays(f.calendarOf(n), days)
		return row.Int64(days[0]), row.Int64(days[1])
	case statsString:
		return row.String(string(least.bytes)), row.String(string(most.bytes))
	case statsDouble:
		// A NaN spoils the bounds of Java's writer, and only the sum shows that there is one.
		if sum, ok := p.find(data, boundsSum); ok && !math.IsNaN(math.Float64frombits(sum.number)) {
			return row.Double(math.Float64frombits(least.number)), row.Double(math.Float64frombits(most.number))
		}
	case statsDecimal:
		if f.writerVersion >= rightDecimals || f.writer == javaWriter && n.Precision > decimal.NarrowDigits {
			return decimalBound(n, least.bytes), decimalBound(n, most.bytes)
		}
	case statsTimestamp:
		if f.writerVersion >= rightTimestamps {
			return timestampBound(signedLeast, -1), timestampBound(signedMost, 1)
		}
	}
	return low, high
}

func decimalBound(n *node, text []byte) row.Value {
	v, _ := n.ParseDecimal(string(text)) // null, and so unknown, if it fails
	return v
}

// timestampBound moves a bound in milliseconds outward by a day, since Java's writer gets it wrong near
// a change of its zone's offset. Before 1900, zones and calendars differ by more.
func timestampBound(millis, direction int64) row.Value {
	seconds := millis / 1000
	if seconds < firstZonedSecond || seconds > maxSeconds {
		return row.Value{}
	}
	return row.Int64(seconds*epoch.Second + direction*(epoch.Day+epoch.Second))
}

// Blank reports whether the footer shows that a column has nothing but nulls. Writers give such a
// column whatever type they like.
func (f *File) Blank(column int) bool {
	n := f.columns[column]
	return f.rows == 0 || n.column < len(f.stats) && f.statsOf(n, f.stats[n.column], f.rows).AllNulls
}
