package suite

import (
	"errors"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestWideValuesStayWithinTheBudget(t *testing.T) {
	const digits = "(values (0), (1), (2), (3), (4), (5), (6), (7), (8), (9))"
	// In all, each of these is 50 GB. The rows of the first share one string.
	views := strings.NewReplacer(
		"SHARED", "(select id, repeat('x', 5000000) s from [//tmp/ids])",
		"BUILT", "(select id, id || repeat('x', 5000000) s from [//tmp/ids])")
	for name, options := range map[string][]miniyt.Option{"memory": nil, "disk": {miniyt.Dir(t.TempDir())}} {
		t.Run(name, func(t *testing.T) {
			c := Open(t, append(options, miniyt.MemoryBudget(32<<20))...)
			run := func(query string) (string, error) {
				return sqlText(t.Context(), c, views.Replace(query), miniyt.QueryOptions{Threads: 2})
			}
			_, err := run("create table [//tmp/ids] as select a * 1000 + b * 100 + c * 10 + d id from " +
				digits + " a(a), " + digits + " b(b), " + digits + " c(c), " + digits + " d(d)")
			Check(t, err)

			refused := []string{
				"select id, max(s) from SHARED group by id",
				"select distinct s from BUILT",
				"select distinct id, s from BUILT",
				"select s from BUILT order by s limit 100",
				"select s from BUILT order by s",
				"select string_agg(s, '') from SHARED",
				"select a.s < b.s from SHARED a join BUILT b using (id)",
				"select lag(s) over () from BUILT",
				"select string_agg(repeat('x', 100000), '') over () from [//tmp/ids]",
				"with w as (select * from BUILT limit 9000) select * from w union all select * from w",
				"select " + strings.Repeat("upper(", 20) + "s" + strings.Repeat(")", 20) + " from BUILT",
			}
			if name == "memory" {
				refused = append(refused, "create table [//tmp/wide] as select * from SHARED")
			}
			for _, query := range refused {
				if _, err := run(query); !errors.Is(err, yterrors.CodeMemoryLimitExceeded) {
					t.Errorf("%s: %v", query, err)
				}
			}

			for query, want := range map[string]string{
				"select count(*), sum(length(s)) from BUILT where id < 10 and s like '%x'":                      "10|50000010",
				"select left(max(s), 2) from BUILT where id < 10 group by id % 2 order by 1":                    "8x;9x",
				"select left(s, 2) from (select s from BUILT where id < 10 order by id desc limit 1)":           "9x",
				"select count(*) from [//tmp/ids] where id < 20 and ends_with(repeat('x', 1000000) || id, '1')": "2",
			} {
				if got, err := run(query); got != want || err != nil {
					t.Errorf("%s: %s, %v; want %s", query, got, err, want)
				}
			}
		})
	}
}

func TestWideResultOfSelectRowsIsRefused(t *testing.T) {
	c := Open(t, miniyt.MemoryBudget(32<<20))
	type item struct {
		ID int64  `yson:"id,key"`
		S  string `yson:"s"`
	}
	table, err := miniyt.EnsureTable[item](t.Context(), c, "//tmp/t")
	Check(t, err)
	for id := range int64(100) {
		Check(t, table.Put(t.Context(), item{id, strings.Repeat("x", 1000)}))
	}
	_, err = c.SelectRows(t.Context(), "concat(s, '"+strings.Repeat("y", 500_000)+"') as wide from [//tmp/t]", &yt.SelectRowsOptions{})
	WantCode(t, err, yterrors.CodeMemoryLimitExceeded)
}
