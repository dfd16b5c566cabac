package sql

import (
	"context"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func (b *binder) create(s *Statement, a *ast.Create) relation {
	if a.View == "" && (a.Storage != nil || b.namesLake(a.Table) || b.namesDatabase(a.Table)) {
		return b.createInLake(s, a)
	}
	path := b.written(a.Table)
	if a.Query == nil {
		d := b.defined(a)
		s.write = func(ctx context.Context, _ *feed) error { return b.Target.Create(ctx, path, a.Existing, d, nil) }
		return relation{}
	}
	r := b.renamed(b.query(a.Query, environment{}), a.Table.Alias, "")
	if a.View != "" {
		v := View{Query: a.View, Folder: b.Folder}
		for _, name := range a.Table.Alias.Columns {
			v.Columns = append(v.Columns, name.Name)
		}
		if b.namedUses > 0 {
			b.failf(a.Query.Pos, "A view cannot have parameters")
		}
		s.write = func(context.Context, *feed) error { return b.Target.CreateView(path, a.Existing, v) }
		return relation{}
	}
	distinguish(r.columns)
	d := Definition{Schema: &schema.Schema{Columns: b.createColumns(r.columns)}}
	s.write = func(ctx context.Context, f *feed) error { return b.Target.Create(ctx, path, a.Existing, d, f.rows) }
	out := relation{node: r.node}
	b.stores(s, &out, d.Schema.Columns, r.columns)
	return out
}

// createColumns returns the columns of CREATE TABLE AS. One that comes straight from a table keeps
// its type, but takes null.
func (b *binder) createColumns(columns []column) []schema.Column {
	created := make([]schema.Column, len(columns))
	for i, c := range columns {
		created[i] = columnOf(c.name, c.expr.Type)
		if logical := b.logical[c.expr]; logical != nil {
			created[i] = schema.Column{Name: c.name, ComplexType: typecheck.OrNull(logical)}
		}
	}
	return created
}

// defined returns what a CREATE TABLE with columns describes.
func (b *binder) defined(a *ast.Create) Definition {
	d := Definition{Dynamic: a.Key != nil}
	var columns []schema.Column
	for _, c := range a.Columns {
		columns = append(columns, b.newColumn(&d, columns, c))
	}
	var key []schema.Column
	order := row.ColumnNames(&schema.Schema{Columns: columns})
	for _, name := range a.Key {
		i := indexOf(columns, name)
		if i < 0 {
			b.failf(name.Pos, "There is no column %q for the PRIMARY KEY, or it is listed twice", name.Name)
		}
		c := withNulls(columns[i], false)
		c.SortOrder = schema.SortAscending
		key = append(key, c)
		columns = slices.Delete(columns, i, i+1)
	}
	if d.Dynamic && len(columns) == 0 {
		columns = []schema.Column{{Name: placeholder, Type: schema.TypeInt64}}
	}
	d.Schema = &schema.Schema{UniqueKeys: d.Dynamic, Columns: append(key, columns...)}
	if !slices.Equal(order, row.ColumnNames(d.Schema)[:len(order)]) {
		d.Order = order
	}
	for _, names := range a.Unique {
		d.Indexes = append(d.Indexes, b.index(d, names[0].Pos, names, true))
	}
	return d
}

// newColumn returns the column that a definition adds to others, and gives d its default.
func (b *binder) newColumn(d *Definition, others []schema.Column, c ast.ColumnDefinition) schema.Column {
	b.checkNewName(others, c.Name)
	if len(others) >= maxColumns {
		b.failf(c.Name.Pos, "A table cannot have over %d columns", maxColumns)
	}
	column := withNulls(schema.Column{Name: c.Name.Name, ComplexType: b.columnType(c.Type)}, !c.NotNull)
	b.setDefault(d, c.Name.Pos, column, c.Default)
	return column
}

func (b *binder) checkNewName(columns []schema.Column, name ast.Ident) {
	if slices.ContainsFunc(columns, func(c schema.Column) bool { return strings.EqualFold(c.Name, name.Name) }) {
		b.failf(name.Pos, "There is already a column %q", name.Name)
	}
}

// setDefault checks the text of a default, which may be empty, and puts it in d.
func (b *binder) setDefault(d *Definition, pos ast.Pos, column schema.Column, text string) {
	b.defaultOf(pos, text, column)
	delete(d.Defaults, column.Name)
	if text == "" {
		return
	}
	if d.Defaults == nil {
		d.Defaults = map[string]string{}
	}
	d.Defaults[column.Name] = text
}

// columnType returns the type of a column that is defined with the name of one. It takes null.
func (b *binder) columnType(named *ast.Type) schema.ComplexType {
	t := b.typeNamed(named)
	switch {
	case t != expr.String, isBlob(named):
		return sqlval.Declare(t)
	case named.Name == "uuid":
		return schema.Optional{Item: schema.TypeUUID}
	}
	return schema.Optional{Item: schema.TypeString}
}

// withNulls returns a column that takes null, or one that does not.
func withNulls(c schema.Column, takes bool) schema.Column {
	t := typecheck.OrNull(c.LogicalType())
	if optional, ok := t.(schema.Optional); ok && !takes {
		t = optional.Item
	}
	c.Type, c.Required, c.ComplexType = "", false, t
	return c
}

// index returns an index of a table, with a name that suits a constraint.
func (b *binder) index(d Definition, pos ast.Pos, columns []ast.Ident, unique bool) Index {
	if !d.Keyed() {
		b.failf(pos, "An index or a UNIQUE constraint needs a table with a PRIMARY KEY")
	}
	x := Index{Unique: unique}
	for _, name := range columns {
		i := indexOf(d.Schema.Columns, name)
		if i < 0 {
			b.failf(name.Pos, "The table has no column %q", name.Name)
		}
		x.Columns = append(x.Columns, d.Schema.Columns[i].Name)
	}
	x.Name = strings.Join(x.Columns, "_") + "_key"
	return x
}
