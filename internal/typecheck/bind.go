package typecheck

import (
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Bind tells src the schema of the table that its rows are meant for, if it has a method BindSchema.
// A table's writer calls it before the first row: Skiff cannot be parsed without the types.
func Bind(src row.Source, s *schema.Schema) {
	if typed, ok := src.(interface{ BindSchema(*schema.Schema) }); ok {
		typed.BindSchema(s)
	}
}
