package gate_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/gate"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestOnlyAKnownCallerReachesTheDriver(t *testing.T) {
	emptyTree := command.DriverFunc(func(context.Context, command.Command) error {
		return yterrors.Errorf(yterrors.CodeResolveError, "No such node")
	})
	g := gate.New(emptyTree, gate.Config{
		Tokens: map[string]string{"of-root": "root", "of-ann": "ann"},
		Logger: slog.New(slog.DiscardHandler),
	})
	for _, c := range []struct {
		caller gate.Caller
		runsAs string
		reason gate.Reason // if it runs as nobody
	}{
		{caller: gate.Caller{Token: "of-ann"}, runsAs: "ann"},
		{caller: gate.Caller{Token: "of-root", User: "ann"}, runsAs: "ann"},
		{caller: gate.Caller{Token: "of-ann", User: "root"}, reason: gate.Forbidden},
		{caller: gate.Caller{Token: "unknown"}, reason: gate.Unauthenticated},
		{caller: gate.Caller{User: "root"}, reason: gate.Unauthenticated},
	} {
		var ranAs string
		next := command.DriverFunc(func(_ context.Context, cmd command.Command) error {
			ranAs = cmd.Request().User
			return nil
		})
		err := g.Before(c.caller, next).Do(t.Context(), new(command.Exists))
		refusal, refused := errors.AsType[*gate.Refusal](err)
		if ranAs != c.runsAs || refused != (c.runsAs == "") || refused && refusal.Reason != c.reason {
			t.Errorf("%+v ran as %q, with error %v", c.caller, ranAs, err)
		}
	}
	if page := g.Metrics(); !strings.Contains(page, `miniyt_commands_total{command="exists",code="0"} 2`) {
		t.Errorf("the metrics are:\n%s", page)
	}
}
