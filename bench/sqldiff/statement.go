package sqldiff

import (
	"fmt"
	"strings"
)

// Change returns a statement that writes to one of the small tables, and that table. The values that it
// writes stay as small as those of [Generator.Row].
func (g *Generator) Change() (sql, table string) {
	g.aliases = 0
	table = pick(g, "plain", "dynamic", "dynamic")
	aliased, s := g.table(table)
	s.nesting = 1
	where := " WHERE " + g.expr(s, boolean, 1)
	switch choice := g.IntN(10); {
	case choice < 3:
		return "UPDATE " + aliased + " SET " + g.assignments(s) + where + g.returning(), table
	case choice < 4:
		other, joined := g.table("sorted")
		return fmt.Sprintf("UPDATE %s SET %s FROM %s%s AND %s = %s + 3",
			aliased, g.assignments(s.with(joined)), other, where, s.ids[0], joined.ids[0]), table
	case choice < 5:
		return fmt.Sprintf("DELETE FROM %s%s AND id %% 4 = %d%s", aliased, where, g.IntN(4), g.returning()), table
	}
	return g.insert(table), table
}

func (g *Generator) returning() string { return pick(g, "", " RETURNING *", " RETURNING id, i + 1") }

func (g *Generator) assignments(s scope) string {
	bounded := [kinds]string{"%s %% 10", "round(%s * 4) %% 24 / 4", "left(%s, 3)", "%s"}
	var set []string
	for _, i := range g.Perm(len(Columns))[:1+g.IntN(2)] {
		k := kind(i) % kinds
		set = append(set, Columns[i]+" = "+fmt.Sprintf(bounded[k], g.expr(s, k, 1)))
	}
	return strings.Join(set, ", ")
}

// insert keeps the ids of a table unique, whether or not it has a key.
func (g *Generator) insert(table string) string {
	var rows []string
	for _, id := range g.Perm(30)[:1+g.IntN(3)] {
		rows = append(rows, fmt.Sprintf("(%d, %s, %s, %s, %s)", id, g.literal(integer), g.literal(double), g.literal(text), g.literal(boolean)))
	}
	into, values := " INTO "+table+" (id, i, d, s, b) ", "VALUES "+strings.Join(rows, ", ")
	if table == "plain" {
		return "INSERT" + into + "FROM (" + values + ") v(n) WHERE n NOT IN (SELECT id FROM plain)" + g.returning()
	}
	return fmt.Sprintf(pick(g,
		"INSERT%s", "INSERT OR REPLACE%s", "INSERT OR IGNORE%s", "INSERT%s ON CONFLICT DO NOTHING RETURNING id",
		"INSERT%s ON CONFLICT (id) DO UPDATE SET j = (dynamic.i + excluded.i) %% 10, s = excluded.s",
		"INSERT%s ON CONFLICT (id) DO UPDATE SET i = excluded.i WHERE dynamic.b",
	), into+values)
}
