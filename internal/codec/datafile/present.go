package datafile

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Named returns the rows of src, which are in stored or named form, in the named form that a cluster takes.
func Named(src row.Source, s *schema.Schema) row.Source {
	if typecheck.NewPresenter(s, typecheck.Options{}) == nil {
		return src
	}
	return &namedRows{src: src, presenter: newPresenter(s, src, true)}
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

// presenter gives values the named form. For a text file it also spells decimals and UUIDs, and makes
// a dict with string keys a map.
type presenter struct {
	from, to typecheck.Options
	checker  *typecheck.Checker
	cells    row.Row
}

func newPresenter(s *schema.Schema, src row.Source, binary bool) *presenter {
	p := &presenter{from: typecheck.OptionsOf(src), checker: typecheck.Compile(s)}
	p.to = typecheck.Options{DecimalMode: p.from.DecimalMode, UUIDMode: p.from.UUIDMode}
	if !binary {
		p.to = spelling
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
		case p.from.DecimalMode == typecheck.Text && p.from.UUIDMode != "" && !p.checker.Column(at).Composite: // it is text already
		case p.checker.Column(at).NeedsPresent(p.to):
			column := p.checker.Column(at)
			if c.Value, err = column.Check(c.Value, p.from); err != nil {
				return nil, err
			}
			if c.Value, err = column.Present(c.Value, p.to); err != nil {
				return nil, err
			}
		}
	}
	return p.cells, nil
}
