package rowcodec

import (
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Scanner stores records in Go values. The zero value serves rows with no schema. One goroutine
// uses it at a time.
type Scanner struct {
	schema    *schema.Schema
	presenter *typecheck.Presenter
	compiled  bool // presenter is that of schema

	// The last target's type and plan.
	typ  reflect.Type
	plan *plan

	matched *matching // the last that a [Result] made of schema
}

// NewScanner returns a scanner of rows that follow s, which may be nil.
func NewScanner(s *schema.Schema) *Scanner { return &Scanner{schema: s} }

// Reset makes the scanner serve rows that follow another schema.
func (s *Scanner) Reset(to *schema.Schema) {
	if to != s.schema {
		s.schema, s.compiled, s.matched = to, false, nil
	}
}

// Scan zeroes the value that target points to, and stores the record in it. A missing row leaves
// it zero. Composite values arrive in named form, except in a [row.Row]. The target may be a [Result].
func (s *Scanner) Scan(record *row.Record, target any) error {
	if result, ok := target.(*Result); ok {
		if err := result.meet(s, record.Row); err != nil {
			return err
		}
	}
	p, dst, err := s.zero(target)
	if err != nil {
		return err
	}
	if record.Type == row.RecordMissing && p.shape != shapeRaw {
		return nil
	}
	return s.scan(p, record, dst, wantedOf(target))
}

func wantedOf(target any) *schema.Schema {
	if t, ok := target.(*planned); ok {
		return t.wanted
	}
	return nil
}

// zero returns the value that target points to, zeroed, and its plan.
func (s *Scanner) zero(target any) (*plan, reflect.Value, error) {
	var p *plan
	switch t := target.(type) {
	case *planned:
		p, target = t.plan, t.pointer
	case *Result:
		p, target = t.plan, t.pointer
	}
	dst, err := pointee(target)
	if err != nil {
		return nil, dst, err
	}
	if p == nil {
		if t := dst.Type(); t != s.typ {
			s.typ, s.plan = t, planOf(t)
		}
		p = s.plan
	}
	dst.SetZero()
	return p, dst, nil
}

func (s *Scanner) scan(p *plan, record *row.Record, dst reflect.Value, wanted *schema.Schema) error {
	switch p.shape {
	case shapePointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return s.scan(p.elem, record, dst.Elem(), wanted)
	case shapeRow:
		*dst.Addr().Interface().(*row.Row) = append(make(row.Row, 0, len(record.Row)), record.Row...)
		return nil
	}
	cells, err := s.present(record)
	switch {
	case err != nil:
		return err
	case p.shape == shapeStruct:
		return p.scanFields(cells, dst, wanted)
	case p.shape == shapeGenericMap,
		p.shape == shapeEmptyInterface && record.Type == row.RecordRow && len(record.Attrs) == 0:
		return scanMap(cells, dst)
	}
	whole := &row.Record{Type: record.Type, Index: record.Index, Row: slices.Clone(cells), Attrs: slices.Clone(record.Attrs)}
	if err := convert(whole, dst); err != nil {
		return errs.Generic("Cannot scan a row: %w", err)
	}
	return nil
}

// present names the members of composite values. Most rows have none, and cost no look at the schema.
func (s *Scanner) present(record *row.Record) (row.Row, error) {
	if !s.compiled {
		if !hasAny(record.Row) {
			return record.Row, nil
		}
		s.presenter, s.compiled = typecheck.NewPresenter(s.schema, typecheck.Options{}), true
	}
	return s.presenter.Cells(record)
}

func hasAny(cells row.Row) bool {
	for i := range cells { // by index, since copying each cell costs several times more
		if cells[i].Value.Kind() == row.KindAny {
			return true
		}
	}
	return false
}

func (p *plan) scanFields(cells row.Row, dst reflect.Value, wanted *schema.Schema) error {
	next := 0 // cells mostly come in the order of the fields, which saves looking them up
	base, met := baseOf(dst), 0
	for c := range cells {
		cell, i := &cells[c], next
		if i == len(p.fields) || p.fields[i].Name != cell.Name {
			var known bool
			i, known = p.index[cell.Name]
			if !known {
				continue
			}
		}
		next, met = i+1, met+1
		if f := &p.fields[i]; f.direct.takes(cell.Value.Kind()) {
			f.direct.set(base, &cell.Value)
		} else if err := f.set(dst, cell.Value); err != nil {
			return err
		}
	}
	if wanted == nil || met == len(p.fields) {
		return nil
	}
	return p.checkPresent(cells, wanted)
}

func (p *plan) checkPresent(cells row.Row, wanted *schema.Schema) error {
	for i := range p.fields {
		name := p.fields[i].Name
		if _, found := cells.Get(name); !found && wanted.Index(name) >= 0 {
			return errs.Generic("Column %q has been renamed or dropped since the table was opened", name)
		}
	}
	return nil
}

// set stores a cell in this field of dst.
func (f *field) set(dst reflect.Value, v row.Value) error {
	if f.cell != nil && v.IsNull() && len(f.Index) > 1 {
		return nil // an embedded pointer that was nil stays so
	}
	member, err := f.Alloc(dst)
	switch {
	case err != nil:
	case f.cell != nil:
		err = f.cell.decode(member, v, f.column)
	default:
		err = f.plan.set(member, v)
	}
	if err != nil {
		return columnError("scan", f.Name, err)
	}
	return nil
}

func scanMap(cells row.Row, dst reflect.Value) (err error) {
	m := make(map[string]any, len(cells))
	for _, cell := range cells {
		if m[cell.Name], err = ToAny(cell.Value); err != nil {
			return columnError("scan", cell.Name, err)
		}
	}
	dst.Set(reflect.ValueOf(m))
	return nil
}
