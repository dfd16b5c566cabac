package suite

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func wantSQL(t *testing.T, c miniyt.Client, sql, want string, args ...any) {
	t.Helper()
	got, err := sqlText(t.Context(), c, sql, args...)
	scriptStep{fmt.Sprintf("%.200s", sql), want}.check(t, got, err)
}

func wantScanned[T any](t *testing.T, c miniyt.Client, sql string, want T) {
	t.Helper()
	var got []T
	for v, err := range miniyt.Query[T](t.Context(), c, sql) {
		Check(t, err)
		got = append(got, v)
	}
	if !reflect.DeepEqual(got, []T{want}) {
		t.Errorf("%s gave %+v, want %+v", sql, got, want)
	}
}

func TestSQLParameters(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		moment := time.Date(2024, 2, 29, 3, 0, 0, 0, time.FixedZone("", 3600))
		wantSQL(t, c, "select ?, ? + ?, ? is null, ? limit ?", "' or 1|2024-02-29 02:01:00|true|[1 2]", "' or 1", moment, time.Minute, nil, []int{1, 2}, 1)
		wantSQL(t, c, "select $2, $1, :a + @a, :day", "b|a|4|1970-01-02", "a", miniyt.Named{"a": 2, "day": schema.Date(1)}, "b")
		wantSQL(t, c, "select ?, ?", "!takes 2 positional parameters", 1)
		wantSQL(t, c, "select :a", `!parameter "a"`)
		wantSQL(t, c, "select 2 in (?)", "!list_contains", []int{1, 2})
		wantSQL(t, c, "select list_contains($1, 2), list_contains($1, 3)", "true|false", []int{1, 2})
		wantSQL(t, c, "select ?", "!date is out of range", schema.Date(1<<60))
		wantSQL(t, c, "select ?, $1", "!cannot mix", 1)
		wantSQL(t, c, "select ?", "!argument 1", make(chan int))
	})
}

func TestSQLScansIntoGoValues(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
		type record struct {
			UserID int32
			Tagged *string `yson:"n"`
			At     time.Time
			Day    schema.Date
			Text   string
			Span   time.Duration
		}
		wantScanned(t, c, "select 7 user_id, null n, date '2024-02-29' at, at as day, at as text, interval 2 second span, 1 other",
			record{UserID: 7, At: day, Day: 19782, Text: "2024-02-29", Span: 2 * time.Second})
		wantScanned(t, c, "select 1 a, 2 a, 3 a_1, date '2024-02-29'", map[string]any{
			"a": int64(1), "a_2": int64(2), "a_1": int64(3), "date '2024-02-29'": day,
		})
		wantScanned(t, c, "select timestamp '2024-02-29'", day)
		wantScanned(t, c, "select count(*)", 1)
		wantScanned(t, c, "select timestamp '1970-01-03 10:00:00'", schema.Date(2))
		wantScanned(t, c, "select date '1970-01-02'", schema.Datetime(86400))
		wantScanned(t, c, "select date '1970-01-02'", schema.Timestamp(86400e6))
		for got, err := range miniyt.Query[record](t.Context(), c, "select count(*)") {
			if err == nil || !strings.Contains(err.Error(), "no column fills") {
				t.Errorf("a struct with none of the columns = %+v, %v", got, err)
			}
		}

		rows, err := c.Query(t.Context(), "select 1 a, 'x' b where false")
		Check(t, err)
		if columns := rows.Columns(); len(columns) != 2 || columns[1].Name != "b" || columns[1].Type != schema.TypeBytes || rows.Next() {
			t.Errorf("columns of an empty result = %+v", columns)
		}
		Check(t, rows.Err())
	})
}

func TestSQLErrorsPointAtTheText(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		_, err := c.Query(t.Context(), "select 'é',\n  'é' || nosuch + 1")
		if got := yterrors.Convert(err).Attributes; got["line"] != int64(2) || got["column"] != int64(10) || got["near"] != "nosuch + 1" {
			t.Errorf("error = %+v", err)
		}
		_, err = c.Query(t.Context(), "select * from [//tmp/absent]")
		WantCode(t, err, yterrors.CodeResolveError)
	})
}

func TestSQLRefusesHugeQueries(t *testing.T) {
	t.Parallel()
	c := Open(t)
	doubling, aliases := "with t0 as (select 1 x)", "select a0"
	for i := range 25 {
		doubling += fmt.Sprintf(", t%d as (select * from t%d union all select * from t%[2]d)", i+1, i)
		aliases += fmt.Sprintf(", a%d + a%[1]d as a%d", i, i+1)
	}
	for sql, phrase := range map[string]string{
		"select 1" + strings.Repeat(" ", 1<<20):                             "too long",
		"select " + strings.Repeat("(", 1e3):                                "nested",
		"select 1" + strings.Repeat(" + 1", 1e3):                            "nested",
		strings.Repeat("select * from (", 1e3):                              "nested",
		"select 1 from (values (1))" + strings.Repeat(", (values (1))", 65): "joins",
		doubling + " select * from t25":                                     "too complex",
		aliases + " from (select 1 a0)":                                     "too complex",
		"select " + strings.Repeat("nullif(", 60) + "x" + strings.Repeat(", 1)", 60) + " from (select 1 x)": "too complex",
	} {
		wantSQL(t, c, sql, "!"+phrase)
	}
	wantSQL(t, c, "select x from (select 2 x) where x = 0"+strings.Repeat(" or x = 2", 2000), "2")
}

func TestSQLReadsEveryKindOfColumn(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		_, err := c.CreateNode(t.Context(), ypath.Path("//tmp/typed"), yt.NodeTable, &yt.CreateNodeOptions{Attributes: map[string]any{
			"schema": yson.RawValue(`[{name=day; type=date; sort_order=ascending}; {name=at; type=datetime}; {name=n; type=uint8; required=%true};
				{name=id; type=uuid}; {name=price; type_v3={type_name=decimal; precision=5; scale=2}};
				{name=p; type_v3={type_name=struct; members=[{name=x; type=int64}]}}]`),
		}})
		Check(t, err)
		const id = "00112233-4455-6677-8899-aabbccddeeff"
		wantSQL(t, c, "insert into [//tmp/typed] values ('2024-02-29', '2024-02-29 01:02:03', 200, ?, 1.005 + 1, make_map('x', 7))", "1", id)
		wantSQL(t, c, "insert into [//tmp/typed] select day + 1, at, n + 100, id, price, p from [//tmp/typed]", "!300")
		wantSQL(t, c, "create table [//tmp/copy] as select * from (select * from [//tmp/typed] where day > '1969-01-01')", "1")
		for _, table := range []string{"typed", "copy"} {
			wantSQL(t, c, "select day, at, n - 201, id, price, p, get_int64(p, '/x') from [//tmp/"+table+"] where day = '2024-02-29' and at = '2024-02-29 01:02:03'",
				"2024-02-29|2024-02-29 01:02:03|-1|"+id+"|2.01|map[x:7]|7")
		}
		var copied schema.Schema
		Check(t, c.GetNode(t.Context(), ypath.Path("//tmp/copy/@schema"), &copied, nil))
		if got := copied.Columns; got[1].Type != schema.TypeDatetime || got[2].Type != schema.TypeUint8 || got[2].Required {
			t.Errorf("schema of the copy = %+v", got)
		}
	})
}

func TestSQLFindsTheColumnsOfASchemalessTable(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		rows := []map[string]any{{"a": 1, "mixed": 2}, {"a": 2, "b": "x", "mixed": 2.5}}
		Check(t, miniyt.WriteRows(t.Context(), c, ypath.Path("//tmp/loose"), slices.Values(rows)))
		wantSQL(t, c, "insert into [//tmp/loose] (a, c) values (3, true)", "1")
		wantSQL(t, c, "select a + 1, b, c, mixed * 2, mixed > 2 from [//tmp/loose]", "2|null|null|4|false;3|x|null|5|true;4|null|true|null|null")
	})
}

func TestSQLOverDynamicTables(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		makeSelectTables(t, c)
		mountFilled(t, c, "//tmp/queue", "[{name=g; type=string}]", "[{g=b}; {g=a}]")
		wantSQL(t, c, "create table [//tmp/copy] as select * from [//tmp/queue]", "2")
		wantSQL(t, c, "insert or replace into [//tmp/h] select g, k, 'new' from [//tmp/t] join [//tmp/copy] using (g)", "3")
		wantSQL(t, c, "select n, note from [//tmp/h] where g = 'a'", "1|new;2|null;3|new")
		wantSQL(t, c, "select [$row_index], * from [//tmp/queue] where g = 'a'", "1|a")
		wantSQL(t, c, "select k from [//tmp/t] where doc = 2", "2;3")
		tx, err := c.BeginTx(t.Context(), nil)
		Check(t, err)
		wantSQL(t, c, "insert into [//tmp/t] (k) values (5)", "!transaction", miniyt.QueryOptions{Transaction: tx.ID()})
		Check(t, tx.Abort())
		wantSQL(t, c, "select k from [//tmp/t[1:3]]", "1;2")

		// A result that is still being read keeps its snapshot.
		rows, err := c.Query(t.Context(), "select k from [//tmp/t] union all select k from [//tmp/t]")
		Check(t, err)
		Check(t, c.DeleteRows(t.Context(), "//tmp/t", []any{map[string]int{"k": 4}}, nil))
		count := 0
		for rows.Next() {
			count++
		}
		if Check(t, rows.Err()); count != 8 {
			t.Errorf("%d rows, want those of the start", count)
		}
		Check(t, c.UnmountTable(t.Context(), "//tmp/t", nil))
		wantSQL(t, c, "select k from [//tmp/t]", "1;2;3")
	})
}

func TestSQLMindsPermissionsAndReadOnly(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "clerk"}})
		Check(t, err)
		wantSQL(t, c, "create table [//tmp/pay] as select 1 id, 2 salary", "1")
		wantSQL(t, c, "insert into [//tmp/pay] values (2, 3)", "!read-only", miniyt.QueryOptions{ReadOnly: true}, miniyt.QueryOptions{})
		wantSQL(t, c, "explain insert into [//tmp/pay] select * from [//tmp/pay]", "Scan //tmp/pay [id, salary]", miniyt.QueryOptions{ReadOnly: true})
		Check(t, c.SetNode(ctx, ypath.Path("//tmp/pay/@acl"), yson.RawValue(`[{action=deny; subjects=[clerk]; permissions=[write; remove]};
			{action=allow; subjects=[root]; permissions=[read]; columns=[salary]}]`), nil))

		clerk := c.As("clerk")
		wantSQL(t, clerk, "select id from [//tmp/pay]", "1")
		for _, sql := range []string{
			"select * from [//tmp/pay]", "select id from [//tmp/pay] where salary = 2",
			"select x from [<rename_columns={salary=x}>//tmp/pay]",
			"insert into [//tmp/pay] values (2, 3)", "create or replace table [//tmp/pay] as select 1",
		} {
			_, err := clerk.Exec(ctx, sql)
			WantCode(t, err, yterrors.CodeAuthorizationError)
		}
	})
}

func TestCloseStopsAnUnreadQuery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := Open(t)
		Check(t, miniyt.WriteRows(t.Context(), c, ypath.Path("//tmp/n"), slices.Values(make([]struct{ N int64 }, 100_000))))
		rows, err := c.Query(context.WithoutCancel(t.Context()), "select 1 from [//tmp/n], (values (1), (2), (3))")
		Check(t, err)
		rows.Next()
		Check(t, c.Close())
		synctest.Wait()
		for rows.Next() {
			continue
		}
		WantCode(t, rows.Err(), yterrors.CodeCanceled)
	})
}

func TestCancelledSQLLeavesNoTable(t *testing.T) {
	t.Parallel()
	c := Open(t)
	wantSQL(t, c, "create table [//tmp/n] as values (0)"+strings.Repeat(", (1)", 999), "1000")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := c.Exec(ctx, "create table [//tmp/out] as select count(*) from [//tmp/n], [//tmp/n], [//tmp/n], [//tmp/n]")
	WantCode(t, err, yterrors.CodeTimeout)
	wantSQL(t, c, "create table [//tmp/out] as select 1", "1")
}
