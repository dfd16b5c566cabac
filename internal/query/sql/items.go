package sql

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// output is a column of a select list. Its expr is set if "*" gave it, and otherwise its source.
type output struct {
	column
	source ast.Expr
	item   int     // the position of its select item
	chosen *output // what COLUMNS stands for in source
}

// expand returns the columns that select items stand for.
func (k *block) expand(items []ast.Item) (outputs []output) {
	for i, item := range items {
		made := []output{{column: column{name: cmp.Or(item.Alias.Name, item.Text)}, source: item.Expr}}
		if item.Star != nil {
			made = k.star(item)
		}
		for _, o := range made {
			o.pos, o.item = item.Pos, i
			outputs = append(outputs, o)
		}
		if len(outputs) > maxColumns {
			k.failf(item.Pos, "The query is too complex: it has over %d columns", maxColumns)
		}
	}
	return outputs
}

func (k *block) items(items []ast.Item) (columns []column) {
	for _, o := range k.expand(items) {
		item := items[o.item]
		k.listed, k.spread = item.Expr, nil
		o.expr = k.value(&o, items)
		k.refuseSubscript(item, o.expr)
		if ref, ok := item.Expr.(*ast.Column); ok && item.Alias.Name == "" {
			o.name = cmp.Or(k.find(k.scope, ref.Table, ref.Name), &column{name: ref.Name.Name}).name
		}
		if k.spread == o.expr {
			columns = append(columns, k.members(o.pos, o.expr)...)
		} else {
			columns = append(columns, o.column)
		}
	}
	return columns
}

// value binds a column of the select list, which sees the aliases before it.
func (k *block) value(o *output, items []ast.Item) *expr.Expr {
	if o.source == nil {
		return o.expr
	}
	if key := k.groupBy.items[o.source]; key != nil {
		return key
	}
	k.aliases, k.chosen = items[:o.item], o.chosen
	bound := k.whole(o.source)
	k.aliases, k.chosen = items, nil
	return bound
}

func (k *block) chosenColumn() *expr.Expr {
	if k.chosen.source != nil {
		return k.expr(k.chosen.source)
	}
	return k.chosen.expr
}

// refuseSubscript fails on "l [i]", which is an alias in one dialect and a subscript in another.
func (k *block) refuseSubscript(item ast.Item, value *expr.Expr) {
	if !item.MaybeSubscript || value.Type != expr.String && value.Type != expr.Any {
		return
	}
	mayIndex := func(c column) bool {
		return strings.EqualFold(c.name, strings.TrimSpace(item.Alias.Name)) && c.expr.Type != expr.String
	}
	if slices.ContainsFunc(k.scope, mayIndex) {
		k.failf(item.Alias.Pos, "Write AS before an alias in brackets, and no space before a subscript")
	}
}

// star returns the columns of an item that is "*" or has COLUMNS in it.
func (k *block) star(item ast.Item) []output {
	s := item.Star
	outputs := k.modified(s, k.starColumns(s.Table))
	outputs, naming := k.choose(s, outputs)
	if len(outputs) == 0 {
		k.failf(item.Pos, "There are no columns for * to stand for")
	}
	for i, o := range outputs {
		if item.Expr == nil {
			outputs[i].table = ""
			continue
		}
		outputs[i] = output{column: column{name: o.name}, source: item.Expr, chosen: &o}
		if item.Alias.Name != "" {
			outputs[i].name = aliasFor(o.name, item.Alias.Name, naming)
		}
	}
	return outputs
}

// starColumns returns the columns of all tables or of one, or else the members of a struct.
func (k *block) starColumns(table ast.Ident) (outputs []output) {
	for _, c := range k.scope {
		if !c.system && c.within(table) {
			c.merged = false
			outputs = append(outputs, output{column: c})
		}
	}
	if outputs != nil || table.Name == "" {
		return outputs
	}
	if whole := k.find(k.scope, ast.Ident{}, table); whole != nil {
		for _, member := range k.members(table.Pos, whole.expr) {
			outputs = append(outputs, output{column: member})
		}
	}
	return outputs
}

// members returns those of a struct, or nil for another value.
func (k *block) members(pos ast.Pos, whole *expr.Expr) (columns []column) {
	declared, _ := whole.Type.Declared().(schema.Struct)
	for _, m := range declared.Members {
		name := &ast.Literal{Pos: pos, Value: row.String(m.Name)}
		columns = append(columns, column{name: m.Name, pos: pos, expr: k.callOn(pos, "array_extract", whole, name)})
	}
	return columns
}

// callOn binds a call whose first argument is bound already.
func (k *block) callOn(pos ast.Pos, name string, first *expr.Expr, rest ...ast.Expr) *expr.Expr {
	over, operand := k.over(pos, first)
	return over.whole(&ast.Call{Pos: pos, Name: name, Args: append(operand, rest...)})
}

// over returns a block in which names stand for bound values, so that syntax can be built on them.
func (b *binder) over(pos ast.Pos, values ...*expr.Expr) (k *block, names []ast.Expr) {
	k = &block{binder: b}
	for i, value := range values {
		name := ast.Ident{Pos: pos, Name: strings.Repeat("x", i+1)}
		k.scope = append(k.scope, column{name: name.Name, expr: value})
		names = append(names, &ast.Column{Pos: pos, Name: name})
	}
	return k, names
}

// modified applies EXCLUDE, REPLACE and RENAME.
func (k *block) modified(s *ast.Star, outputs []output) []output {
	taken := map[int]string{}
	each := func(ref *ast.Column, verb string) (positions []int) {
		for i, o := range outputs {
			if !ref.Name.Matches(o.name) || !o.within(ref.Table) {
				continue
			}
			if taken[i] != "" && ref.Table.Name == "" {
				k.failf(ref.Pos, "Cannot both %s and %s the column %q", taken[i], verb, o.name)
			}
			taken[i] = verb
			positions = append(positions, i)
		}
		isSystem := func(c column) bool { return c.system && ref.Name.Matches(c.name) }
		if positions == nil && !slices.ContainsFunc(k.scope, isSystem) {
			k.failf(ref.Pos, "There is no column %q to %s", ref.Name.Name, verb)
		}
		return positions
	}
	result := slices.Clone(outputs)
	for _, item := range s.Replace {
		for _, i := range each(&ast.Column{Pos: item.Pos, Name: item.Alias}, "replace") {
			result[i] = output{column: column{name: item.Alias.Name}, source: item.Expr}
		}
	}
	for _, item := range s.Rename {
		for _, i := range each(item.Expr.(*ast.Column), "rename") {
			result[i].name = item.Alias.Name
		}
	}
	for _, ref := range s.Exclude {
		for _, i := range each(ref, "exclude") {
			result[i] = output{}
		}
	}
	return slices.DeleteFunc(result, func(o output) bool { return o.expr == nil && o.source == nil })
}

// choose keeps the columns that a pattern or a list names. It also returns the regular expression, if any.
func (k *block) choose(s *ast.Star, outputs []output) ([]output, *regexp.Regexp) {
	if s.Choice == nil {
		return outputs, nil
	}
	if s.Like != "" {
		op, negated := strings.CutPrefix(s.Like, "NOT ")
		return slices.DeleteFunc(outputs, func(o output) bool {
			name := &ast.Literal{Pos: s.Pos, Value: row.String(o.name)}
			like := &ast.Operation{Pos: s.Pos, Op: op, Args: []ast.Expr{name, s.Choice}}
			return k.evaluate(like, "LIKE").Boolean() == negated
		}), nil
	}
	choice := k.evaluate(s.Choice, "COLUMNS")
	if choice.Kind() == row.KindString {
		pattern, err := regexp.Compile(choice.Bytes())
		k.check(s.Choice.Start(), err)
		return slices.DeleteFunc(outputs, func(o output) bool { return !pattern.MatchString(o.name) }), pattern
	}
	names, isList := row.AppendItems(nil, choice)
	if !isList {
		k.failf(s.Pos, "COLUMNS takes *, a regular expression or a list of names")
	}
	listed := func(name row.Value, o output) bool { return strings.EqualFold(name.Bytes(), o.name) }
	for _, name := range names {
		if !slices.ContainsFunc(outputs, func(o output) bool { return listed(name, o) }) {
			k.failf(s.Pos, "There is no column %q for COLUMNS", name.Bytes())
		}
	}
	return slices.DeleteFunc(outputs, func(o output) bool {
		return !slices.ContainsFunc(names, func(name row.Value) bool { return listed(name, o) })
	}), nil
}

// aliasFor fills in the alias of COLUMNS: \0 is the name of the column, and \1 a group of the pattern.
func aliasFor(name, alias string, pattern *regexp.Regexp) string {
	pairs := []string{`\0`, name}
	if pattern != nil {
		groups := pattern.FindStringSubmatch(name)
		for i := 1; i < min(len(groups), 10); i++ {
			pairs = append(pairs, `\`+string(rune('0'+i)), groups[i])
		}
	}
	return strings.NewReplacer(pairs...).Replace(alias)
}
