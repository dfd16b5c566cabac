package sqldiff

import "fmt"

// columnsOf returns the scope of a source whose columns c0 to c3 have one kind each.
func columnsOf(alias string) (s scope) {
	for k := range s.operands {
		s.operands[k] = []string{fmt.Sprintf("%s.c%d", alias, k)}
		s.ids = append(s.ids, s.operands[k][0]) // rows that agree on all of them are interchangeable
	}
	return s
}

// generated returns a source that is a series, a recursion, a list or a pivot.
func (g *Generator) generated() (string, scope) {
	from, to := g.IntN(5)-2, g.IntN(12)
	table := pick(g, Tables[:3]...)
	numbers := pick(g,
		fmt.Sprintf("range(%d, %d)", from, to),
		fmt.Sprintf("generate_series(%d, %d, -2)", to, from),
		fmt.Sprintf("(SELECT unnest([i, j, %d]) FROM %s WHERE id < 5)", from, table),
		fmt.Sprintf("(WITH RECURSIVE r(n) AS (SELECT %d::BIGINT UNION ALL SELECT n + 2 FROM r WHERE n < %d) FROM r)", from, to),
		fmt.Sprintf("(WITH RECURSIVE r(n) AS (SELECT %d::BIGINT UNION SELECT j FROM r JOIN %s ON i = n) FROM r)", to, table),
		fmt.Sprintf("(SELECT v FROM (UNPIVOT (SELECT id, i, j FROM %s WHERE id < 9) ON i, j INTO NAME k VALUE v))", table),
		fmt.Sprintf("(SELECT x - y FROM (SELECT s, b, i FROM %s) PIVOT (max(i) FOR b IN (true AS x, false AS y)))", table),
	)
	alias := g.alias()
	return fmt.Sprintf("(SELECT n c0, n / 2e0 c1, 'a' || n c2, n > 2 c3 FROM %s g(n)) %s", numbers, alias), columnsOf(alias)
}

// specialJoin adds a semi, anti, ASOF or lateral join to a source.
func (g *Generator) specialJoin(from string, s scope) (string, scope) {
	right, joined := g.table(pick(g, Tables[:3]...))
	on := g.equality(s, joined)
	switch g.IntN(3) {
	case 0:
		if g.chance(40) {
			on += " AND " + g.expr(s.with(joined), boolean, 1)
		}
		return fmt.Sprintf("%s %s JOIN %s ON %s", from, pick(g, "SEMI", "ANTI"), right, on), s
	case 1:
		k := g.kind()
		on = pick(g, "", pick(g, s.operands[k]...)+" = "+pick(g, joined.operands[k]...)+" AND ")
		on += pick(g, s.operands[integer]...) + pick(g, " >= ", " > ", " <= ", " < ") + joined.ids[0]
		return fmt.Sprintf("%s ASOF %s JOIN %s ON %s", from, pick(g, "", "LEFT"), right, on), s.with(joined)
	}
	alias, both := g.alias(), joined.with(s)
	inner := fmt.Sprintf("SELECT %s c0, %s c1, %s c2, %s c3 FROM %s WHERE %s ORDER BY %s LIMIT 2",
		g.expr(both, integer, 1), g.expr(both, double, 0), g.expr(both, text, 0), g.expr(both, boolean, 0), right, on, joined.ids[0])
	return fmt.Sprintf("%s %s JOIN LATERAL (%s) %s ON true", from, pick(g, "", "LEFT"), inner, alias), s.with(columnsOf(alias))
}
