package fake

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Transaction is one that a client started.
type Transaction struct {
	ID      yt.TxID
	Tablet  bool
	User    string
	Title   string
	Started time.Time
}

type transaction struct {
	Transaction
	timeout time.Duration
	parent  yt.TxID
	changed map[string]bool // the paths that it has written or locked
	pinged  bool
	renewed time.Time // on the instance's clock
	// pingedOverHTTP is the wall time of the last ping by a client that cannot see that clock.
	pingedOverHTTP time.Time
}

func (c *Control) trackTransaction(req *request, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.noteChangesLocked(req)
	}
	switch name, t := req.info.Name, c.transactions[req.transaction()]; {
	case name == "start_transaction" && err == nil:
		started := c.started(req)
		c.transactions[started.ID] = started
	case t == nil:
	case name == "ping_transaction" && err == nil:
		t.pinged, t.renewed = true, c.Now()
		if req.cmd.Request().Proxied {
			t.pingedOverHTTP = time.Now()
		}
	// A failed commit ends a tablet transaction. A master one is looked up before it is reported.
	case name == "abort_transaction" && err == nil, name == "commit_transaction" && (err == nil || t.Tablet):
		delete(c.transactions, t.ID)
	case t.Tablet && err == nil: // any use renews it
		t.renewed = c.Now()
	}
}

// noteChangesLocked files the paths of a change under its transaction, and those of a nested commit
// under its parent.
func (c *Control) noteChangesLocked(req *request) {
	t := c.transactions[req.transaction()]
	if t != nil && req.info.Name == "commit_transaction" {
		t = c.transactions[t.parent]
	}
	if t == nil || !req.info.Volatile {
		return
	}
	for _, path := range c.pathsLocked(req) {
		t.changed[path] = true
	}
}

// pathsLocked returns the paths of a command. Those of a commit, an abort or a ping are the ones that
// its transaction has changed.
func (c *Control) pathsLocked(req *request) []string {
	switch req.info.Name {
	case "commit_transaction", "abort_transaction", "ping_transaction":
		if t := c.transactions[req.transaction()]; t != nil {
			return slices.AppendSeq(slices.Clone(req.paths), maps.Keys(t.changed))
		}
	}
	return req.paths
}

// noteAbandoned catches a transaction that nothing but the end of the test's context aborts.
func (c *Control) noteAbandoned(req *request) {
	if req.info.Name != "abort_transaction" || c.Scope == nil || c.Scope.Err() == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.transactions[req.transaction()]; t != nil {
		c.abandoned = append(c.abandoned, t.Transaction)
		delete(c.transactions, t.ID)
	}
}

// LeftOpen returns the transactions that were open when [Control.Scope] ended.
func (c *Control) LeftOpen(ctx context.Context) []Transaction {
	left := c.OpenTransactions(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.abandoned {
		if !slices.Contains(left, t) {
			left = append(left, t)
		}
	}
	return left
}

// isRepeatedPing tells the calls that would flood the log.
func (c *Control) isRepeatedPing(req *request) bool {
	if req.info.Name != "ping_transaction" {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.transactions[req.transaction()]
	return t != nil && t.pinged
}

func (c *Control) started(req *request) *transaction {
	attributes, _ := req.params["attributes"].(map[string]any)
	t := &transaction{timeout: master.DefaultTimeout, renewed: c.Now(), parent: req.transaction(), changed: map[string]bool{}}
	t.ID = req.cmd.(*command.StartTransaction).Result.TransactionID
	t.Tablet = req.text("type") == "tablet"
	t.User = cmp.Or(req.cmd.Request().User, "root")
	t.Started = t.renewed
	t.Title, _ = attributes["title"].(string)
	if ms, ok := req.params["timeout"].(int64); ok && ms > 0 {
		t.timeout = min(time.Duration(ms)*time.Millisecond, master.MaxTimeout)
	}
	return t
}

func (c *Control) tracked() []transaction {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []transaction
	for t := range maps.Values(c.transactions) {
		all = append(all, *t)
	}
	slices.SortFunc(all, func(a, b transaction) int { return a.Started.Compare(b.Started) })
	return all
}

// OpenTransactions returns the transactions that clients started and that have not ended, oldest
// first.
func (c *Control) OpenTransactions(ctx context.Context) []Transaction {
	var open []Transaction
	for _, t := range c.tracked() {
		// A tablet transaction has no node, and a ping to find it would renew it.
		alive := c.Now().Before(t.renewed.Add(t.timeout))
		if !t.Tablet {
			alive, _ = c.root.NodeExists(ctx, ypath.Path("#"+t.ID.String()), nil)
		}
		if alive {
			open = append(open, t.Transaction)
		}
	}
	return open
}

func (c *Control) abort(ctx context.Context, id yt.TxID) error {
	c.mu.Lock()
	delete(c.transactions, id)
	c.mu.Unlock()
	return c.root.AbortTx(ctx, id, nil)
}

// LoseLocks aborts each transaction that holds a lock on a node, as if its pings had been lost.
func (c *Control) LoseLocks(ctx context.Context, path ypath.Path) error {
	var locks []struct {
		Transaction yt.TxID `yson:"transaction_id"`
		State       string  `yson:"state"`
	}
	if err := c.root.GetNode(ctx, path.Attr("locks"), &locks, nil); err != nil {
		return err
	}
	if len(locks) == 0 {
		return errs.Generic("Node %s has no lock to lose", path)
	}
	var err error
	for _, lock := range locks {
		if lock.State == "acquired" {
			err = errors.Join(err, c.abort(ctx, lock.Transaction))
		}
	}
	return err
}

// Advance moves the instance's clock, and returns when all that fell due has happened. A client
// over HTTP pings by the wall clock, so the transactions that one is pinging are pinged for it.
func (c *Control) Advance(ctx context.Context, d time.Duration) error {
	if d < 0 {
		return errs.Generic("Time cannot go back by %v", -d)
	}
	for _, t := range c.tracked() {
		if time.Since(t.pingedOverHTTP) < t.timeout {
			defer c.keepPinging(ctx, t.ID, t.timeout/2)()
		}
	}
	c.engine.Clock().Advance(d)
	return nil
}

func (c *Control) keepPinging(ctx context.Context, id yt.TxID, period time.Duration) (stop func()) {
	var (
		mu      sync.Mutex // a timer may fire in a goroutine of its own
		pending = func() bool { return false }
		stopped bool
		ping    func()
	)
	ping = func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped && !errors.Is(c.root.PingTx(ctx, id, nil), yterrors.CodeNoSuchTransaction) {
			pending = c.engine.Clock().After(period, ping).Stop
		}
	}
	ping()
	return func() {
		mu.Lock()
		defer mu.Unlock()
		stopped = true
		pending()
	}
}
