package datafile

import (
	"github.com/miniyt/miniyt/internal/epoch"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Named returns the rows of src, which are in stored or named form, in the named form that a cluster takes.
func Named(src row.Source, s *schema.Schema) row.Source {
	if typecheck.NewPresenter(s, typecheck.Options{}) == nil {
		return src
	}
	return &namedRows{src: src, presenter: newPresenter(s, true)}
}

type namedRows struct {
	src       row.Source
	presenter *presenter
	record    row.Record
}

func (n *namedRows) Next() (*row.Record, error) {
	record, err := n.src.Next()
	if err != nil || record.Type != row.RecordRow {
		return record, err
	}
	n.record.Row, err = n.presenter.present(record.Row)
	return &n.record, err
}

// presenter spells values for a file.
type presenter struct {
	options typecheck.Options
	checker *typecheck.Checker
	units   []int64
	cells   row.Row
}

func newPresenter(s *schema.Schema, binary bool) *presenter {
	p := &presenter{checker: typecheck.Compile(s), units: make([]int64, len(s.Columns))}
	if !binary {
		p.options = spelling
		for i, c := range s.Columns {
			p.units[i] = epoch.Unit(c.Normalize().Type)
		}
	}
	return p
}

func (p *presenter) present(r row.Row) (_ row.Row, err error) {
	p.cells = append(p.cells[:0], r...)
	for i := range p.cells {
		c, at := &p.cells[i], i
		if at >= p.checker.Len() || p.checker.Column(at).Name != c.Name {
			at = p.checker.Index(c.Name)
		}
		switch {
		case c.Value == row.Any("#"):
			c.Value = row.Value{}
		case at < 0 || c.Value.IsNull():
		case p.units[at] != 0:
			c.Value = row.String(epoch.Text(c.Value.Int64(), p.units[at]))
		case p.checker.Column(at).NeedsPresent(p.options):
			column := p.checker.Column(at)
			if c.Value, err = column.Check(c.Value, typecheck.Options{}); err != nil {
				return nil, err
			}
			if c.Value, err = column.Present(c.Value, p.options); err != nil {
				return nil, err
			}
		}
	}
	return p.cells, nil
}
