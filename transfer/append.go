package transfer

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// extendedTable is a table that an import appends to.
type extendedTable struct {
	columns schema.Schema
	given   *schema.Schema // the types that the user asks for, if any
}

// readingSchema returns the types to read the file with: those given, and the table's for other columns.
func (t *extendedTable) readingSchema() *schema.Schema {
	switch {
	case !t.columns.IsStrict(), t.given != nil && t.given.IsStrict():
		return t.given
	case t.given == nil:
		return &t.columns
	}
	merged := t.columns
	merged.Columns = slices.Clone(merged.Columns)
	for _, c := range t.given.Columns {
		if i := merged.Index(c.Name); i >= 0 {
			c.SortOrder = merged.Columns[i].SortOrder
			merged.Columns[i] = c
		} else {
			merged.Columns = append(merged.Columns, c)
		}
	}
	return &merged
}

// check refuses a file whose values the table would change.
func (t *extendedTable) check(file *datafile.File) error {
	if err := typecheck.CheckMeaning(file.Schema(), &t.columns); err != nil {
		return errs.Generic("%w; give it the table's type or utf8 with --type, or use INSERT with CAST", err)
	}
	for _, name := range file.Rounded() {
		if t.given == nil || t.given.Index(name) < 0 {
			return errs.Generic("Column %q is a double in the table, and the file has numbers that it would round; "+
				"to round them, give it the type double with --type", name)
		}
	}
	return nil
}
