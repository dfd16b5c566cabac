package sql

import (
	"context"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// alteration is an ALTER TABLE of one column.
type alteration struct {
	*change
	*ast.Alter
	next Definition
	at   int // the position of the column in the schema
}

func (b *binder) alter(s *Statement, a *ast.Alter) relation {
	path := b.written(a.Table)
	if _, exists := b.Target.Locate(path, nil); !exists && a.IfExists {
		return relation{}
	}
	if a.Verb == ast.RenameTable {
		s.write = func(context.Context, *feed) error { return b.Target.Rename(path, a.To) }
		return relation{}
	}
	x := &alteration{change: b.change(s, a.Table), Alter: a}
	if !x.Schema.IsStrict() {
		b.failf(a.Table.Pos, "Table %s has no strict schema to alter", path)
	}
	x.next = Definition{Dynamic: x.Dynamic, Order: slices.Clone(x.Order), Defaults: maps.Clone(x.Defaults)}
	x.next.Schema = new(*x.Schema)
	x.next.Schema.Columns = slices.Clone(x.Schema.Columns)
	x.at = indexOf(x.Schema.Columns, a.Column.Name)
	switch missing := x.at < 0; {
	case a.Lenient && missing == (a.Verb == ast.DropColumn):
		return relation{}
	case missing && a.Verb != ast.AddColumn:
		b.failf(a.Column.Name.Pos, "The table has no column %q", a.Column.Name.Name)
	}
	if x.redefine() {
		return x.rewrite()
	}
	s.write = func(ctx context.Context, _ *feed) error { return b.Target.Redefine(ctx, path, x.next, nil) }
	return relation{}
}

// redefine changes the next definition, and reports whether the rows must be written again.
func (x *alteration) redefine() (rewrites bool) {
	columns, given := x.next.Schema.Columns, x.Column
	if x.Verb == ast.AddColumn {
		if given.Key || given.Unique {
			x.failf(given.Name.Pos, "ADD COLUMN with PRIMARY KEY or UNIQUE is not supported")
		}
		x.at = len(columns)
		x.next.Schema.Columns = append(columns, x.newColumn(&x.next, columns, given))
		return given.Default != "" || given.NotNull
	}
	c := &columns[x.at]
	if c.SortOrder != "" && (x.Verb == ast.DropColumn || x.Verb == ast.SetType) {
		x.failf(given.Name.Pos, "Column %q is part of the key", c.Name)
	}
	if i := slices.IndexFunc(x.Indexes, func(i Index) bool { return slices.Contains(i.Columns, c.Name) }); i >= 0 && x.Verb != ast.SetDefault {
		x.failf(given.Name.Pos, "Column %q is used by index %s: drop that first", c.Name, x.Indexes[i].Name)
	}
	switch x.Verb {
	case ast.SetDefault:
		x.setDefault(&x.next, given.Name.Pos, *c, given.Default)
		return false
	case ast.SetNotNull:
		*c = withNulls(*c, !given.NotNull)
		return given.NotNull
	case ast.SetType:
		nullable := schema.Nullable(c.LogicalType())
		c.ComplexType = x.columnType(given.Type)
		*c = withNulls(*c, nullable)
		x.setDefault(&x.next, given.Name.Pos, *c, x.Defaults[c.Name])
	case ast.RenameColumn:
		x.rename(c)
	default:
		x.drop()
	}
	return true
}

func (x *alteration) rename(c *schema.Column) {
	x.checkNewName(slices.Delete(slices.Clone(x.Schema.Columns), x.at, x.at+1), x.To)
	if i := slices.Index(x.next.Order, c.Name); i >= 0 {
		x.next.Order[i] = x.To.Name
	}
	text := x.Defaults[c.Name]
	delete(x.next.Defaults, c.Name)
	c.Name, c.StableName = x.To.Name, ""
	x.setDefault(&x.next, x.To.Pos, *c, text)
}

func (x *alteration) drop() {
	name := x.Schema.Columns[x.at].Name
	if len(x.writable) == 1 {
		x.failf(x.Column.Name.Pos, "Column %q is the only one", name)
	}
	columns := slices.Delete(x.next.Schema.Columns, x.at, x.at+1)
	if x.Keyed() && len(columns) == x.Schema.KeyCount() {
		columns = append(columns, schema.Column{Name: placeholder, Type: schema.TypeInt64})
	}
	x.next.Schema.Columns = columns
	x.next.Order = slices.DeleteFunc(x.next.Order, func(other string) bool { return other == name })
	delete(x.next.Defaults, name)
}

// rewrite returns the rows of the table under its next definition.
func (x *alteration) rewrite() relation {
	name := Name{Path: x.path}
	old := x.renamed(x.scan(must(x.open(x.Table.Pos, name)), name), ast.Alias{}, x.alias)
	values := old.columns
	if x.Verb != ast.DropColumn {
		target := x.next.Schema.Columns[x.at]
		values = slices.Insert(slices.Clone(values), 0, column{name: target.Name, expr: x.newValue(old, target)})
	}
	targets := slices.DeleteFunc(slices.Clone(x.next.Schema.Columns), func(c schema.Column) bool {
		return c.Expression != "" || isSystem(c.Name)
	})
	out := relation{node: old.node}
	x.stores(x.statement, &out, targets, values)
	x.statement.write = func(ctx context.Context, f *feed) error { return x.Target.Redefine(ctx, x.path, x.next, f.rows) }
	return out
}

func (x *alteration) newValue(old relation, target schema.Column) *expr.Expr {
	pos := x.Column.Name.Pos
	switch {
	case x.Verb == ast.AddColumn:
		return x.defaultOf(pos, x.Column.Default, target)
	case x.Using == nil:
		return x.assigned(pos, valueNamed(old.columns, row.ColumnNames(x.Schema)[x.at]), target)
	}
	k := &block{binder: x.binder, scope: old.columns, place: place{clause: "USING"}}
	value := x.given(k, x.Using, target)
	if k.subqueries != nil {
		x.failf(x.Using.Start(), "A subquery cannot stand in USING")
	}
	return value
}
