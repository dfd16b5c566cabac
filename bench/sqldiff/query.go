package sqldiff

import (
	"fmt"
	"strconv"
	"strings"
)

// Query returns a query, and whether the order of its rows is defined.
func (g *Generator) Query() (sql string, ordered bool) {
	g.aliases = 0
	result := make([]kind, 1+g.IntN(3))
	positions := make([]string, len(result))
	for i := range result {
		result[i], positions[i] = g.kind(), strconv.Itoa(i+1)+pick(g, "", " DESC", " NULLS LAST", " DESC NULLS FIRST")
	}
	sql = g.selection(result, 1)
	switch g.IntN(8) {
	case 0:
		sql += pick(g, " UNION ALL ", " UNION ", " INTERSECT ", " EXCEPT ", " INTERSECT ALL ", " EXCEPT ALL ") + g.selection(result, 0)
	case 1:
		sql = fmt.Sprintf("WITH w AS (%s) SELECT * FROM w UNION ALL SELECT * FROM w WHERE c0 IS NOT NULL", sql)
	}
	ordered = g.chance(50)
	if ordered {
		sql += " ORDER BY " + pick(g, "ALL", strings.Join(positions, ", ")) + pick(g, "", " LIMIT 5", " LIMIT 7 OFFSET 3")
	}
	return sql, ordered
}

func (g *Generator) alias() string {
	g.aliases++
	return "t" + strconv.Itoa(g.aliases)
}

func (g *Generator) table(name string) (string, scope) {
	alias := g.alias()
	s := scope{ids: []string{alias + ".id"}}
	s.operands[integer] = []string{alias + ".id"}
	for i, name := range Columns {
		k := kind(i) % kinds
		s.operands[k] = append(s.operands[k], alias+"."+name)
	}
	return name + " " + alias, s
}

// source returns a small table, or a subquery with a column of each kind.
func (g *Generator) source(nesting int) (string, scope) {
	if g.chance(8) {
		return g.generated()
	}
	if nesting == 0 || g.chance(80) {
		return g.table(pick(g, Tables[:3]...))
	}
	inner, alias := g.selection([]kind{integer, double, text, boolean}, nesting-1), g.alias()
	return fmt.Sprintf("(%s ORDER BY 1, 2, 3, 4 LIMIT 40) %s", inner, alias), columnsOf(alias)
}

func (g *Generator) from(nesting int) (string, scope) {
	if g.chance(15) {
		return g.table(Tables[3])
	}
	from, s := g.source(nesting)
	for range pick(g, 0, 0, 1, 1, 2) {
		if g.chance(25) {
			from, s = g.specialJoin(from, s)
			continue
		}
		right, joined := g.source(nesting)
		on := g.equality(s, joined)
		s = s.with(joined)
		if g.chance(40) {
			on += pick(g, " AND ", " AND ", " OR ") + g.expr(s, boolean, 1)
		}
		from += fmt.Sprintf(" %s JOIN %s ON %s", pick(g, "INNER", "INNER", "LEFT", "RIGHT", "FULL"), right, on)
	}
	return from, s
}

func (g *Generator) selection(result []kind, nesting int) string {
	from, s := g.from(nesting)
	s.nesting = nesting
	tail := ""
	if g.chance(60) {
		// Random conditions are seldom true, so most get a second chance.
		tail = " WHERE " + g.expr(s, boolean, 2) + pick(g, "", " IS NOT FALSE", " OR "+g.expr(s, boolean, 1))
	}
	switch g.IntN(5) {
	case 0, 1:
		var grouping string
		s, grouping = g.group(s)
		tail += grouping
	case 2:
		s = g.windows(s)
	}
	items := make([]string, len(result))
	for i, k := range result {
		items[i] = fmt.Sprintf("%s AS c%d", g.expr(s, k, g.IntN(3)), i)
	}
	if len(s.ids) == 0 { // so that a query with no GROUP BY surely aggregates
		items[0] = fmt.Sprintf("CASE WHEN count(*) >= 0 THEN %s END AS c0", g.expr(s, result[0], 1))
	}
	return "SELECT " + pick(g, "", "", "", "DISTINCT ") + strings.Join(items, ", ") + " FROM " + from + tail
}

// aggregate returns an aggregate of kind k. Its argument has a column, since an aggregate
// belongs to the query whose columns it uses.
func (g *Generator) aggregate(s scope, k kind, distinct string) string {
	s.nesting = 0
	function, argument := pick(g, "min", "max"), k
	switch {
	case k == integer && g.chance(10):
		function = pick(g, "bit_or", "bit_and")
	case k == double && g.chance(15):
		function = "median"
	case k == integer && g.chance(40):
		function, argument = "count", g.kind()
	case k <= double && g.chance(60):
		function = "sum"
	}
	call := fmt.Sprintf("%s(%s%s)", function, distinct, g.expr(s, argument, 1))
	if g.chance(15) {
		call += " FILTER (WHERE " + g.expr(s, boolean, 1) + ")"
	}
	return call
}

// group returns the scope after a grouping, and its clauses.
func (g *Generator) group(s scope) (grouped scope, clauses string) {
	for range g.IntN(3) {
		k := g.kind()
		key := pick(g, s.operands[k]...)
		if k == integer && g.chance(30) {
			key = "(" + key + " % 3)"
		}
		grouped.operands[k], grouped.ids = append(grouped.operands[k], key), append(grouped.ids, key)
	}
	for k := range kinds {
		grouped.operands[k] = append(grouped.operands[k], g.aggregate(s, k, pick(g, "", "", "DISTINCT ")))
	}
	grouped.operands[integer] = append(grouped.operands[integer], "count(*)")
	value := pick(g, s.operands[g.kind()]...)
	call := pick(g, "max(%s, 2)", "list(%[1]s ORDER BY %[1]s DESC)[1:3]", "quantile_disc(%s, 0.25)")
	grouped.operands[text] = append(grouped.operands[text], printed(fmt.Sprintf(call, value)))
	grouped.operands[boolean] = append(grouped.operands[boolean], "(avg("+pick(g, s.operands[integer]...)+") > 2.5)")
	if grouped.ids != nil {
		keys := strings.Join(grouped.ids, ", ")
		clauses = " GROUP BY " + fmt.Sprintf(pick(g, "%s", "%s", "ROLLUP (%s)", "CUBE (%s)", "GROUPING SETS ((%s), ())"), keys)
		grouped.operands[integer] = append(grouped.operands[integer], "grouping("+keys+")")
	}
	if g.chance(30) {
		clauses += " HAVING " + g.expr(grouped, boolean, 1)
	}
	return grouped, clauses
}

// windows returns a scope of window functions and a few columns. Those that depend on the order
// of ties get one with none.
func (g *Generator) windows(s scope) scope {
	column := func() string { return pick(g, s.operands[g.kind()]...) }
	loose := pick(g, "", "PARTITION BY "+column()) + " ORDER BY " + column() + pick(g, "", " DESC")
	strict := loose + ", " + strings.Join(s.ids, ", ")
	frame := pick(g, "", " ROWS 2 PRECEDING", " ROWS BETWEEN 1 PRECEDING AND 3 FOLLOWING",
		" ROWS BETWEEN 2 FOLLOWING AND 4 FOLLOWING", " ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
		" ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW")
	groups := loose + " GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING" + pick(g, "", " EXCLUDE GROUP", " EXCLUDE TIES")
	ranged := "ORDER BY " + pick(g, s.operands[integer]...) + pick(g, "", " DESC") + " RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING"

	windowed := scope{ids: s.ids}
	for k := range kinds {
		value := pick(g, s.operands[k]...)
		windowed.operands[k] = []string{
			value,
			fmt.Sprintf("%s OVER (%s)", g.aggregate(s, k, ""), pick(g, "", loose, strict+frame, ranged, groups)),
			fmt.Sprintf(pick(g, "lag(%s)", "lead(%s, 2)", "lag(%s, 3, "+g.literal(k)+")")+" OVER (%s)", value, strict),
			fmt.Sprintf(pick(g, "first_value(%s)", "last_value(%s)", "nth_value(%s, 2)")+" OVER (%s)", value, strict+frame),
		}
	}
	windowed.operands[integer] = append(windowed.operands[integer],
		pick(g, "rank()", "dense_rank()")+" OVER ("+loose+")", pick(g, "row_number()", "ntile(4)")+" OVER ("+strict+")")
	return windowed
}
