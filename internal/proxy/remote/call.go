package remote

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	firstBackoff   = 10 * time.Millisecond
	longestBackoff = 3 * time.Second
	// A cluster keeps the answer of a mutation for five minutes. A later retry would apply it again.
	longestRetry = 4 * time.Minute
)

// call is one command, through all its attempts.
type call struct {
	driver  *Driver
	cmd     command.Command
	info    *command.Info
	version httpwire.API
	params  command.Params
	input   *input // nil if the command takes none

	tabletTx       guid.GUID // that the command runs in, pings or ends
	startsTabletTx bool
	repeatable     bool // running it twice does no more than running it once
}

func (d *Driver) newCall(cmd command.Command) (*call, error) {
	if local, ok := cmd.(command.InProcess); ok {
		if err := local.InProcessOnly(); err != nil {
			return nil, err
		}
	}
	params, err := command.ParamsOf(cmd)
	if err != nil {
		return nil, err
	}
	c := &call{driver: d, cmd: cmd, info: command.InfoOf(cmd), version: httpwire.APIFor(cmd), params: params}
	c.tabletTx = tabletTxOf(cmd)
	c.startsTabletTx = startsTabletTx(cmd)
	c.repeatable = Repeatable(cmd)
	if err := c.completeParams(); err != nil {
		return nil, err
	}
	c.input, err = newInput(cmd.Request(), c.info)
	return c, err
}

// completeParams adds what a cluster needs, and an instance in this process does not.
func (c *call) completeParams() error {
	if c.startsTabletTx || c.endsTabletTx() {
		c.params["sticky"] = yson.RawValue("%true")
	}
	given := guid.GUID(command.Group[yt.MutatingOptions](c.cmd).MutationID)
	if c.repeatable && !isIdempotent(c.cmd) && given.IsZero() {
		c.params["mutation_id"] = yson.RawValue(`"` + guid.New().String() + `"`)
	}
	if c.info.Name == "pull_queue_consumer" && c.params["offset"] == nil {
		c.params["offset"] = yson.RawValue("#") // it is required, and this means the stored one
	}
	if c.params["placeholder_values"] != nil {
		return spellDoubles(c.params)
	}
	return nil
}

func (c *call) endsTabletTx() bool {
	return !c.tabletTx.IsZero() && (c.info.Name == "commit_transaction" || c.info.Name == "abort_transaction")
}

func (c *call) run(ctx context.Context) error {
	d := c.driver
	deadline := time.Now().Add(min(d.config.RetryFor, longestRetry))
	for backoff := firstBackoff; ; backoff = min(2*backoff, longestBackoff) {
		address := c.proxy(ctx)
		err := c.attempt(ctx, address)
		c.trackTabletTx(address, err)
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		if err == nil || !c.mayRetry(err, address) {
			return err
		}
		if _, hasID := c.params["mutation_id"]; hasID && !neverRan(err) {
			c.params["retry"] = yson.RawValue("%true")
		}
		pause := backoff/2 + rand.N(backoff)
		if time.Now().Add(pause).After(deadline) || d.closed.Load() {
			return err
		}
		if stopped := clock.Sleep(ctx, pause); stopped != nil {
			return yterrors.Errorf(yterrors.Convert(stopped).Code, "Gave up on %s (%v): %w", c.info.Name, stopped, err)
		}
	}
}

func (c *call) proxy(ctx context.Context) string {
	if address, ok := c.driver.sticky.Load(c.tabletTx); ok {
		return address.(string)
	}
	if c.startsTabletTx || c.info.Heavy && c.tabletTx.IsZero() {
		return c.driver.heavyProxy(ctx)
	}
	return c.driver.address
}

// trackTabletTx remembers which proxy holds a tablet transaction, since no other knows of it.
func (c *call) trackTabletTx(address string, err error) {
	switch {
	case c.startsTabletTx && err == nil && address != c.driver.address:
		c.driver.sticky.Store(guid.GUID(c.cmd.(*command.StartTransaction).Result.TransactionID), address)
	case c.endsTabletTx() && !neverRan(err), errors.Is(err, yterrors.CodeNoSuchTransaction):
		c.driver.sticky.Delete(c.tabletTx)
	}
}

func (c *call) mayRetry(err error, address string) bool {
	d := c.driver
	if !Passing(err) {
		return false
	}
	if errors.Is(err, yterrors.CodeTransportError) || errors.Is(err, yterrors.CodeProxyBanned) {
		d.heavy.drop(address)
	}
	switch {
	case !d.reached.Load() && errors.As(err, new(unreachable)): // more likely a wrong address than an outage
		return false
	case c.input != nil && !c.input.replayable():
		return false
	}
	return c.repeatable || neverRan(err)
}

// unreachable is a failure to connect, or to agree on TLS.
type unreachable struct{ error }

func (u unreachable) Unwrap() error { return u.error }

// turnedAway is a proxy's refusal to start a command now.
type turnedAway struct{ error }

func (t turnedAway) Unwrap() error { return t.error }

func neverRan(err error) bool {
	return errors.As(err, new(unreachable)) || errors.As(err, new(turnedAway))
}
