// Package sqldiff generates statements that mean the same to miniyt and to DuckDB, so that a test can
// compare their answers.
package sqldiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is the type of an expression. Doubles stay multiples of a small power of two, so that sums are exact.
type kind int

const (
	integer kind = iota
	double
	text
	boolean
	kinds
)

// Columns are the columns of every table after the unique, never null "id": one for each kind, and
// a second integer.
var Columns = []string{"i", "d", "s", "b", "j"}

// Tables are the tables that queries use. The last is large, and is never joined.
var Tables = []string{"plain", "sorted", "dynamic", "large"}

// Generator makes rows and queries from a seed.
type Generator struct {
	*rand.Rand
	aliases int
}

// New returns a generator.
func New(seed uint64) *Generator { return &Generator{Rand: rand.New(rand.NewPCG(seed, 0))} }

func pick[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *Generator) chance(percent int) bool { return g.IntN(100) < percent }

// Row returns values for [Columns], a fifth of them null.
func (g *Generator) Row() []any {
	values := []any{g.value(integer), g.value(double), g.value(text), g.value(boolean), g.value(integer)}
	for i := range values {
		if g.chance(20) {
			values[i] = nil
		}
	}
	return values
}

func (g *Generator) value(k kind) any {
	switch k {
	case integer:
		return int64(g.IntN(12) - 3)
	case double:
		return float64(g.IntN(24)-6) / 4
	case text:
		return pick(g, "", "a", "ab", "Ab", "abc", "b", " b ", "ba", "a_c", "zz")
	}
	return g.chance(50)
}

func (g *Generator) literal(k kind) string {
	switch v := g.value(k).(type) {
	case float64:
		return fmt.Sprintf("(%.2fe0)", v)
	case string:
		return "'" + v + "'"
	case int64:
		return fmt.Sprintf("(%d::BIGINT)", v)
	default:
		return fmt.Sprintf("(%v)", v)
	}
}

// scope is the operands that an expression may use, by kind.
type scope struct {
	operands [kinds][]string
	ids      []string // together they tell the rows apart
	nesting  int      // how many more levels of subquery there may be
}

func (s scope) with(other scope) scope {
	for k := range s.operands {
		s.operands[k] = slices.Concat(s.operands[k], other.operands[k])
	}
	s.ids = slices.Concat(s.ids, other.ids)
	return s
}

// forms are the ways to make each kind. $I, $D, $S and $B stand for an operand of a kind, $T for one
// of any kind, the same throughout, $K for one of the kind being made, and $c for a literal of kind T.
var forms = [kinds][]string{
	integer: {
		"$I + $I", "$I - $I", "$I * $I", "$I / $I", "$I % $I", "- $I", "abs($I)", "$I & $I", "length($S)", "instr($S, $S)",
		"CAST($B AS BIGINT)", "sign($I)::BIGINT", "strlen($S)", "len(string_split($S, 'b'))", "list_position([$I, $I], $I)::BIGINT",
		"list_sum([$I, $I])::BIGINT", "greatest($I, $I)", "levenshtein($S, $S)", "(to_json({'n': $I}) ->> 'n')::BIGINT",
		"day(DATE '2024-01-31' + INTERVAL ($I % 9) MONTH)", "hour(TIME '23:00' + INTERVAL ($I % 9) HOUR)",
		"list_reduce([$I, $I], lambda x, y: x - y)",
	},
	double: {"$D + $D", "$D - $I", "$I * $D", "$D / 2", "$I / 4.0", "abs($D)", "round($D)", "CAST($I AS DOUBLE)"},
	text: {
		"$S || $S", "$S || $I", "upper($S)", "lower($S)", "substr($S, 2)", "substr($S, 0, 3)", "trim($S)", "rtrim($S, 'bc')",
		"replace($S, 'a', 'xy')", "CAST($I AS TEXT)", "concat($S, $I)", "md5($S)", "printf('%03d|%s', $I, $S)", "$S[2:3]",
		"string_split($S, 'a')[2]", printed("list_value($T, $T)"), "{'a': $I, 'b': $S}::TEXT", "to_json([$S, $S])::TEXT",
		"list_transform([$I, $I], lambda x: x + 1)::TEXT", "list_filter([$S, $S], lambda x: x > 'a')::TEXT",
		printed("list_sort([$T, $T, $T])"), "regexp_replace($S, '[ab]', '_', 'g')", "lpad($S, 3, '*')",
		"strftime(strptime('2024-02-' || ($I % 9 + 10), '%Y-%m-%d'), '%a %j')",
	},
	boolean: {
		"$T = $T", "$T <> $T", "$T < $T", "$T >= $T", "$T = $c", "$T > $c", "$c >= $T", "$I <= $D", "$B AND $B", "$B OR $B",
		"$B AND $B OR $B", "NOT $B", "$T IS NULL", "$T IS NOT NULL", "$T IS DISTINCT FROM $T", "$B IS NOT TRUE",
		"$T BETWEEN $c AND $c", "$T NOT BETWEEN $T AND $T", "$T IN ($c, $c, $c)", "$T NOT IN ($c, NULL)", "$T IN ($T, $c)",
		"(ifnull($I, 0), ifnull($S, '')) < (1, 'b')", "(ifnull($I, 0), ifnull($T, $c)) = (0, $c)",
		"$S LIKE 'a%'", "$S NOT LIKE '%_b%'", "$S LIKE 'a!_%' ESCAPE '!'",
		"$S ILIKE 'a_%'", "$S SIMILAR TO 'a.*'", "list_contains([$T, $T], $T)", "[$I, $I] && [$I, $I]",
	},
}

// printed returns a value as text, without the sign of a zero: the two zeros are equal, so an
// engine may keep either.
func printed(value string) string { return "replace(" + value + "::TEXT, '-0.0', '0.0')" }

var commonForms = []string{
	"coalesce($K, $K)", "nullif($K, $K)", "CASE WHEN $B THEN $K END", "CASE WHEN $B THEN $K WHEN $B THEN NULL ELSE $K END",
	"CASE $T WHEN $c THEN $K ELSE $K END", "if($B, $K, $K)", "([$K, $K])[($I % 3)::BIGINT]", "({'k': $K, 't': $T}).k",
	"(MAP {1: $K, 2: $K})[$I % 3]",
}

func (g *Generator) kind() kind { return kind(g.IntN(int(kinds))) }

func (g *Generator) expr(s scope, k kind, depth int) string {
	switch {
	case depth > 0 && s.nesting > 0 && g.chance(12):
		return g.subquery(s, k)
	case depth > 0 && g.chance(15):
		return g.fill(pick(g, commonForms...), s, k, depth-1)
	case depth > 0 && (k == boolean || g.chance(60)):
		return g.fill(pick(g, forms[k]...), s, k, depth-1)
	case len(s.operands[k]) > 0 && g.chance(85):
		return pick(g, s.operands[k]...)
	}
	return g.literal(k)
}

func (g *Generator) fill(form string, s scope, own kind, depth int) string {
	parts, shared := strings.Split(form, "$"), g.kind()
	operands := map[byte]kind{'I': integer, 'D': double, 'S': text, 'B': boolean, 'T': shared, 'K': own}
	for i := 1; i < len(parts); i++ {
		if k, ok := operands[parts[i][0]]; ok {
			parts[i] = g.expr(s, k, depth) + parts[i][1:]
		} else {
			parts[i] = g.literal(shared) + parts[i][1:]
		}
	}
	return "(" + strings.Join(parts, "") + ")"
}

// subquery returns an expression of kind k that has a query in it, correlated or not.
func (g *Generator) subquery(outer scope, k kind) string {
	from, inner := g.table(pick(g, Tables[:3]...))
	outer.nesting = 0
	where := g.expr(inner, boolean, 1)
	if g.chance(50) {
		where += " AND " + g.equality(inner, outer)
	} else if g.chance(40) {
		where += " AND " + g.expr(inner, integer, 0) + " < " + g.expr(outer, integer, 1)
	}
	switch tested := g.kind(); {
	case k == integer && g.chance(50):
		return fmt.Sprintf("(SELECT count(*) FROM %s WHERE %s)", from, where)
	case k != boolean && g.chance(30):
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s ORDER BY %s DESC LIMIT 1)",
			g.expr(inner.with(outer), k, 1), from, where, inner.ids[0])
	case k != boolean:
		return fmt.Sprintf("(SELECT max(%s) FROM %s WHERE %s)", pick(g, inner.operands[k]...), from, where)
	case g.chance(40):
		return fmt.Sprintf("(%sEXISTS (SELECT 1 FROM %s WHERE %s AND %s))",
			pick(g, "", "NOT "), from, where, g.expr(inner.with(outer), boolean, 1))
	default:
		return fmt.Sprintf("(%s %sIN (SELECT %s FROM %s WHERE %s))",
			g.expr(outer, tested, 1), pick(g, "", "NOT "), g.expr(inner, tested, 1), from, where)
	}
}

func (g *Generator) equality(left, right scope) string {
	k := pick(g, integer, integer, text, double)
	return g.expr(left, k, 0) + " = " + g.expr(right, k, 0)
}
