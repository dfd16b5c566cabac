package rowcodec

import (
	"reflect"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// Result is a target of [Scanner.Scan] for the rows of one read or query. It stores them in the typed
// way, and matches their columns to the fields of a struct by [nameRank].
//
// A field may stay unfilled, or a column unread. Both at once is taken for a mistake in a name.
type Result struct {
	Origin
	pointer any
	layout  *layout
	plan    *plan // nil until the first row
	sparse  *sparseMatching
}

// Origin tells a [Result] what the rows themselves do not.
type Origin struct {
	// SQL is set for a result of SQL, whose decimals are text, and has its columns.
	SQL *schema.Schema
	// Describe, if set, gives the schema of a table whose rows come with none. Without it, every row has
	// the columns of the first.
	Describe func() (*schema.Schema, error)
	// TypeOf, if set, gives the type that the values of a column stand for, or nil. It is asked about
	// columns that seem to hold plain integers or bytes, and only when the answer matters.
	TypeOf func(column string) (schema.ComplexType, error)
}

// NewResult returns a result whose rows go into values of a type.
func NewResult(t reflect.Type, origin Origin) *Result {
	return &Result{Origin: origin, layout: layoutOf(t)}
}

// Into returns r as a target that stores a row in the value that pointer points to.
func (r *Result) Into(pointer any) *Result {
	r.pointer = pointer
	return r
}

// Finish reports a mistake in the names of rows that have no schema, once they are all known.
func (r *Result) Finish() error {
	if r.sparse == nil {
		return nil
	}
	filled := slices.Clone(r.sparse.filled)
	if slices.Contains(filled, true) {
		for i, f := range r.layout.fields { // the rows may just have left these out
			filled[i] = filled[i] || f.cell.inner != nil || f.cell.form == formAny || f.mayOmit()
		}
	}
	return r.layout.checkMatch(filled, r.sparse.unread)
}

// settled reports whether later rows cannot change the plan.
func (r *Result) settled() bool { return r.plan != nil && r.sparse == nil }

// matching is a plan that depends only on a layout and a schema, so that a scanner may keep it.
type matching struct {
	layout *layout
	plan   *plan
}

// meet makes the plan serve a row.
func (r *Result) meet(s *Scanner, cells row.Row) error {
	if r.plan == nil {
		if err := r.start(s, cells); err != nil {
			return err
		}
	}
	if r.sparse != nil {
		r.sparse.meet(r.layout, cells)
	}
	return nil
}

func (r *Result) start(s *Scanner, first row.Row) (err error) {
	switch {
	case r.layout.readErr != nil:
		return r.layout.readErr
	case r.layout.row == nil:
		r.plan = planOf(r.layout.typ)
		return nil
	case r.SQL != nil:
		s = &Scanner{schema: r.SQL}
	case s.matched != nil && s.matched.layout == r.layout:
		r.plan = s.matched.plan
		return nil
	}
	described := s.schema
	if described == nil && r.Describe != nil {
		if described, err = r.Describe(); err != nil {
			return err
		}
	}
	if described == nil {
		described = &schema.Schema{Strict: new(r.Describe == nil)}
		for i := 0; i < len(first) && r.Describe == nil; i++ {
			described.Columns = append(described.Columns, schema.Column{Name: first[i].Name})
		}
	}
	p, filled, unread, err := r.match(described.Columns)
	if err != nil {
		return err
	}
	if !described.IsStrict() {
		r.sparse = newSparseMatching(p, described.Columns, filled, unread)
	} else if err := r.layout.checkMatch(filled, unread); err != nil {
		return err
	}
	r.plan = r.layout.behindPointers(p)
	asks := slices.ContainsFunc(p.fields, func(f field) bool { return f.column.find != nil })
	if s.schema != nil && r.sparse == nil && !asks {
		s.matched = &matching{r.layout, r.plan}
	}
	return nil
}

// match returns the plan for some columns, which fields they fill, and the name of one that fills none.
func (r *Result) match(columns []schema.Column) (p *plan, filled []bool, unread string, err error) {
	fields := r.layout.fields
	names := make([]columnName, len(columns))
	for i := range columns {
		names[i] = nameOf(columns[i].Name)
	}
	filled = make([]bool, len(fields))
	takenBy := make([]*layoutField, len(columns))
	for rank := range nameRanks {
		for i := range fields {
			f, found := &fields[i], -1
			for j := 0; j < len(names) && !filled[i]; j++ {
				switch {
				case takenBy[j] != nil || !names[j].matches(f, rank):
				case found >= 0:
					return nil, nil, "", errs.Generic("Cannot scan into %v: both the columns %q and %q match its field %q",
						r.layout.row, columns[found].Name, columns[j].Name, f.Name)
				default:
					found = j
				}
			}
			if found >= 0 {
				filled[i], takenBy[found] = true, f
			}
		}
	}
	p = newStructPlan()
	for i, f := range takenBy {
		if f != nil {
			p.add(f.bind(columns[i].Name, r.column(columns[i], f.cell.value())))
		} else if unread == "" && !isSystem(names[i].bare) {
			unread = columns[i].Name
		}
	}
	return p, filled, unread, nil
}

// column describes a column whose values go into a type.
func (r *Result) column(c schema.Column, into *cell) *column {
	shown := readColumn(c.LogicalType())
	unsure := shown.typ == nil || shown.simple == schema.TypeBytes
	if shown.simple == schema.TypeInt64 || shown.simple == schema.TypeUint64 {
		unsure = into.dependsOnType(row.Int64(0))
	}
	if r.SQL == nil && (r.TypeOf == nil || !unsure) {
		return shown
	}
	own := *shown
	if r.SQL != nil {
		own = *sqlColumn(c.LogicalType())
	}
	if r.TypeOf != nil {
		own.find = sync.OnceValues(func() (*column, error) {
			t, err := r.TypeOf(c.Name)
			if t == nil {
				return shown, err
			}
			return readColumn(t), err
		})
	}
	return &own
}

func (l *layout) checkMatch(filled []bool, unread string) error {
	for i, f := range l.fields {
		if !filled[i] && unread != "" && !isSystem(f.Name) {
			return errs.Generic("Cannot scan into %v: no column fills its field %q, and no field takes the column %.100q; "+
				"make their names agree, with a yson tag or with AS", l.row, f.Name, unread)
		}
	}
	return nil
}
