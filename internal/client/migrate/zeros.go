package migrate

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file keeps null out of an indexed column whose field cannot hold it. The program would read that as zero,
// while the index filed it under null. So such a column is required, and a copy gives its old rows the zero.

// zerosIn returns the zeros of those columns of a schema, among some, whose fields cannot hold null.
func (m *migration) zerosIn(s schema.Schema, columns []string) row.Row {
	s = s.Copy()
	for i, c := range s.Columns {
		s.Columns[i] = retyped(c, typecheck.OrNull(c.LogicalType()))
	}
	return slices.DeleteFunc(m.Zeros(&s, columns), func(zero row.Cell) bool {
		return typecheck.ValueType(s.Columns[s.Index(zero.Name)].LogicalType()) == schema.TypeAny // which cannot be required
	})
}

// indexedZeros returns the zeros of the columns that the plan's indexes need to be required.
func (m *migration) indexedZeros(s schema.Schema) row.Row {
	var columns []string
	for _, x := range m.Indexes {
		if x.Name != index.ExpiryName { // to which null and zero are both never
			columns = append(columns, x.Columns...)
		}
	}
	return m.zerosIn(s, columns)
}

// withoutNulls returns a schema in which those columns are required.
func (m *migration) withoutNulls(s schema.Schema) schema.Schema {
	s = s.Copy()
	for _, zero := range m.indexedZeros(s) {
		c := &s.Columns[s.Index(zero.Name)]
		*c = retyped(*c, typecheck.ValueType(c.LogicalType()))
	}
	return s
}

// neverNull reports whether the field of a column cannot hold null.
func (m *migration) neverNull(c schema.Column) bool {
	return len(m.zerosIn(schema.Schema{Columns: []schema.Column{c}}, []string{c.Name})) > 0
}

// withZeros returns a row that has zeros where it had null or nothing.
func withZeros(cells, zeros row.Row) row.Row {
	for _, zero := range zeros {
		i := slices.IndexFunc(cells, func(c row.Cell) bool { return c.Name == zero.Name })
		if i < 0 {
			cells = append(cells, zero)
		} else if cells[i].Value.IsNull() {
			cells[i] = zero
		}
	}
	return cells
}
