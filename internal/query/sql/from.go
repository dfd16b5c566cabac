package sql

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/textpos"
	"github.com/miniyt/miniyt/internal/query/keyrange"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// source plans FROM. Every column of the result is null where all those of its node are, so it can
// be computed above an outer join.
func (b *binder) source(from ast.Source, env environment) relation {
	switch from := from.(type) {
	case *ast.Join:
		return b.join(from, env)
	case *ast.Derived:
		return b.derived(from, env.with)
	case *ast.Table:
		for with := env.with; with != nil && len(from.Parts) == 1; with = with.next {
			if from.Parts[0].Matches(with.Alias.Name.Name) {
				return b.renamed(b.common(with), from.Alias, with.Alias.Name.Name)
			}
		}
		return b.table(from)
	}
	return relation{node: &plan.Values{Rows: [][]*expr.Expr{nil}}}
}

func (b *binder) derived(d *ast.Derived, with *commonTable) relation {
	return b.renamed(b.computed(b.query(d.Query, environment{with: with})), d.Alias, "")
}

func (b *binder) renamed(r relation, alias ast.Alias, otherwise string) relation {
	if len(alias.Columns) > len(r.columns) {
		b.failf(alias.Name.Pos, "%d names are given for %d columns", len(alias.Columns), len(r.columns))
	}
	names := alias.Columns
	for i := range r.columns {
		c := &r.columns[i]
		c.table = cmp.Or(alias.Name.Name, otherwise)
		if len(names) > 0 && !c.system {
			c.name, names = names[0].Name, names[1:]
		}
	}
	return r
}

func (b *binder) table(t *ast.Table) relation {
	b.spend(t.Pos, &b.sources, maxSources, "tables and subqueries")
	name := NameOf(t)
	node := &plan.Scan{Table: b.open(t.Pos, name), Label: name.String()}
	s := b.tables[node.Table].Schema()
	r := relation{node: node}
	for _, c := range s.Columns {
		stored, value := b.load(c)
		node.Names, node.Out = append(node.Names, c.Name), append(node.Out, stored)
		r.columns = append(r.columns, column{name: c.Name, expr: value, system: name.Path != "" && isSystem(c.Name)})
	}
	key := keyrange.NewKey(s, node.Out)
	node.Ranges = func(filter *expr.Expr, params []row.Value) ([]scan.Range, error) {
		return key.Ranges(filter, params), nil
	}
	return b.renamed(r, t.Alias, shortName(name))
}

// shortName returns what qualifies the columns of a table that has no alias.
func shortName(name Name) string {
	if name.Parts != nil {
		return name.Parts[len(name.Parts)-1]
	}
	stem, _, _ := strings.Cut(path.Base(name.String()), ".")
	return stem
}

// open returns the position of a table in b.tables. A table named twice is read at one snapshot.
func (b *binder) open(pos ast.Pos, name Name) int {
	same := func(n Name) bool {
		return n.Path == name.Path && n.File == name.File && slices.Equal(n.Parts, name.Parts)
	}
	if i := slices.IndexFunc(b.opened, same); i >= 0 {
		return i
	}
	for _, source := range b.Sources {
		table, err := source.Open(b.ctx, name)
		if err != nil && name.File != "" {
			panic(refusal{err}) // it names the file, and a line in it
		}
		if err != nil {
			located := textpos.Errorf(b.Text, int(pos), "Cannot read table %s%s", name, fileHint(name))
			located.InnerErrors = append(located.InnerErrors, yterrors.Convert(err))
			panic(refusal{located})
		}
		if table != nil {
			b.opened, b.tables = append(b.opened, name), append(b.tables, table)
			return len(b.tables) - 1
		}
	}
	if name.File != "" {
		b.failf(pos, "Unknown table %q: this instance lets queries read no such file; see --file-root of miniyt serve, or transfer.QueryFiles", name)
	}
	b.failf(pos, "Unknown table %q; a table in Cypress is written [//path/to/table]%s", name, fileHint(name))
	return 0
}

// fileHint advises on a file's name that lacks its quotes, and so reads as database.table.
func fileHint(name Name) string {
	extensions := []string{".csv", ".tsv", ".json", ".jsonl", ".yson", ".parquet", ".gz"}
	if len(name.Parts) > 0 && slices.Contains(extensions, path.Ext(name.String())) {
		return "; a file takes single quotes"
	}
	return ""
}

var joinKinds = map[string]plan.JoinKind{
	"inner": plan.Inner, "left": plan.Left, "right": plan.Right, "full": plan.Full,
	"semi": plan.Semi, "anti": plan.Anti,
}

func (b *binder) join(j *ast.Join, env environment) relation {
	b.spend(j.Pos, &b.joins, maxJoins, "joins")
	left, right := b.source(j.Left, env), b.source(j.Right, env)
	node := &plan.Join{Kind: joinKinds[j.Kind], Left: left.node, Right: right.node}
	if node.Kind != plan.Semi && node.Kind != plan.Anti {
		return b.match(j, node, left, right, env)
	}
	// These only test the left rows, whose columns stay as they were before USING merged any.
	columns := slices.Clone(left.columns)
	return relation{node: b.match(j, node, left, right, env).node, columns: columns}
}

// match gives a join its condition.
func (b *binder) match(j *ast.Join, node *plan.Join, left, right relation, env environment) relation {
	if j.On == nil {
		return relation{node: node, columns: b.using(j, node, left.columns, right.columns)}
	}
	k := &block{binder: b, environment: env, scope: slices.Concat(left.columns, right.columns), clause: "ON"}
	on := k.condition(j.On)
	if k.subqueries == nil {
		node.On = on
		return relation{node: node, columns: k.scope}
	}
	if node.Kind != plan.Inner {
		b.failf(j.On.Start(), "A subquery cannot stand in the ON of an outer, semi or anti join: filter the joined table in FROM instead")
	}
	return relation{node: plan.Where(k.attach(node), on), columns: k.scope}
}

// using joins on the columns that USING or NATURAL names, if any. Each pair becomes one column, and
// these come first.
func (b *binder) using(j *ast.Join, node *plan.Join, left, right []column) []column {
	names := j.Using
	for _, c := range left {
		name := ast.Ident{Pos: j.Pos, Name: c.name}
		if j.Natural && !c.merged && !c.system && b.find(right, ast.Ident{}, name) != nil {
			names = append(names, name)
		}
	}
	var merged []column
	for _, name := range names {
		l, r := b.find(left, ast.Ident{}, name), b.find(right, ast.Ident{}, name)
		if l == nil || r == nil {
			b.failf(name.Pos, "Both sides of the join must have the column %q", name.Name)
		}
		node.On = expr.And(node.On, b.equal(name.Pos, l.expr, r.expr))
		value := l.expr
		switch both := []*expr.Expr{l.expr, r.expr}; node.Kind {
		case plan.Right:
			value = r.expr
		case plan.Full:
			value = expr.New(expr.OpCoalesce, b.unify(name.Pos, both), 0, both...)
		}
		l.merged, r.merged = true, true
		merged = append(merged, column{name: l.name, expr: value})
	}
	return slices.Concat(merged, left, right)
}
