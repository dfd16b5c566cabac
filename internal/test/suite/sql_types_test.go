package suite

import (
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func runSteps(t *testing.T, c miniyt.Client, steps []scriptStep) {
	t.Helper()
	for _, step := range steps {
		got, err := sqlText(t.Context(), c, step.query)
		step.check(t, got, err)
		if lower := strings.ToLower(step.query); strings.HasPrefix(lower, "select") && !strings.Contains(lower, ";") {
			got, err = sqlText(t.Context(), c, step.query) // from the plan that has been kept
			step.check(t, got, err)
		}
	}
}

func TestSQLDecimals(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) { runSteps(t, c, readScript(t, "sql_decimals.txt")) })
}

func createTyped(t *testing.T, c miniyt.Client, path ypath.Path, columns []schema.Column, rows ...map[string]any) {
	t.Helper()
	options := &yt.CreateNodeOptions{Attributes: map[string]any{"schema": schema.Schema{Columns: columns}}}
	_, err := c.CreateNode(t.Context(), path, yt.NodeTable, options)
	Check(t, err)
	w, err := c.WriteTable(t.Context(), path, nil)
	Check(t, err)
	for _, r := range rows {
		Check(t, w.Write(r))
	}
	Check(t, w.Commit())
}

func storedDecimal(t *testing.T, text string, precision, scale int) string {
	t.Helper()
	v, err := typecheck.ParseDecimal(text, schema.Decimal{Precision: precision, Scale: scale})
	Check(t, err)
	return v.Bytes()
}

func TestSQLOverDecimalKeysAndUnusualDecimals(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		columns := []schema.Column{
			{Name: "k", ComplexType: schema.Decimal{Precision: 5, Scale: 2}, SortOrder: schema.SortAscending},
			{Name: "long", ComplexType: schema.Decimal{Precision: 76, Scale: 38}},
			{Name: "odd", ComplexType: schema.Decimal{Precision: 9, Scale: 0}},
			{Name: "f", Type: schema.TypeFloat32},
		}
		var rows []map[string]any
		for _, r := range [][3]string{{"-1.5", "100", "1"}, {"0.25", "9.5", "nan"}, {"9.5", "9.5", "2"}} {
			rows = append(rows, map[string]any{
				"k": storedDecimal(t, r[0], 5, 2), "long": storedDecimal(t, r[1], 76, 38), "odd": storedDecimal(t, r[2], 9, 0), "f": float32(0.1),
			})
		}
		createTyped(t, c, "//tmp/d", columns, rows...)
		runSteps(t, c, []scriptStep{
			{"select k from [//tmp/d] where k > -1.5 and k <= 9.499", "0.25"},
			{"select k from [//tmp/d] where k in (9.5, -1.5, 12345678)", "-1.5;9.5"},
			{"select k from [//tmp/d] order by k desc limit 1", "9.5"},
			{"select count(distinct long), max(long), min(long::decimal(9,1) * 2) from [//tmp/d]", "2|100|19"},
			{"select k from [//tmp/d] where long = k or long > 50.5", "-1.5;9.5"},
			{"select sum(long) from [//tmp/d]", "!at most 38 digits"},
			{"select sum(odd) from [//tmp/d]", `!Column "odd" holds nan`},
			{"select count(*) from [//tmp/d] where f = 0.1 and f in (0.1, 7)", "3"},
		})
	})
}

func TestSQLOverNestedValues(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		money := schema.Decimal{Precision: 9, Scale: 2}
		columns := []schema.Column{
			{Name: "tags", ComplexType: schema.List{Item: schema.TypeString}},
			{Name: "sizes", ComplexType: schema.List{Item: schema.TypeInt64}},
			{Name: "prices", ComplexType: schema.List{Item: money}},
			{Name: "s", ComplexType: schema.Struct{Members: []schema.StructMember{{Name: "day", Type: schema.TypeDate}}}},
			{Name: "m", ComplexType: schema.Dict{Key: schema.TypeString, Value: schema.TypeInt64}},
			{Name: "j", Type: schema.TypeJSON},
			{Name: "y", Type: schema.TypeAny},
		}
		createTyped(t, c, "//tmp/n", columns, map[string]any{
			"tags": []string{"red", "green", "blue"}, "sizes": []int{64, 1}, "prices": []string{storedDecimal(t, "9.5", 9, 2)},
			"s": map[string]any{"day": uint64(19724)}, "m": [][]any{{"k", 1}}, "j": `{"a": {"b": 7}, "é": [1, 2]}`, "y": []int{1, 2},
		}, map[string]any{
			"tags": []string{}, "sizes": []int{-3}, "prices": []string{},
			"s": map[string]any{"day": uint64(0)}, "m": [][]any{}, "j": `null`, "y": "héllo",
		})
		runSteps(t, c, []scriptStep{
			{"select length(tags), len(m), length(y) from [//tmp/n]", "3|1|2;0|0|5"},
			{"select length(s) from [//tmp/n]", "!does not apply to struct"},
			{"select upper(tags) from [//tmp/n]", "!takes (string), not (list<utf8>)"},
			{"select tags || 'x' from [//tmp/n]", "!A string is needed"},
			{"select tags = 'red' from [//tmp/n]", "!Cannot mix"},
			{"select tags like '%e%' from [//tmp/n]", "!must be string"},
			{"select string_agg(tags) from [//tmp/n]", "!A string is needed"},
			{"select upper(y) from [//tmp/n]", "!is a list or a map"},
			{"select concat(y, '') from [//tmp/n]", "!is a list or a map"},
			{"select tags[1], tags[-1], tags[4], tags[0], tags[2:], y[2], y[:1] from [//tmp/n]",
				"red|blue|null|null|[green blue]|2|[1];null|null|null|null|[]|é|h"},
			{"select (prices[1] * 2)::text, s['day'] + 1, m['k'], j['é'][2] from [//tmp/n]", "19.00|2024-01-03|1|2;null|1970-01-02|null|null"},
			{"select 'hello'[1:2], 'hello'[-1], 'hello'[4:9]", "he|o|lo"},
			{"select s['night'] from [//tmp/n]", "!names a member"},
			{"select contains(tags, 'red'), contains(tags, 'e'), list_contains(prices, 9.5) from [//tmp/n]", "true|false|true;false|false|false"},
			{"select try_get_int64(j, '/a/b'), length(j) from [//tmp/n]", "7|28;null|4"},
			{`select try_get_int64('{"a": 1}', '/a'), make_map('a', 'é')::json`, `1|{"a":"é"}`},
			{"select try_get_int64('not a document', '/a')", "!Cannot cast"},
			{"select sizes from [//tmp/n] order by sizes", "[-3];[64 1]"},
			{"select min(sizes), max(sizes), max(sizes) > min(sizes) from [//tmp/n]", "[-3]|[64 1]|true"},
			{"select x from (values (make_list(10)), (make_list(9.5, 1)), (make_list(9.5))) t(x) order by x", "[9.5];[9.5 1];[10]"},
			{"select prices from [//tmp/n] order by prices", "[];[9.5]"},
			{"create table [//tmp/copy] as select * from [//tmp/n] union all select * from [//tmp/n]", "4"},
			{"select sum(prices[1]), max(s['day']) from [//tmp/copy]", "19|2024-01-02"},
		})
	})
}
