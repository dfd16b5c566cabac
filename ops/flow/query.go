package flow

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr/ytql"
	"github.com/miniyt/miniyt/yt/schema"
)

// query is an input query with the schema that it reads all inputs by.
type query struct {
	*ytql.InputQuery
	// checked are the columns of a schema that was given, which the rows may not follow.
	checked []*typecheck.Column
}

// Schemas returns the schemas of the rows that jobs get from inputs with these schemas.
func (f *Feed) Schemas(inputs []*schema.Schema) ([]*schema.Schema, error) {
	_, schemas, err := f.compile(inputs)
	return schemas, err
}

// QueryColumns returns the columns that the query reads of such inputs, or nil if there is none.
func (f *Feed) QueryColumns(inputs []*schema.Schema) ([]string, error) {
	q, _, err := f.compile(inputs)
	if q == nil {
		return nil, err
	}
	return q.Columns(), nil
}

func (f *Feed) compile(inputs []*schema.Schema) (q *query, schemas []*schema.Schema, err error) {
	if f.Query == "" {
		return nil, inputs, nil
	}
	from := f.QuerySchema
	if from == nil {
		if from, err = unionSchema(inputs); err != nil {
			return nil, nil, err
		}
	}
	compiled, err := ytql.CompileInputQuery(f.Query, from)
	if err != nil {
		return nil, nil, errs.Generic("Error parsing input query: %w", err)
	}
	q = &query{InputQuery: compiled}
	if f.QuerySchema != nil {
		for _, name := range q.Columns() {
			q.checked = append(q.checked, typecheck.CompileColumn(from.Columns[from.Index(name)]))
		}
	}
	return q, slices.Repeat([]*schema.Schema{q.Schema()}, len(inputs)), nil
}

// unionSchema returns the columns of all the inputs. One that some input lacks can be null.
func unionSchema(inputs []*schema.Schema) (*schema.Schema, error) {
	var union schema.Schema
	places, holders := map[string]int{}, map[string]int{}
	for i, s := range inputs {
		if !s.IsStrict() && len(s.Columns) == 0 {
			return nil, errs.Generic(`An input query needs a schema, and input table %d has none: give "input_schema"`, i)
		}
		for _, c := range s.Columns {
			holders[c.Name]++
			if at, seen := places[c.Name]; !seen {
				places[c.Name] = len(union.Columns)
				union.Columns = append(union.Columns, schema.Column{Name: c.Name, ComplexType: c.LogicalType()})
			} else if !schema.EqualTypes(union.Columns[at].ComplexType, c.LogicalType()) {
				return nil, errs.Generic("Conflict while merging schemas: column %q has two conflicting declarations", c.Name)
			}
		}
	}
	for i, c := range union.Columns {
		if holders[c.Name] < len(inputs) && !schema.Nullable(c.ComplexType) {
			union.Columns[i].ComplexType = schema.Optional{Item: c.ComplexType}
		}
	}
	return new(union.Normalize()), nil
}

// apply is [ytql.InputQuery.Apply] for a row that may not follow the schema.
func (q *query) apply(ctx context.Context, dst, cells row.Row) (_ row.Row, keep bool, err error) {
	if q.checked == nil {
		return q.Apply(ctx, dst, cells)
	}
	typed := make(row.Row, len(q.checked))
	for i, column := range q.checked {
		given, _ := cells.Get(column.Name)
		typed[i].Name = column.Name
		if typed[i].Value, err = column.Check(given, Copied()); err != nil {
			return dst, false, errs.Generic(`A row does not follow "input_schema": %w`, err)
		}
	}
	return q.Apply(ctx, dst, typed)
}
