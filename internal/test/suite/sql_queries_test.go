package suite

import (
	"testing"

	"github.com/miniyt/miniyt"
)

func TestSQLQueries(t *testing.T) {
	for _, script := range []string{"sql_queries.txt", "sql_subqueries.txt", "sql_statements.txt", "sql_values.txt"} {
		t.Run(script, func(t *testing.T) {
			Run(t, func(t *testing.T, c miniyt.Client) { runSteps(t, c, readScript(t, script)) })
		})
	}
}
