package migrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt/schema"
)

// This file plans the changes that need every row to be written again. A cluster cannot rename or drop a column
// of a dynamic table unless it has been set up to.

// rewrite says what becomes of each row.
type rewrite struct {
	schema schema.Schema
	// sources has, for each column that is carried over, the old ones that it takes its value from.
	sources    map[string][]string
	conversion *Conversion // gives the other columns; may be nil
	former     []former    // the table's history after it
	// last says that no conversion is due after it.
	last    bool
	indexes []Index
}

func (m *migration) rewriteStep(context.Context) (step, error) {
	if err := m.checkFormerNames(); err != nil {
		return nil, err
	}
	r, err := m.nextRewrite()
	if r == nil || err != nil {
		return nil, err
	}
	if err := m.checkIndexesAreKnown(); err != nil {
		return nil, err
	}
	if r.last {
		r.schema = m.withoutNulls(r.schema)
	}
	r.indexes = m.indexesAfter(r)
	return m.leased(func(ctx context.Context) error { return m.replace(ctx, r) }), nil
}

// nextRewrite returns the first that is due, or nil. A conversion is one by itself.
func (m *migration) nextRewrite() (*rewrite, error) {
	have := m.state.Schema
	r := &rewrite{schema: have.Copy(), sources: map[string][]string{}}
	for _, c := range have.Columns {
		r.sources[c.Name] = []string{c.Name}
	}
	for i, c := range m.Changes {
		r.former = withFormer(m.state.Former, m.Changes[:i])
		switch {
		case m.isDone(c):
		case c.Conversion == nil:
			if err := r.rename(c.From, c.To); err != nil {
				return nil, errs.Generic("Cannot migrate table %s: %w", m.Path, err)
			}
		case !r.schema.Equal(have):
			return r, nil
		default:
			r.last = !slices.ContainsFunc(m.Changes[i+1:], m.isDueConversion)
			return r, m.planConversion(r, c.Conversion)
		}
	}
	next, err := m.wider(r.schema)
	if err != nil || r.schema.Equal(have) && m.changesInPlace(next) {
		return nil, err
	}
	r.schema = next
	r.former = withFormer(m.state.Former, m.Changes)
	r.last = true
	return r, nil
}

// changesInPlace reports whether the table can get a schema, and the plan's indexes, without a copy. A unique index
// is never built again in place, since duplicates could be written meanwhile.
func (m *migration) changesInPlace(next schema.Schema) bool {
	for _, x := range m.Indexes {
		if have, found := m.existing(x.Name); found && x.Unique && have.Kind == index.Unique && !isOver(have, &next, x) {
			return false
		}
	}
	return typecheck.CheckUpdate(m.state.Schema, next, typecheck.UpdateOptions{Dynamic: true}) == nil
}

// rename drops the column if to is empty. If that exists too, as after an older program has run, the two are merged.
func (r *rewrite) rename(from, to string) error {
	at := r.schema.Index(from)
	if at < 0 {
		return nil
	}
	column, sources := &r.schema.Columns[at], r.sources[from]
	delete(r.sources, from)
	other := r.schema.Index(to)
	switch {
	case to != "" && other < 0:
		column.Name, column.StableName, r.sources[to] = to, "", sources
		return nil
	case column.SortOrder != "":
		return errs.Generic("column %q is part of its key", from)
	case to != "" && !schema.EqualTypes(typecheck.OrNull(column.LogicalType()), typecheck.OrNull(r.schema.Columns[other].LogicalType())):
		return errs.Generic("it has both %q and %q, of different types", from, to)
	case to != "":
		r.sources[to] = append(r.sources[to], sources...)
	}
	r.schema.Columns = slices.Delete(r.schema.Columns, at, at+1)
	return nil
}

// planConversion keeps the columns that the old struct lacks, since nobody has named them.
func (m *migration) planConversion(r *rewrite, c *Conversion) error {
	have := r.schema
	r.schema, r.conversion, r.sources = c.New.Schema.Normalize(), c, map[string][]string{}
	r.schema.UniqueKeys = r.schema.KeyCount() > 0
	refuse := func(format string, args ...any) error {
		return m.mismatch("in migration %q, "+format, append([]any{c.Name}, args...)...)
	}
	if r.schema.UniqueKeys != have.UniqueKeys {
		return refuse("one struct has a key and the other has none")
	}
	for _, column := range c.Old.Schema.Columns {
		if have.Index(column.Name) < 0 && r.schema.Index(column.Name) < 0 {
			return refuse("the old struct has %q, which the table lacks", column.Name)
		}
	}
	for _, column := range have.Columns {
		switch at := r.schema.Index(column.Name); {
		case at >= 0 && c.Old.Schema.Index(column.Name) < 0:
			return refuse("the new struct would overwrite %q, which the old one lacks", column.Name)
		case at >= 0 && column.SortOrder == r.schema.Columns[at].SortOrder && c.New.Fits(column):
			r.schema.Columns[at] = column // with its lock group and its aggregate
		case c.Old.Schema.Index(column.Name) >= 0:
		case column.SortOrder != "":
			return refuse("the old struct lacks the key column %q", column.Name)
		default:
			r.schema.Columns, r.sources[column.Name] = append(r.schema.Columns, column), []string{column.Name}
		}
	}
	return c.New.CheckNew(c.New.Schema.Columns)
}

// bind returns what turns the current row of the old table into one of the new.
func (r *rewrite) bind(old schema.Schema) (func(rows keyed.Rows, cells row.Row) (row.Row, error), error) {
	convert := func(keyed.Rows) (row.Row, error) { return nil, nil }
	if r.conversion != nil {
		var err error
		if convert, err = r.conversion.Bind(old, r.schema); err != nil {
			return nil, err
		}
	}
	return func(rows keyed.Rows, cells row.Row) (row.Row, error) {
		next, err := convert(rows)
		if err != nil {
			return nil, err
		}
		next = slices.DeleteFunc(next, func(c row.Cell) bool { return r.sources[c.Name] != nil })
		return r.carry(next, cells)
	}, nil
}

// carry appends the cells that come from those of an old row.
func (r *rewrite) carry(next, old row.Row) (row.Row, error) {
	for _, c := range r.schema.Columns {
		if c.Expression != "" || c.Name == dynamic.TimestampColumn || c.Name == dynamic.WeightColumn {
			continue
		}
		var value row.Value
		for _, source := range r.sources[c.Name] {
			given, _ := old.Get(source)
			if !value.IsNull() && !given.IsNull() && given != value {
				return nil, errs.Generic("its columns %q have different values; choose between them with Migrate", r.sources[c.Name])
			}
			value = cmp.Or(value, given)
		}
		if !value.IsNull() {
			next = append(next, row.Cell{Name: c.Name, Value: asKind(value, typecheck.Kind(c.LogicalType()))})
		}
	}
	return next, nil
}
