package suite

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
)

// scriptStep is a query of a script in testdata, and what it must give.
type scriptStep struct{ query, want string }

func readScript(t testing.TB, name string) (steps []scriptStep) {
	text, err := os.ReadFile("testdata/" + name)
	Check(t, err)
	pending := ""
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		query, want, done := strings.Cut(line, "→")
		if pending += query; done {
			steps, pending = append(steps, scriptStep{strings.TrimSpace(pending), strings.TrimSpace(want)}), ""
		}
	}
	return steps
}

func (s scriptStep) check(t *testing.T, got string, err error) {
	t.Helper()
	if phrase, fails := strings.CutPrefix(s.want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s\n got: %s, %v\nwant an error with: %s", s.query, got, err, phrase)
		}
	} else if got != s.want || err != nil {
		t.Errorf("%s\n got: %s, %v\nwant: %s", s.query, got, err, s.want)
	}
}

// sqlText runs a statement and prints its rows as the scripts spell them.
func sqlText(ctx context.Context, c miniyt.Client, sql string, args ...any) (string, error) {
	var rows []string
	for values, err := range miniyt.Query[[]any](ctx, c, sql, args...) {
		if err != nil {
			return "", err
		}
		printed := make([]string, len(values))
		for i, v := range values {
			printed[i] = "null"
			if v != nil {
				printed[i] = fmt.Sprint(withTimesAsText(v))
			}
		}
		rows = append(rows, strings.Join(printed, "|"))
	}
	return strings.Join(rows, ";"), nil
}

func withTimesAsText(value any) any {
	switch v := value.(type) {
	case time.Time:
		return strings.TrimSuffix(v.Format(time.DateTime+".999999"), " 00:00:00")
	case []any:
		for i, item := range v {
			v[i] = withTimesAsText(item)
		}
	case map[string]any:
		for name, member := range v {
			v[name] = withTimesAsText(member)
		}
	}
	return value
}

func TestSQLScript(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) { runSteps(t, c, readScript(t, "sql.txt")) })
}

func FuzzSQL(f *testing.F) {
	c := openForFuzzing(f, "sql.txt")
	for _, create := range readScript(f, "sql.txt")[:2] {
		_, err := c.Exec(f.Context(), create.query)
		Check(f, err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		wantNoPanic(t, text, func(ctx context.Context) (string, error) {
			return sqlText(ctx, c, text, miniyt.QueryOptions{ReadOnly: true})
		})
	})
}
