package yql

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/keyrange"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// otherColumn has the cells that the schema of a table does not list.
const otherColumn = "_other"

func (b *binder) checkCluster(t *syntax.Table) {
	if t.Cluster != "" {
		b.because(b.Host.CheckCluster(t.Cluster), t, "Cannot use the cluster")
	}
}

// vantage is what the path of a table means at some place in the script.
type vantage struct {
	tables Snapshot
	prefix string
}

func (b *binder) vantageOf(t *syntax.Table) vantage {
	if t.Mark != nil {
		return b.marks[t.Mark]
	}
	return vantage{b.Host.Committed(), b.pathPrefix}
}

// tablePath returns the absolute path of a table. Nobody else sees a temporary one, since it goes before the script commits.
func (b *binder) tablePath(t *syntax.Table) string {
	if t.Temporary {
		return childPath("//tmp", "yql-"+b.seed+"-"+b.textOf(t.Path, "The name of a table"))
	}
	return b.pathOf(t, t.Path)
}

func (b *binder) textOf(n syntax.Node, place string) string {
	return b.evaluate(n, yqlval.String, place).Bytes()
}

// pathOf returns the absolute path that an expression gives in t.
func (b *binder) pathOf(t *syntax.Table, n syntax.Node) string {
	path := b.textOf(n, "The path of a table")
	if prefix := b.vantageOf(t).prefix; !strings.HasPrefix(path, "/") && prefix != "" {
		path = strings.TrimSuffix(prefix, "/") + "/" + path
	}
	if strings.TrimLeft(path, "/") == "" || strings.ContainsAny(path[:1], "<#") {
		b.failf(n, "The path %.100q is not that of a table", path)
	}
	return "//" + strings.TrimLeft(path, "/")
}

func childPath(folder, name string) string {
	return ypath.Path(strings.TrimSuffix(folder, "/")).ChildKey(name).String()
}

type opening struct {
	tables Snapshot
	path   string
}

// table plans the reading of a table. One that is named twice is opened once.
func (b *binder) table(at *syntax.Table, path string) relation {
	b.spend(at, &b.sources, maxSources, "tables and subqueries")
	tables := b.vantageOf(at).tables
	position, known := b.opened[opening{tables, path}]
	if !known {
		t, err := tables.Open(b.ctx, path, b.sample)
		b.because(err, at, "Cannot read table %s", path)
		position = b.add(t)
		b.opened[opening{tables, path}] = position
	}
	return b.scan(at, position, path)
}

func (b *binder) add(t *Table) (position int) {
	b.tables, b.shapes = append(b.tables, t.Rows), append(b.shapes, t)
	return len(b.tables) - 1
}

func (b *binder) scan(at syntax.Node, position int, path string) relation {
	t := b.shapes[position]
	switch {
	case t.Declared.IsStrict() || len(t.Declared.Columns) > 0:
		t = &Table{Rows: t.Rows, Declared: t.Declared}
	case b.sample == 0:
		b.failf(at, `Table %s does not have any scheme attribute: give it a schema, or write PRAGMA yt.InferSchema = "1"`, path)
	case t.Rows.EstimateRows() == 0:
		b.failf(at, "Cannot infer schema for table %s: it is empty", path)
	}
	node := &plan.Scan{Table: position, Label: path}
	r := relation{node: node, path: text(path)}
	var others []column
	for _, c := range t.Rows.Schema().Columns {
		declared := t.Declared.Index(c.Name) >= 0
		stored := column{name: c.Name, value: yqlval.Column(c.Name, yqlval.OrNull(yqlval.YSON))}
		if declared {
			stored.value = yqlval.Column(c.Name, yqlval.Untagged(c.LogicalType()))
		}
		node.Names, node.Out = append(node.Names, c.Name), append(node.Out, stored.Expr)
		switch sampled := slices.IndexFunc(t.Sampled, func(s schema.Column) bool { return s.Name == c.Name }); {
		case declared:
			r.columns = append(r.columns, stored)
		case sampled >= 0:
			r.columns = append(r.columns, inferred(stored, t.Sampled[sampled].LogicalType()))
		case !t.Declared.IsStrict():
			others = append(others, stored)
		}
	}
	if !t.Declared.IsStrict() {
		r.columns = append(r.columns, other(others))
	}
	key := keyrange.NewKey(t.Rows.Schema(), node.Out)
	node.Ranges = func(filter *expr.Expr, params []row.Value) ([]scan.Range, error) {
		return key.Ranges(filter, params), nil
	}
	return r
}

// inferred gives a column the type that the first rows have shown. A later value of another type is an error.
func inferred(c column, t yqlval.Type) column {
	kind, name := yqlval.Carrier(t).Kind(), c.name
	if kind == row.KindAny {
		return c
	}
	c.value = yqlval.Apply("inferred", t, func(args []row.Value) (row.Value, error) {
		if args[0].Kind() != kind {
			return row.Value{}, errs.Generic("Column %q was inferred to be %s, and a later row has %.100s: raise yt.InferSchema",
				name, yqlval.NameOf(yqlval.Bare(t)), fn.YSONText(args[0]))
		}
		return args[0], nil
	}, c.value)
	return c
}

// other gathers cells into a dict of strings. A value that is no string is its YSON.
func other(columns []column) column {
	r := relation{columns: columns}
	names := r.names()
	dict := yqlval.ApplyToNulls(otherColumn, schema.Dict{Key: yqlval.String, Value: yqlval.String}, func(args []row.Value) (row.Value, error) {
		var pairs []row.Value
		for i, v := range args {
			if v.IsNull() {
				continue
			}
			if v.Kind() != row.KindString {
				v = row.String(fn.YSONText(v))
			}
			pair, err := yqlval.Pack([]row.Value{row.String(names[i]), v})
			if err != nil {
				return pair, err
			}
			pairs = append(pairs, pair)
		}
		return yqlval.Pack(pairs)
	}, r.values()...)
	return column{name: otherColumn, value: dict}
}
