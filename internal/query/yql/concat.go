package yql

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// pathsOf returns those of the tables that a function such as CONCAT or RANGE names.
func (b *binder) pathsOf(t *syntax.Table, function string, args []syntax.Item) (paths []string) {
	switch count := len(args); {
	case function == "concat":
		for _, arg := range args {
			paths = append(paths, b.pathOf(t, arg.Expr))
		}
	case function == "each":
		for _, arg := range args {
			for _, path := range yqlval.Items(b.evaluate(arg.Expr, yqlval.ListOf(yqlval.String), "The argument of EACH")) {
				paths = append(paths, b.pathOf(t, syntax.Text(arg.Expr.Start(), path.Bytes())))
			}
		}
	case function == "range" && count >= 1 && count <= 4:
		first, last := b.argument(args, 1), b.argument(args, 2)
		return b.tablesIn(t, args[0].Expr, b.argument(args, 3), func(name string) bool {
			return name >= first && (last == "" || name <= last)
		})
	case slices.Contains([]string{"like", "regexp", "filter"}, function) && count >= 2 && count <= 3:
		return b.tablesIn(t, args[0].Expr, b.argument(args, 2), func(name string) bool {
			return b.evaluate(nameTest(function, args[1].Expr, name), yqlval.Bool, "The test of a name").Boolean()
		})
	default:
		b.at(t).Unsupported(strings.ToUpper(function) + " with these arguments in FROM")
	}
	return paths
}

// argument returns a constant string, which is empty if it is left out.
func (b *binder) argument(args []syntax.Item, position int) string {
	if position >= len(args) {
		return ""
	}
	return b.textOf(args[position].Expr, "This argument")
}

// nameTest returns the condition that LIKE, REGEXP or FILTER puts on a name.
func nameTest(function string, test syntax.Node, name string) syntax.Node {
	pos := test.Start()
	tested := syntax.Text(pos, name)
	switch function {
	case "like":
		return syntax.Operator(pos, "operator like", tested, test)
	case "regexp":
		test = syntax.Operator(pos, "Re2::Grep", test)
	}
	return &syntax.Call{Pos: pos, Callee: test, Args: []syntax.Item{{Expr: tested}}}
}

// tablesIn returns the wanted tables of a folder or, with a suffix, the table of that name in each of its wanted folders.
func (b *binder) tablesIn(t *syntax.Table, n syntax.Node, suffix string, wanted func(name string) bool) (paths []string) {
	folder := strings.TrimSuffix(b.pathOf(t, n), "/")
	if suffix != "" {
		suffix = "/" + suffix
	}
	names, err := b.vantageOf(t).tables.List(folder, suffix)
	b.because(err, t, "Cannot list %s", folder)
	for _, name := range names {
		if wanted(name) {
			paths = append(paths, childPath(folder, name)+suffix)
		}
	}
	return paths
}

// pathColumn carries the path of each row through a union. No name can spell it, since none is empty.
const pathColumn = ""

func (b *binder) concatenated(t *syntax.Table, paths []string) relation {
	if paths == nil {
		b.failf(t, "The list of tables is empty")
	}
	parts := make([]relation, len(paths))
	for i, path := range paths {
		parts[i] = b.table(t, path)
		parts[i].columns = slices.Insert(parts[i].columns, 0, column{name: pathColumn, value: parts[i].path})
	}
	r := b.union(t, parts)
	r.path, r.columns = r.columns[0].value, r.columns[1:]
	return r
}
