// Package lineage traces the results and the placeholders of a select_rows query to columns of its tables.
//
// The query language knows only integers and strings, and its answers carry no types. So a client that
// wants a time or a decimal on either side must work out which column it stands beside.
package lineage

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt/schema"
)

// Use is a place where a literal, or a scalar of a placeholder, meets a column.
type Use struct {
	syntax.Literal
	Column  *schema.Column
	Ordered bool // they are compared by order
}

// Traced is what a query does with the columns of its tables.
type Traced struct {
	// Results has the column behind each column of the answer that has one, by the answer's name.
	Results map[string]schema.Column
	Uses    []Use
}

// Trace follows a query, given the schema of each of its tables.
func Trace(q *syntax.Query, schemaOf func(path string) (*schema.Schema, error)) (*Traced, error) {
	t := &tracer{schemaOf: schemaOf}
	results := t.query(q)
	return &Traced{Results: results, Uses: t.uses}, t.err
}

type tracer struct {
	schemaOf func(path string) (*schema.Schema, error)
	uses     []Use
	err      error
}

// block is one query or subquery.
type block struct {
	*tracer
	columns map[string]schema.Column // by the names that the query calls them
	aliases map[string]syntax.Expr
	aliased map[string]*schema.Column // what each alias stands for, once that is known
	open    []string                  // the aliases whose definitions are being followed
}

func (t *tracer) query(q *syntax.Query) map[string]schema.Column {
	b := &block{tracer: t, columns: map[string]schema.Column{}, aliases: q.Aliases, aliased: map[string]*schema.Column{}}
	b.declare(q.From)
	for _, join := range q.Joins {
		if join.Lists == nil {
			b.declare(join.Table)
		}
	}
	for _, join := range q.Joins {
		b.compare(join.Self, join.Foreign, false)
		b.follow(join.Predicate)
	}
	for _, e := range slices.Concat(q.GroupBy, []syntax.Expr{q.Where, q.Having}) {
		b.follow(e)
	}
	for _, order := range q.OrderBy {
		b.follow(order.Expr)
	}
	if q.Select == nil {
		return b.columns
	}
	results := map[string]schema.Column{}
	for _, item := range q.Select {
		if column := b.follow(item); column != nil {
			results[syntax.ColumnName(item)] = *column
		}
	}
	return results
}

func (b *block) declare(table syntax.Table) {
	add := func(name string, c schema.Column) {
		b.columns[syntax.ColumnName(&syntax.Reference{Table: table.Alias, Name: name})] = c
	}
	for _, subquery := range table.Subqueries {
		for name, c := range b.query(subquery) {
			add(name, c)
		}
	}
	if table.Subqueries != nil || b.err != nil {
		return
	}
	var s *schema.Schema
	s, b.err = b.schemaOf(table.Path)
	if b.err != nil {
		return
	}
	for _, c := range s.Columns {
		add(c.Name, c.Normalize())
	}
}

// follow notes the uses within e, and returns the column whose values, or whose unit, e has.
func (b *block) follow(e syntax.Expr) *schema.Column {
	switch e := e.(type) {
	case *syntax.Reference:
		return b.reference(e)
	case *syntax.Alias:
		return b.reference(&syntax.Reference{Name: e.Name})
	case *syntax.Unary:
		if column := b.follow(e.Operand); e.Op != "NOT" {
			return column
		}
	case *syntax.Binary:
		return b.binary(e)
	case *syntax.Call:
		return b.call(e)
	case *syntax.Case:
		return b.choice(e)
	case *syntax.In:
		b.compareAll(e.Operand, e.Values, false)
	case *syntax.Between:
		var bounds []syntax.Constants
		for _, r := range e.Ranges {
			bounds = append(bounds, r.Lower, r.Upper)
		}
		b.compareAll(e.Operand, bounds, true)
	case *syntax.Transform:
		b.compareAll(e.Operand, e.From, false)
		return b.follow(e.Default)
	case *syntax.Tuple:
		b.followAll(e.Items)
	case *syntax.Like:
		b.follow(e.Text)
	}
	return nil
}

func (b *block) followAll(list []syntax.Expr) {
	for _, e := range list {
		b.follow(e)
	}
}

func (b *block) reference(ref *syntax.Reference) *schema.Column {
	// Within its own definition an alias means the column that it hides.
	definition, isAlias := b.aliases[ref.Name]
	if isAlias && ref.Table == "" && !slices.Contains(b.open, ref.Name) {
		if _, known := b.aliased[ref.Name]; !known {
			b.open = append(b.open, ref.Name)
			b.aliased[ref.Name] = b.follow(definition)
			b.open = b.open[:len(b.open)-1]
		}
		return b.aliased[ref.Name]
	}
	if column, known := b.columns[syntax.ColumnName(ref)]; known {
		return &column
	}
	return nil
}

func (b *block) binary(e *syntax.Binary) *schema.Column {
	switch e.Op {
	case "=", "!=", "<", "<=", ">", ">=":
		b.compare(syntax.Items(e.Left), syntax.Items(e.Right), e.Op != "=" && e.Op != "!=")
	case "+", "-", "*", "/", "%":
		return b.alike(false, e.Left, e.Right)
	default:
		b.followAll([]syntax.Expr{e.Left, e.Right})
	}
	return nil
}

func (b *block) compare(left, right []syntax.Expr, ordered bool) {
	for i := range min(len(left), len(right)) {
		b.alike(ordered, left[i], right[i])
	}
}

func (b *block) compareAll(operand syntax.Expr, tuples []syntax.Constants, ordered bool) {
	for i, item := range syntax.Items(operand) {
		column := b.follow(item)
		for _, constants := range tuples {
			if i < len(constants) {
				b.meet(&constants[i], column, ordered)
			}
		}
	}
}

// carried returns the arguments of a function that are of the type of its result.
func carried(call *syntax.Call) (same, others []syntax.Expr) {
	switch name := strings.ToLower(call.Name); {
	case len(call.Args) == 0:
	case name == "if":
		return call.Args[1:], call.Args[:1]
	case name == "argmin", name == "argmax":
		return call.Args[:1], call.Args[1:]
	case slices.Contains([]string{"min", "max", "sum", "first", "if_null", "coalesce", "greatest", "abs", "int64", "uint64"}, name):
		return call.Args, nil
	}
	return nil, call.Args
}

func (b *block) call(e *syntax.Call) *schema.Column {
	same, others := carried(e)
	b.followAll(others)
	return b.alike(false, same...)
}

func (b *block) choice(e *syntax.Case) *schema.Column {
	tested, results := []syntax.Expr{e.Operand}, []syntax.Expr{e.Else}
	for _, when := range e.Whens {
		tested, results = append(tested, when.Condition), append(results, when.Result)
	}
	b.alike(false, tested...)
	return b.alike(false, results...)
}

// alike follows expressions of one type, and returns the column that tells the most about it.
func (b *block) alike(ordered bool, list ...syntax.Expr) (best *schema.Column) {
	var loose []syntax.Expr
	for _, e := range list {
		column := b.follow(e)
		if column == nil {
			loose = append(loose, e)
		} else if best == nil || weight(column) > weight(best) {
			best = column
		}
	}
	for _, e := range loose {
		b.meet(e, best, ordered)
	}
	return best
}

// weight puts a moment before an interval, and that before a plain integer, as in at + n * step.
func weight(c *schema.Column) int {
	switch {
	case epoch.Unit(c.Type) != 0:
		return 2
	case c.Type == schema.TypeInterval || c.Type == schema.TypeInterval64:
		return 1
	}
	return 0
}

// meet notes that the literals which make up the value of e stand beside a column.
func (b *block) meet(e syntax.Expr, column *schema.Column, ordered bool) {
	if column == nil {
		return
	}
	var parts []syntax.Expr
	switch e := e.(type) {
	case *syntax.Literal:
		b.uses = append(b.uses, Use{*e, column, ordered})
	case *syntax.Unary:
		parts = []syntax.Expr{e.Operand}
	case *syntax.Binary:
		if strings.Contains("+-*/%", e.Op) {
			parts = []syntax.Expr{e.Left, e.Right}
		}
	case *syntax.Call:
		parts, _ = carried(e)
	}
	for _, part := range parts {
		b.meet(part, column, ordered)
	}
}
