package sqldiff

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/sqldriver"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

var (
	queries = flag.Int("queries", 400, "how many statements to compare")
	most    = flag.Int("wrong", 5, "after how many differences to stop")
	seed    = flag.Uint64("seed", 1, "the seed of the data and the queries")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func load(t *testing.T, g *Generator) (ours, theirs *sql.DB) {
	c, err := miniyt.Open()
	check(t, err)
	ours = sqldriver.OpenDB(c)
	theirs, err = sql.Open("duckdb", "")
	check(t, err)
	t.Cleanup(func() { check(t, errors.Join(ours.Close(), theirs.Close(), c.Close())) })
	ours.SetMaxOpenConns(1)
	theirs.SetMaxOpenConns(1)
	// DuckDB's row group pruner can give ORDER BY ... LIMIT 1 the wrong row of a table that has changed.
	_, err = theirs.Exec(`SET integer_division = true; SET ieee_floating_point_ops = false; SET threads = 1;
		SET error_on_division_by_zero = false; SET disabled_optimizers = 'row_group_pruner';
		SET default_null_order = 'nulls_first_on_asc_last_on_desc'`)
	check(t, err)
	for i, name := range Tables {
		count := []int{30, 20, 25, 2500}[i]
		var values []any
		for id := range count {
			values = append(append(values, id), g.Row()...)
		}
		key := map[string]string{"dynamic": "PRIMARY KEY"}[name]
		for _, db := range []*sql.DB{ours, theirs} {
			_, err := db.Exec("CREATE TABLE " + name + " (id BIGINT " + key + ", i BIGINT, d DOUBLE, s TEXT, b BOOLEAN, j BIGINT)")
			check(t, err)
			if db == ours && name == "sorted" {
				sortByID(t, c, ypath.Path("//home/sorted"))
			}
			_, err = db.Exec("INSERT INTO "+name+" VALUES (?, ?, ?, ?, ?, ?)"+strings.Repeat(", (?, ?, ?, ?, ?, ?)", count-1), values...)
			check(t, err)
		}
	}
	return ours, theirs
}

func sortByID(t *testing.T, c miniyt.Client, path ypath.Path) {
	var s schema.Schema
	check(t, c.GetNode(t.Context(), path.Attr("schema"), &s, nil))
	check(t, c.AlterTable(t.Context(), path, &yt.AlterTableOptions{Schema: new(s.SortedBy("id").WithUniqueKeys())}))
}

// answer prints the rows of a statement, with integers of every width alike.
func answer(db *sql.DB, query string, ordered bool) (lines []string, err error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(targets...)
		line := ""
		for _, v := range values {
			switch v := v.(type) {
			case string:
				line += fmt.Sprintf("%q ", v)
			case float64:
				line += fmt.Sprintf("double:%v ", v+0) // adding zero drops the sign of one
			default:
				line += fmt.Sprintf("%v ", v)
			}
		}
		lines = append(lines, line)
	}
	if !ordered {
		slices.Sort(lines)
	}
	return lines, errors.Join(err, rows.Err())
}

// comparison runs statements on both engines.
type comparison struct {
	*testing.T
	ours, theirs                   *sql.DB
	ran, wrong, empty, unsupported int
}

func (c *comparison) run(query string, ordered bool) {
	want, refusal := answer(c.theirs, query, ordered)
	duplicate := refusal != nil && strings.Contains(refusal.Error(), "Duplicate key")
	if refusal != nil && !duplicate {
		c.unsupported++
		if testing.Verbose() {
			c.Logf("DuckDB refuses: %.200v", refusal)
		}
		return
	}
	c.ran++
	if len(want) == 0 {
		c.empty++
	}
	got, err := answer(c.ours, query, ordered)
	if duplicate && errors.Is(err, yterrors.CodeUniqueKeyViolation) || !duplicate && err == nil && slices.Equal(got, want) {
		return
	}
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	c.wrong++
	c.Errorf("statement %d of seed %d: %s\n%d rows, want %d; error %v; from row %d\n got: %.300s\nwant: %.300s",
		c.ran, *seed, query, len(got), len(want), err, same, fmt.Sprint(got[same:]), fmt.Sprint(want[same:]))
}

func (c *comparison) control(verb string) {
	for _, db := range []*sql.DB{c.ours, c.theirs} {
		_, err := db.Exec(verb)
		check(c.T, err)
	}
}

// transact makes a few changes, and reads them back before and after the transaction ends.
func (c *comparison) transact(g *Generator) {
	c.control("BEGIN")
	for range 1 + g.IntN(4) {
		change, table := g.Change()
		// DuckDB ends a transaction at a duplicate key.
		if !strings.HasPrefix(change, "INSERT INTO dynamic") || strings.Contains(change, "ON CONFLICT") {
			c.run(change, false)
			c.run("FROM "+table, false)
			c.run(g.Query())
		}
	}
	c.control(pick(g, "COMMIT", "ROLLBACK"))
	c.run("FROM plain UNION ALL FROM dynamic", false)
}

func TestAnswersAreDuckDBs(t *testing.T) {
	g := New(*seed)
	c := &comparison{T: t}
	c.ours, c.theirs = load(t, g)
	for c.ran < *queries && c.wrong < *most {
		switch {
		case g.chance(10):
			change, table := g.Change()
			c.run(change, false)
			c.run("FROM "+table, false)
		case g.chance(2):
			c.transact(g)
		default:
			c.run(g.Query())
		}
	}
	t.Logf("of %d statements, %d have no rows; DuckDB refused %d more", c.ran, c.empty, c.unsupported)
	if c.empty > c.ran*2/5 || c.unsupported > c.ran/10 {
		t.Error("too many to prove much")
	}
}
