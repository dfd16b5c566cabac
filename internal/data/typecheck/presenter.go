package typecheck

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Presenter spells whole rows for a reader. One goroutine uses it at a time.
type Presenter struct {
	columns map[string]*Column // only those that the options spell differently
	options Options
	cells   row.Row
}

// NewPresenter returns a presenter of rows that follow s, or nil if they need none.
func NewPresenter(s *schema.Schema, o Options) *Presenter {
	if s == nil {
		return nil
	}
	var p *Presenter
	textless := o.TimeMode == "" && o.UUIDMode == ""
	for _, c := range s.Columns {
		if textless && c.Type != "" && c.Type != schema.TypeAny && c.Type != schema.TypeBytes || c.LogicalType() == nil {
			continue // not worth compiling
		}
		if column := CompileColumn(c); column.NeedsPresent(o) {
			if p == nil {
				p = &Presenter{columns: map[string]*Column{}, options: o}
			}
			p.columns[c.Name] = column
		}
	}
	return p
}

// Cells returns the record's cells as the options spell them, valid until the next call. Those of a
// versioned row, which are lists of versions, stay as they are.
func (p *Presenter) Cells(record *row.Record) (_ row.Row, err error) {
	if p == nil || len(record.Attrs) > 0 {
		return record.Row, nil
	}
	p.cells = append(p.cells[:0], record.Row...)
	for i, cell := range p.cells {
		if column := p.columns[cell.Name]; column != nil {
			if p.cells[i].Value, err = column.Present(cell.Value, p.options); err != nil {
				return nil, err
			}
		}
	}
	return p.cells, nil
}
