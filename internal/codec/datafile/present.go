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
	n.record.Row = append(n.record.Row[:0], record.Row...)
	return &n.record, n.presenter.present(n.record.Row)
}

// presenter gives values the named form. For a text file it also spells decimals and UUIDs, and makes
// a dict with string keys a map.
type presenter struct {
	from, to  typecheck.Options
	checker   *typecheck.Checker
	respelled []bool // by column
}

func newPresenter(s *schema.Schema, src row.Source, binary bool) *presenter {
	p := &presenter{from: typecheck.OptionsOf(src), checker: typecheck.Compile(s)}
	p.to = typecheck.Options{DecimalMode: p.from.DecimalMode, UUIDMode: p.from.UUIDMode}
	if !binary {
		p.to = spelling
	}
	isText := p.from.DecimalMode == typecheck.Text && p.from.UUIDMode != ""
	for i := range p.checker.Len() {
		column := p.checker.Column(i)
		p.respelled = append(p.respelled, column.NeedsPresent(p.to) && (column.Composite || !isText))
	}
	return p
}

// present changes the values of a row in place.
func (p *presenter) present(r row.Row) (err error) {
	for i := range r {
		c, at := &r[i], i
		if at >= p.checker.Len() || p.checker.Column(at).Name != c.Name {
			at = p.checker.Index(c.Name)
		}
		switch {
		case c.Value.Kind() == row.KindAny && c.Value.Bytes() == "#":
			c.Value = row.Value{}
		case at >= 0 && p.respelled[at] && !c.Value.IsNull():
			column := p.checker.Column(at)
			if c.Value, err = column.Check(c.Value, p.from); err != nil {
				return err
			}
			if c.Value, err = column.Present(c.Value, p.to); err != nil {
				return err
			}
		}
	}
	return nil
}
