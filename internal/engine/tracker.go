package engine

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/nodes/sqltables"
	"github.com/miniyt/miniyt/internal/query/yql"
	"github.com/miniyt/miniyt/internal/tracker"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

var trackerService = newService(func(e *Engine) *tracker.Tracker {
	sqlService.of(e) // what queries use is made first, and so closed after them
	return tracker.New(e.tree(), e.runQuery)
})

func init() {
	track((*tracker.Tracker).Start)
	track((*tracker.Tracker).Abort)
	track((*tracker.Tracker).Get)
	track((*tracker.Tracker).List)
	track((*tracker.Tracker).GetResult)
	track((*tracker.Tracker).ReadResult)
	track((*tracker.Tracker).Alter)
	track((*tracker.Tracker).Info)
}

// track registers a method of the tracker as a handler.
func track[C command.Command](method func(*tracker.Tracker, context.Context, C) error) {
	handle(func(e *Engine, ctx context.Context, cmd C) error { return method(trackerService.of(e), ctx, cmd) })
}

// querySettings are those that can change a result. A cluster ignores the ones that it does not know.
type querySettings struct {
	Cluster string `yson:"cluster"`
	Mode    string `yson:"execution_mode"`
}

// runQuery is the [tracker.Runner] of an instance.
func (e *Engine) runQuery(ctx context.Context, j *tracker.Job) error {
	if canned := e.Mischief().Answer(string(j.Engine), j.Text); canned != nil {
		return canned(ctx, j)
	}
	if j.Engine != yt.QueryEngineQL && j.Engine != yt.QueryEngineYQL {
		return errs.Generic("The engine %q is not supported: miniyt has ql and yql, and a test can give the answer of any query", j.Engine)
	}
	var settings querySettings
	if err := yson.Unmarshal(j.Settings, &settings); err != nil {
		return errs.BadParameter("settings", err)
	}
	if err := e.checkQueryCluster(settings.Cluster); err != nil {
		return err
	}
	if j.Engine == yt.QueryEngineYQL {
		return e.runYQL(ctx, j, settings.Mode)
	}
	cmd := &command.SelectRows{Query: j.Text}
	cmd.User = j.User
	if err := e.dispatch(ctx, cmd); err != nil {
		return err
	}
	return errors.Join(j.Add(cmd.Result.Stream), cmd.Result.Close())
}

func (e *Engine) checkQueryCluster(name string) error {
	return e.tree().Read(tree.Request{}, func(s *tree.Session) error {
		if name == "" {
			return nil
		}
		return nodes.CheckLocal(s, name)
	})
}

func (e *Engine) runYQL(ctx context.Context, j *tracker.Job, mode string) error {
	dry := mode == "validate" || mode == "optimize"
	if !dry && mode != "" && mode != "run" {
		return errs.Generic("The execution_mode %.100q is not supported: there are run, validate and optimize", mode)
	}
	j.Rehearsal = dry
	return sqltables.RunYQL(ctx, sqlService.of(e), j.User, &j.Transaction, yql.Request{Text: j.Text, Dry: dry, Result: j.Add})
}
