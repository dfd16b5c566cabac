package suite

import (
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
)

func TestSQLOfOtherDialects(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		steps := append(readScript(t, "sql_dialects.txt"),
			scriptStep{"select count(*) from [//tmp/a] \u00a0left join [//tmp/b] using (k)", "6"},
			scriptStep{"select count(*) from [//tmp/a] -- one\rwhere k = 1", "1"},
			scriptStep{"select 'a'" + strings.Repeat("['a'", 300) + strings.Repeat("]", 300), "!nested more than"})
		for _, step := range steps {
			got, err := sqlText(t.Context(), c, step.query)
			step.check(t, got, err)
		}
	})
}

func TestWithQueryIsComputedOnce(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		plan, err := sqlText(t.Context(), c, `explain
			with totals as (select k, sum(x) total from (values (1, 1e0)) t(k, x) group by k)
			select k from totals where total = (select max(total) from totals)`)
		Check(t, err)
		if strings.Count(plan, "Values") != 1 || strings.Count(plan, "With totals") != 2 {
			t.Errorf("the plan is %s", plan)
		}
	})
}
