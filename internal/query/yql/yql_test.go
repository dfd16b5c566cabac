package yql_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/query/yql/yqlfn"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func parsed[T any](t testing.TB, text string) (v T) {
	t.Helper()
	suite.Check(t, yson.Unmarshal([]byte(text), &v))
	return v
}

// withTables returns an instance that has the tables of the scripts.
func withTables(t testing.TB) miniyt.Client {
	t.Helper()
	c, err := miniyt.Open()
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, c.Close()) })
	table := func(name, attributes, rows string) {
		path := ypath.Path("//tmp").Child(name)
		_, err := c.CreateNode(t.Context(), path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: parsed[map[string]any](t, attributes)})
		suite.Check(t, err)
		w, err := c.WriteTable(t.Context(), path, nil)
		suite.Check(t, err)
		for _, r := range parsed[[]yson.RawValue](t, rows) {
			suite.Check(t, w.Write(r))
		}
		suite.Check(t, w.Commit())
	}
	table("people", `{schema=[{name=id; type_v3=int64; sort_order=ascending}; {name=name; type_v3=string}; {name=age; type=int32};
		{name=city; type=string}; {name=tags; type_v3={type_name=list; item=string}}]}`,
		`[{id=1; name=ann; age=30; city=oslo; tags=[a;b]}; {id=2; name=bob; age=25; city=rome; tags=[a]};
		{id=3; name=cy; city=oslo; tags=[]}; {id=4; name=di; age=40; tags=[]}]`)
	table("cities", `{schema=[{name=city; type=utf8}; {name=size; type=uint64}]}`, `[{city=oslo; size=7u}; {city=bern; size=2u}; {size=1u}]`)
	table("loose", `{}`, `[{a=1; b=x}; {a=2; c=[1]; d=y}; {a=3; b=5}]`)
	_, err = c.Exec(t.Context(), "CREATE TABLE [//tmp/live] (k INT PRIMARY KEY, v TEXT); INSERT INTO [//tmp/live] VALUES (1, 'one'), (2, 'two')")
	suite.Check(t, err)
	return c
}

// run returns the rows of each result of a script.
func run(ctx context.Context, c yt.Client, text string, options *yt.StartQueryOptions) (results [][]map[string]any, err error) {
	id, err := c.StartQuery(ctx, yt.QueryEngineYQL, `PRAGMA TablePathPrefix = "//tmp"; `+text, options)
	if err != nil {
		return nil, err
	}
	q, err := c.GetQuery(ctx, id, nil)
	for err == nil && !q.State.IsFinished() {
		time.Sleep(time.Millisecond)
		q, err = c.GetQuery(ctx, id, nil)
	}
	if err != nil {
		return nil, err
	}
	if q.Err != nil {
		return nil, q.Err
	}
	for i := range *q.ResultCount {
		r, err := c.ReadQueryResult(ctx, id, i, nil)
		if err != nil {
			return nil, err
		}
		rows := []map[string]any{}
		for r.Next() {
			var one map[string]any
			if err := r.Scan(&one); err != nil {
				return nil, err
			}
			rows = append(rows, one)
		}
		if r.Err() != nil {
			return nil, r.Err()
		}
		results = append(results, rows)
	}
	return results, nil
}

// casesOf returns the text and the outcome of each case of a file.
func casesOf(t testing.TB, name string) (cases [][2]string) {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	suite.Check(t, err)
	for line := range strings.Lines(strings.ReplaceAll(string(content), "\n\t", " ")) {
		if at := strings.LastIndex(line, " -> "); at > 0 && line[0] != '#' {
			cases = append(cases, [2]string{line[:at], strings.TrimSpace(line[at+len(" -> "):])})
		}
	}
	return cases
}

// wantOutcome compares with "error PART", or else with a list of results.
func wantOutcome(t *testing.T, c yt.Client, text, want string) {
	t.Helper()
	got, err := run(t.Context(), c, text, nil)
	part, fails := strings.CutPrefix(want, "error ")
	switch {
	case fails && !strings.Contains(fmt.Sprintf("%+v", err), part):
		t.Errorf("%s\ngives %v, %v\nwant an error with %q", text, got, err, part)
	case fails:
	case err != nil:
		t.Errorf("%s\nfails: %.1000v", text, err)
	case !reflect.DeepEqual(got, parsed[[][]map[string]any](t, "["+want+"]")):
		spelt, _ := yson.MarshalFormat(got, yson.FormatText)
		t.Errorf("%s\ngives %s\nwant  [%s]", text, spelt, want)
	}
}

func TestValues(t *testing.T) {
	c := withTables(t)
	for _, test := range casesOf(t, "values.txt") {
		want := test[1]
		if at := strings.LastIndexByte(want, ' '); !strings.HasPrefix(want, "error ") {
			want = fmt.Sprintf("[{v=%s;t=%q}]", want[:at], want[at+1:])
		}
		wantOutcome(t, c, "$v = "+test[0]+"; SELECT $v AS v, FormatType(TypeOf($v)) AS t", want)
	}
}

func TestScripts(t *testing.T) {
	parent := withTables(t)
	for _, test := range casesOf(t, "scripts.txt") {
		c, err := parent.Fork()
		suite.Check(t, err)
		wantOutcome(t, c, test[0], strings.ReplaceAll(test[1], "] [", "];["))
		suite.Check(t, c.Close())
	}
}

func TestNewTableHasTheTypesAndTheOrderOfItsQuery(t *testing.T) {
	c := withTables(t)
	_, err := run(t.Context(), c, `INSERT INTO t WITH (TRUNCATE, EXPIRATION = "15m") SELECT id + 1 AS n, name, age FROM people ORDER BY name, id DESC`, nil)
	suite.Check(t, err)
	var got struct {
		Schema  schema.Schema `yson:"schema"`
		Timeout int64         `yson:"expiration_timeout"`
	}
	suite.Check(t, c.GetNode(t.Context(), ypath.Path("//tmp/t/@"), &got, nil))
	want := parsed[schema.Schema](t, `[{name=name; type_v3=string; sort_order=ascending}; {name=age; type=int32}; {name=n; type_v3=int64}]`)
	if !got.Schema.Equal(want) || got.Timeout != 900_000 {
		t.Errorf("attributes = %+v, want the schema %+v and 15 minutes", got, want)
	}
}

func TestFailedOrValidatedScriptWritesNothing(t *testing.T) {
	c := withTables(t)
	const writes = "INSERT INTO t SELECT 1 AS a; INSERT INTO cities WITH TRUNCATE SELECT 1; DROP TABLE people; COMMIT; SELECT a FROM t;"
	wantOutcome(t, c, writes+"SELECT Unwrap(NULL + 1)", "error unwrap")
	results, err := run(t.Context(), c, writes, &yt.StartQueryOptions{Settings: map[string]any{"execution_mode": "validate"}})
	if err != nil || results != nil {
		t.Errorf("validation gives %v, %v", results, err)
	}
	wantOutcome(t, c, "SELECT COUNT(*) AS n FROM CONCAT(people, cities)", "[{n=7u}]")
	wantOutcome(t, c, "SELECT * FROM t", "error Cannot read table")
	var open []string
	suite.Check(t, c.ListNode(t.Context(), ypath.Path("//sys/transactions"), &open, nil))
	if len(open) > 0 {
		t.Errorf("transactions are left: %v", open)
	}
}

func TestTemporaryTablesGoWithTheScript(t *testing.T) {
	c := withTables(t)
	wantOutcome(t, c, "INSERT INTO @t SELECT 1 AS a; COMMIT; INSERT INTO kept SELECT * FROM @t; COMMIT; SELECT * FROM kept", "[{a=1}]")
	var names []string
	suite.Check(t, c.ListNode(t.Context(), ypath.Path("//tmp"), &names, nil))
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "yql") }) {
		t.Errorf("//tmp has %v", names)
	}
}

func TestLimits(t *testing.T) {
	c := withTables(t)
	nested := func(open, inner, end string, n int) string {
		return strings.Repeat(open, n) + inner + strings.Repeat(end, n)
	}
	for text, want := range map[string]string{
		"SELECT " + nested("(", "1", ")", 300):                                            "levels of nesting",
		"SELECT " + nested("- ", "1", "", 300):                                            "levels of nesting",
		"SELECT 1" + strings.Repeat(" + 1", 1000):                                         "levels of nesting",
		"SELECT 1" + strings.Repeat(" ", 1<<20):                                           "too long",
		"$a = 1;" + strings.Repeat("$a = $a + $a;", 60) + "SELECT $a":                     "terms",
		"$f = ($x) -> ($x + $x); SELECT " + nested("$f(", "id", ")", 60) + " FROM people": "too complex",
		"SELECT " + nested("ABS(", "id", ")", 60) + " FROM people":                        "too complex",
		"DEFINE ACTION $a() AS END DEFINE;" + strings.Repeat("DEFINE ACTION $a() AS DO $a(); DO $a(); END DEFINE;", 60) + "DO $a()": "expand to over",
		"DEFINE ACTION $a($b) AS DO $b($b); END DEFINE; DO $a($a)":                                                                  "levels of nesting",
		"$f = ($g) -> ($g($g)); SELECT $f($f)":                                                                                      "levels of nesting",
		"$t = SELECT 1 AS a;" + strings.Repeat("$t = SELECT (a, a) AS a FROM $t;", 60) + "SELECT * FROM $t":                         "type is too complex",
		"$t = SELECT 1;" + strings.Repeat("$t = SELECT * FROM $t UNION ALL SELECT * FROM $t;", 60) + "SELECT * FROM $t":             "tables and subqueries",
		"SELECT 1 FROM people GROUP BY CUBE(id" + strings.Repeat(", id", 60) + ")":                                                  "grouping sets",
		"SELECT ListLength(ListFromRange(0l, 1000000000000))":                                                                       "too long",
		"SELECT ListLength(ListReplicate(1, 1000000000000))":                                                                        "too long",
		strings.Repeat("DO BEGIN ", 300):                                                                                            "levels of nesting",
		"EVALUATE FOR $i IN ListFromRange(0, 2000000) DO EMPTY_ACTION()":                                                            "terms",
		`SELECT String::LeftPad("", 2000000000)`:                                                                                    "too long",
	} {
		wantOutcome(t, c, text, "error "+want)
	}
}

func TestDocsNameEveryFunction(t *testing.T) {
	page, err := os.ReadFile("../../../docs/yql.md")
	suite.Check(t, err)
	for _, name := range yqlfn.Names() {
		module, function, inModule := strings.Cut(name, "::")
		text := string(page)
		if inModule {
			_, text, _ = strings.Cut(text, "| `"+module+"::` |")
			text, _, _ = strings.Cut(text, "\n")
			name = function
		}
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("docs/yql.md lacks %s of %s", name, module)
		}
	}
}

// FuzzScript wants an answer or a refusal for any text, and never a panic.
func FuzzScript(f *testing.F) {
	for _, test := range casesOf(f, "values.txt") {
		f.Add("SELECT " + test[0])
	}
	for _, test := range casesOf(f, "scripts.txt") {
		f.Add(test[0])
	}
	parent := withTables(f)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parent.Fork()
		suite.Check(t, err)
		defer c.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if _, err := run(ctx, c, text, nil); strings.Contains(fmt.Sprintf("%+v", err), "Internal error") && !strings.Contains(text, "Internal") {
			t.Fatalf("%+v", err)
		}
	})
}

// Both languages have the same engine, so on many rows, in many batches, they must agree where their rules do.
func TestAgreesWithSQLOnALargeTable(t *testing.T) {
	c := withTables(t)
	_, err := c.Exec(t.Context(), `CREATE TABLE [//tmp/big] AS
		SELECT i AS id, nullif(i * 7919 % 101, 0) AS k, 's' || (i % 13) AS s, [i % 3, i % 5] AS l FROM range(30000) AS r(i)`)
	suite.Check(t, err)
	for _, text := range []string{
		"SELECT id, s FROM `//tmp/big` WHERE k IN (3, 5) AND id % 2 = 0",
		"SELECT k, SUM(id) AS n, MIN(s) AS s FROM `//tmp/big` GROUP BY k ORDER BY k",
		"SELECT l, MAX(id) AS n FROM `//tmp/big` GROUP BY l ORDER BY n",
		"SELECT a.s AS s, SUM(b.k) AS n FROM `//tmp/big` AS a LEFT JOIN `//tmp/big` AS b ON a.k = b.id GROUP BY a.s ORDER BY s",
		"SELECT id FROM `//tmp/big` WHERE id IN (SELECT k * 250 FROM `//tmp/big`) ORDER BY id DESC",
		"SELECT id, SUM(k) OVER (PARTITION BY s ORDER BY id) AS n FROM `//tmp/big` ORDER BY id DESC LIMIT 50",
	} {
		var want []map[string]any
		for r, err := range miniyt.Query[map[string]any](t.Context(), c, text) {
			suite.Check(t, err)
			want = append(want, r)
		}
		got, err := run(t.Context(), c, text, nil)
		if err != nil || len(want) == 0 || !reflect.DeepEqual(got[0], want) {
			t.Errorf("%s\ngives %.300s, %v\nwant %.300s", text, fmt.Sprint(got), err, fmt.Sprint(want))
		}
	}
}

// Any function, on any arguments, gives a value of its type or a refusal.
func TestFunctionsTakeOddArguments(t *testing.T) {
	c := withTables(t)
	pool := []string{
		"NULL", "[]", "{}", "()", "id", "age", "name", "city", "tags", "-1", "0u", "1.5", "true", `"%Y"`, `""`, "[NULL]", "[age]",
		"(id, city)", "<|a: age|>", `{name: age}`, "'[1]'y", "'{}'j", `Date("2024-01-01")`, `Interval("P1D")`, `Decimal("1", 3, 1)`,
		"($x) -> ($x)", "Just(age)", "TypeOf(1)", "Yson::Options()", "Int32?",
	}
	random := rand.New(rand.NewPCG(1, 2))
	operators := []string{"+", "*", "/", "||", "??", "=", "<", "IN", "<<", "IS DISTINCT FROM"}
	for _, name := range append(yqlfn.Names(), operators...) {
		for range 3 {
			args := make([]string, 1+random.IntN(3)/2+random.IntN(6)/5)
			for i := range args {
				args[i] = pool[random.IntN(len(pool))]
			}
			call := name + "(" + strings.Join(args, ", ") + ")"
			if slices.Contains(operators, name) {
				call = args[0] + " " + name + " " + pool[random.IntN(len(pool))]
			}
			_, err := run(t.Context(), c, "INSERT INTO t WITH TRUNCATE SELECT "+call+" AS v FROM people", nil)
			if strings.Contains(fmt.Sprintf("%+v", err), "Internal error") || errors.Is(err, yterrors.CodeSchemaViolation) {
				t.Errorf("%s: %.300v", call, err)
			}
		}
	}
}

func TestAbortStopsAScriptAndFreesItsLocks(t *testing.T) {
	c := withTables(t)
	id, err := c.StartQuery(t.Context(), yt.QueryEngineYQL, "INSERT INTO `//tmp/cities` WITH TRUNCATE SELECT 1 AS n;"+
		"$n = SELECT n FROM (SELECT ListFromRange(0, 100000) AS n) FLATTEN BY n;"+
		"SELECT MAX(a.n * b.n % (c.n + 1)) FROM $n AS a CROSS JOIN $n AS b CROSS JOIN $n AS c", nil)
	suite.Check(t, err)
	suite.Check(t, c.AbortQuery(t.Context(), id, nil))
	wantOutcome(t, c, "INSERT INTO cities (size) VALUES (1); COMMIT; SELECT COUNT(size) AS n FROM cities", "[{n=4u}]")
}

func BenchmarkShortScript(b *testing.B) {
	c := withTables(b)
	for b.Loop() {
		_, err := run(b.Context(), c, "SELECT city, COUNT(*) FROM people GROUP BY city", nil)
		suite.Check(b, err)
	}
}
