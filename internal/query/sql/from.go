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
		return b.derived(from, env)
	case *ast.Generator:
		return b.generator(from, env)
	case *ast.Pivot:
		return b.pivot(from, env)
	case *ast.Unpivot:
		return b.unpivot(from, env)
	case *ast.Renamed:
		r := b.source(from.Source, env)
		r.columns = slices.DeleteFunc(r.columns, func(c column) bool { return c.merged })
		return b.renamed(r, from.Alias, "")
	case *ast.Table:
		if with := env.named(from); with != nil {
			return b.renamed(b.common(with), from.Alias, with.Alias.Name.Name)
		}
		return b.table(from)
	}
	return relation{node: plan.OneRow()}
}

func (b *binder) derived(d *ast.Derived, env environment) relation {
	return b.renamed(b.computed(b.query(d.Query, env)), d.Alias, "")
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
