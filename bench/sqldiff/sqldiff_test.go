package sqldiff

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/sqldriver"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

var (
	queries = flag.Int("queries", 400, "how many queries to compare")
	seed    = flag.Uint64("seed", 1, "the seed of the data and the queries")
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func create(t *testing.T, c miniyt.Client, path string) {
	s := schema.Schema{Columns: []schema.Column{{Name: "id", Type: schema.TypeInt64}}}
	for i, typ := range []schema.Type{schema.TypeInt64, schema.TypeFloat64, schema.TypeString, schema.TypeBoolean, schema.TypeInt32} {
		s = s.Append(schema.Column{Name: Columns[i], Type: typ})
	}
	if path != "//tmp/plain" {
		s = s.SortedBy("id").WithUniqueKeys()
	}
	dynamic := path == "//tmp/dynamic"
	_, err := c.CreateNode(t.Context(), ypath.Path(path), yt.NodeTable,
		&yt.CreateNodeOptions{Attributes: map[string]any{"schema": s, "dynamic": dynamic}})
	if check(t, err); dynamic {
		check(t, c.MountTable(t.Context(), ypath.Path(path), nil))
	}
}

func load(t *testing.T, g *Generator) (ours, theirs *sql.DB) {
	c, err := miniyt.Open()
	check(t, err)
	theirs, err = sql.Open("sqlite3", ":memory:?_cslike=1")
	check(t, err)
	theirs.SetMaxOpenConns(1)
	ours = sqldriver.OpenDB(c)
	t.Cleanup(func() { check(t, errors.Join(ours.Close(), theirs.Close(), c.Close())) })

	for i, path := range Tables {
		create(t, c, path)
		_, err := theirs.Exec("CREATE TABLE [" + path + "] (id INTEGER, i INTEGER, d DOUBLE, s TEXT, b INTEGER, j INTEGER)")
		check(t, err)
		count := []int{30, 20, 25, 2500}[i]
		var values []any
		for id := range count {
			values = append(append(values, id), g.Row()...)
		}
		insert := "INSERT INTO [" + path + "] VALUES (?, ?, ?, ?, ?, ?)" + strings.Repeat(", (?, ?, ?, ?, ?, ?)", count-1)
		for _, db := range []*sql.DB{ours, theirs} {
			_, err := db.Exec(insert, values...)
			check(t, err)
		}
	}
	return ours, theirs
}

// answer prints the rows of a query, with true as 1, as SQLite has it.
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
		for i, v := range values {
			switch v := v.(type) {
			case bool:
				values[i] = map[bool]int64{true: 1}[v]
			case float64:
				values[i] = fmt.Sprint("double ", v+0) // adding zero drops the sign of one
			}
		}
		lines = append(lines, fmt.Sprintf("%#v", values))
	}
	if !ordered {
		slices.Sort(lines)
	}
	return lines, errors.Join(err, rows.Err())
}

func TestAnswersAreSQLites(t *testing.T) {
	g := New(*seed)
	ours, theirs := load(t, g)
	wrong, empty := 0, 0
	for n := 0; n < *queries && wrong < 5; n++ {
		query, ordered := g.Query()
		want, err := answer(theirs, query, ordered)
		if err != nil {
			t.Fatalf("SQLite refuses %s: %v", query, err)
		}
		if len(want) == 0 {
			empty++
		}
		if got, err := answer(ours, query, ordered); err != nil || !slices.Equal(got, want) {
			same := 0
			for same < min(len(got), len(want)) && got[same] == want[same] {
				same++
			}
			wrong++
			t.Errorf("query %d of seed %d: %s\n%d rows, want %d; error %+v; from row %d\n got: %.300s\nwant: %.300s",
				n, *seed, query, len(got), len(want), err, same, fmt.Sprint(got[same:]), fmt.Sprint(want[same:]))
		}
	}
	if t.Logf("%d of %d queries have no rows", empty, *queries); empty > *queries*2/5 {
		t.Error("too many to prove much")
	}
}
