package typecheck

import (
	"slices"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// TakesVector reports whether every value of v is valid and already in its stored form.
func (c *Column) TakesVector(v *row.Vector, o Options) bool {
	if c.Required && slices.Contains(v.Nulls, true) {
		return false
	}
	if c.takesSlots(v) {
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
func (c *Column) takesSlots(v *row.Vector) bool {
	n := c.value
	switch {
	case c.Composite || v.Kind != n.kind:
		return false
	case n.plain:
		return !slices.ContainsFunc(v.Bits, func(bits uint64) bool { return bits-n.low > n.span })
	case n.simple != schema.TypeString:
		return false
	}
	for i := range v.Len() {
		if !utf8.ValidString(v.Str(i)) {
			return false
		}
	}
	return true
}
