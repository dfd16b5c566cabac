package fake

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/tracker"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// Answer stands in for the runs of some queries of the tracker. See yttest.Answer.
type Answer struct {
	Engine   yt.QueryEngine
	Contains string
	Results  []any
	Err      error
	Hang     bool
}

// answered is an answer in use. The mutex of its control guards used.
type answered struct {
	Answer
	rows    [][]row.Row
	schemas []*schema.Schema
	used    bool
}

// AnswerQueries makes the queries that match an answer take it. Of several, the newest wins.
func (c *Control) AnswerQueries(a Answer) error {
	if a.Err != nil && a.Hang || (a.Err != nil || a.Hang) && a.Results != nil {
		return errs.Generic("An answer has only one of results, an error and a hang")
	}
	ready := &answered{Answer: a}
	for i, given := range a.Results {
		rows, err := rowsOf(given)
		if err != nil {
			return errs.Generic("Result %d of the answer is no list of rows: %w", i, err)
		}
		s := &schema.Schema{}
		if s.Columns, err = typecheck.InferColumns(s, row.StreamOf(nil, rows...)); err != nil {
			return err
		}
		ready.rows, ready.schemas = append(ready.rows, rows), append(ready.schemas, s)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers = append(c.answers, ready)
	return nil
}

// rowsOf reads a text of YSON, or a slice of structs or maps.
func rowsOf(given any) (rows []row.Row, err error) {
	text, isText := given.(string)
	encoded := []byte(text)
	if !isText {
		if encoded, err = yson.Marshal(given); err != nil {
			return nil, err
		}
	}
	err = yson.Unmarshal(encoded, &rows)
	return rows, err
}

// Answer implements [engine.Mischief].
func (c *Control) Answer(engine, text string) tracker.Runner {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, a := range slices.Backward(c.answers) {
		if (a.Engine == "" || string(a.Engine) == engine) && strings.Contains(text, a.Contains) {
			a.used = true
			return a.run
		}
	}
	return nil
}

func (a *answered) run(ctx context.Context, j *tracker.Job) error {
	if a.Hang {
		<-ctx.Done()
		return ctx.Err()
	}
	for i, rows := range a.rows {
		if err := j.Add(row.StreamOf(a.schemas[i], rows...)); err != nil {
			return err
		}
	}
	return a.Err
}

func serveQueryAnswer(_ context.Context, c *Control, r struct {
	Engine   yt.QueryEngine      `json:"engine"`
	Contains string              `json:"contains"`
	Results  [][]json.RawMessage `json:"results"`
	Error    string              `json:"error"`
	Hang     bool                `json:"hang"`
}) (answer, error) {
	a := Answer{Engine: r.Engine, Contains: r.Contains, Hang: r.Hang}
	if r.Error != "" {
		a.Err = errs.Generic("%s", r.Error)
	}
	for _, result := range r.Results {
		rows := make([]row.Value, len(result))
		for i, text := range result {
			var err error
			if rows[i], err = fromJSON([]row.Value{row.String(string(text))}); err != nil {
				return nil, err
			}
		}
		a.Results = append(a.Results, rows)
	}
	return answer{}, c.AnswerQueries(a)
}

var fromJSON = sqlval.Cast(expr.JSON, expr.Any, false).Eval
