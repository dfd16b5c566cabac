package orc

import (
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
)

// maxBound is the longest string that is written as a bound.
const maxBound = 1024

// tally gathers the statistics of a column that is being written.
type tally struct {
	values    uint64
	hasNull   bool
	low, high row.Value
	sum       float64 // of doubles, by which readers tell whether one is NaN
}

func (t *tally) add(v row.Value, k kind) {
	if v.IsNull() {
		t.hasNull = true
		return
	}
	t.values++
	if v.Kind() == row.KindDouble {
		t.sum += v.Double()
	}
	if v.Kind() != row.KindAny && k != kindBinary && k != kindStruct {
		t.widen(v)
	}
}

func (t *tally) widen(v row.Value) {
	if t.low.IsNull() || row.Compare(v, t.low) < 0 {
		t.low = owned(v)
	}
	if t.high.IsNull() || row.Compare(v, t.high) > 0 {
		t.high = owned(v)
	}
}

// owned returns a value that does not keep its batch from being freed.
func owned(v row.Value) row.Value {
	if v.Kind() == row.KindString {
		return row.String(strings.Clone(v.Bytes()))
	}
	return v
}

func (t *tally) merge(other *tally) {
	t.values += other.values
	t.hasNull = t.hasNull || other.hasNull
	t.sum += other.sum
	if !other.low.IsNull() {
		t.widen(other.low)
		t.widen(other.high)
	}
}

func (t *tally) encode(b *builder) message {
	m := message{}.number(statsValues, t.values).number(statsHasNull, protowire.EncodeBool(t.hasNull))
	if t.low.IsNull() {
		return m
	}
	var bounds message
	switch statsFields[b.kind] {
	case statsInteger, statsDate:
		bounds = bounds.number(boundsMin, protowire.EncodeZigZag(t.low.Int64())).number(boundsMax, protowire.EncodeZigZag(t.high.Int64()))
	case statsDouble:
		bounds = bounds.fixed(boundsMin, t.low.Bits()).fixed(boundsMax, t.high.Bits()).fixed(boundsSum, math.Float64bits(t.sum))
	case statsString:
		if len(t.low.Bytes()) <= maxBound && len(t.high.Bytes()) <= maxBound {
			bounds = bounds.bytes(boundsMin, []byte(t.low.Bytes())).bytes(boundsMax, []byte(t.high.Bytes()))
		}
	case statsDecimal:
		low, high := decimal.StoredText(t.low.Bytes(), b.Scale), decimal.StoredText(t.high.Bytes(), b.Scale)
		bounds = bounds.bytes(boundsMin, []byte(low)).bytes(boundsMax, []byte(high))
	case statsTimestamp: // readers take the maximum to last to the end of its millisecond
		low, high := epoch.FloorDiv(t.low.Int64(), 1000), epoch.FloorDiv(t.high.Int64(), 1000)
		bounds = bounds.number(boundsMinUTC, protowire.EncodeZigZag(low)).number(boundsMaxUTC, protowire.EncodeZigZag(high))
	}
	if bounds == nil {
		return m
	}
	return m.bytes(statsFields[b.kind], bounds)
}
