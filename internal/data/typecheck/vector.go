package typecheck

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// TakesVector reports whether every value of v is valid and already in its stored form.
func (c *Column) TakesVector(v *row.Vector, o Options) bool {
	if c.Required && slices.Contains(v.Nulls, true) {
		return false
	}
	if c.takesSlots(v, &o) {
		return true
	}
	for i := range v.Len() {
		given := v.Value(i)
		if stored, err := c.Check(given, o); err != nil || stored != given {
			return false
		}
	}
	return true
}

// takesSlots is the quick test that most vectors pass. It looks at the slots of nulls too.
func (c *Column) takesSlots(v *row.Vector, o *Options) bool {
	n := c.value
	switch {
	case c.Composite || v.Kind != n.kind:
		return false
	case n.plain:
		return n.span == math.MaxUint64 || !slices.ContainsFunc(v.Bits, func(bits uint64) bool { return bits-n.low > n.span })
	case n.decimal.Precision > 0:
		return !n.isText(o) && n.decimal.Precision <= decimal.MaxDigits && allFit(v, n.decimal.Precision)
	case n.simple != schema.TypeString:
		return false
	case v.Dict != nil && len(v.Dict.Strs) <= len(v.Codes):
		return allUTF8(v.Dict.Strs)
	}
	return allUTF8(v.Flat(new(row.Vector)).Strs)
}

func allFit(v *row.Vector, precision int) bool {
	size := decimal.StoredSize(precision)
	for i := range v.Len() {
		if stored := v.Str(i); (len(stored) != size || !decimal.Load(stored).Fits(precision)) && !v.IsNull(i) {
			return false
		}
	}
	return true
}

func allUTF8(texts []string) bool {
	var wide [256]uint64
	for some := range slices.Chunk(texts, len(wide)) {
		simd.Wide(wide[:], some)
		for i, text := range some {
			if wide[i] != 0 && !utf8.ValidString(text) {
				return false
			}
		}
	}
	return true
}

// Columns returns those of a batch that holds all of a schema in stored form.
func Columns(s *schema.Schema) (columns []row.Column) {
	for _, c := range s.Columns {
		columns = append(columns, row.Column{Name: c.Name, Kind: Kind(c.LogicalType())})
	}
	return columns
}
