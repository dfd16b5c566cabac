package hivetext

import (
	"errors"

	"github.com/miniyt/miniyt/internal/data/row"
)

// ParseCell returns the value of a column whose text is stored apart from the rest of its row, as in an RCFILE.
func (d *Dialect) ParseCell(column int, text string) (row.Value, error) {
	r := Reader{Dialect: d, counted: d.strict}
	return r.value(&d.columns[column], text, 1)
}

// CheckCells refuses the properties that [Dialect.ParseCell] does not follow.
func (d *Dialect) CheckCells() error {
	if d.header > 0 {
		return errors.New("only a TEXTFILE can be read with skip.header.line.count")
	}
	return d.unread
}
