// Package fake makes an instance a test double: it logs calls, injects faults, holds stages back,
// moves time and plays a hostile cluster. Package yttest offers it to Go, and [Service] over HTTP.
package fake

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/proxy/remote"
	"github.com/miniyt/miniyt/yt"
)

// Control stands before one instance. It is safe for concurrent use.
type Control struct {
	// Scope is the life of the test. It is set before the first command, or left nil.
	Scope context.Context

	engine *engine.Engine
	root   yt.Client // its commands are unseen

	mu           sync.Mutex // guards the fields below and the rules and holds; never held during a command
	rules        []*Rule
	holds        []*Hold
	answers      []*answered
	log          []Call
	transactions map[yt.TxID]*transaction
	abandoned    []Transaction // aborted only after Scope ended
	dice         *rand.Rand    // nil unless hostile
}

// Attach puts a control before an instance, for good.
func Attach(e *engine.Engine) *Control {
	c := &Control{engine: e, transactions: map[yt.TxID]*transaction{}}
	c.root = client.New(command.DriverFunc(func(ctx context.Context, cmd command.Command) error {
		return e.Do(context.WithValue(ctx, unseenKey{}, true), cmd)
	}), "")
	e.Intercept(c.intercept)
	e.SetMischief(c)
	return c
}

type unseenKey struct{}

// Unseen returns a client that acts as root, and whose commands meet no fault and leave no log.
func (c *Control) Unseen() yt.Client { return c.root }

func (c *Control) intercept(ctx context.Context, cmd command.Command, next command.Driver) error {
	if ctx.Value(unseenKey{}) != nil {
		return next.Do(ctx, cmd)
	}
	req := describe(cmd)
	c.noteAbandoned(req)
	once := &execution{work: func() error {
		inner := ctx
		if req.info.Name == "execute_batch" {
			inner = context.WithValue(ctx, batchPartKey{}, true)
		}
		err := c.runShuffled(inner, req, next)
		c.trackTransaction(req, err)
		return err
	}}
	for attempt := 1; ; attempt++ {
		faulted, err := c.attempt(ctx, req, once)
		if faulted && attempt < maxAttempts && remote.Passing(err) && retries(ctx, req) {
			continue
		}
		if err != nil {
			once.dropAnswer(req)
		}
		return err
	}
}

// attempt puts a command before the rules, and logs the outcome.
func (c *Control) attempt(ctx context.Context, req *request, once *execution) (faulted bool, err error) {
	start := time.Now()
	rule, routine := c.match(ctx, req), c.isRepeatedPing(req)
	err = c.runWithFault(ctx, req, rule, once.run)
	if !routine || rule != nil || err != nil {
		c.record(req, err, rule != nil, time.Since(start))
	}
	return rule != nil, err
}

// Now returns the time on the instance's clock.
func (c *Control) Now() time.Time { return c.engine.Clock().Now() }
