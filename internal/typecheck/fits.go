package typecheck

import (
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Fits is a quick test that most values pass: [Column.Check] would return v as it is, whatever the
// options. False says nothing.
func (c *Column) Fits(v row.Value) bool {
	return c.takesAsIs(v) || (v.Kind() == row.KindString && c.value.simple == schema.TypeString && utf8.ValidString(v.Bytes()))
}
