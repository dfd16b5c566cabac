package fileset

import (
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Measure describes the values of a column. The zero value has seen none.
type Measure struct {
	// Min and Max leave out NaN and composite values. They are null if there is no other.
	Min, Max    row.Value
	Nulls, NaNs int64
}

// Add takes in a value.
func (m *Measure) Add(v row.Value) {
	switch kind := v.Kind(); {
	case kind == row.KindNull:
		m.Nulls++
	case kind == row.KindAny:
	case kind == row.KindDouble && math.IsNaN(v.Double()):
		m.NaNs++
	case m.Min.IsNull():
		m.Min, m.Max = v, v
	case row.Compare(v, m.Max) > 0:
		m.Max = v
	case row.Compare(v, m.Min) < 0:
		m.Min = v
	}
}

// detach copies the bounds, which would else keep whole blocks of their source in memory.
func (m *Measure) detach() { m.Min, m.Max = m.Min.Clone(), m.Max.Clone() }
