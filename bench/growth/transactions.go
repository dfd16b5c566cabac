//go:build unix

package main

import (
	"errors"
	"time"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
)

var transactionPaths = []path{
	{"transactions/many", 2000, "transactions", manyTransactions},
	{"transactions/nested", 2000, "children", nestedTransactions},
	{"transactions/deep", 3, "levels", deepTransactions},
	{"transactions/large", 4000, "nodes", largeTransaction},
	{"transactions/retries", 5000, "mutation ids", mutationIDs},
	{"locks/shared", 1000, "holders", sharedLocks},
	{"locks/queue", 300, "waiters", lockQueue},
	{"time/expiration", 1000, "nodes", expiration},
	{"time/blocked-expiration", 300, "nodes", blockedExpiration},
	{"time/leases", 1000, "transactions", leases},
}

func under(id yt.TxID) *yt.TransactionOptions { return &yt.TransactionOptions{TransactionID: id} }

// start begins a transaction that needs no ping for an hour. The zero parent is none.
func start(c yt.Client, parent yt.TxID) (yt.TxID, error) {
	return c.StartTx(ctx, &yt.StartTxOptions{Timeout: new(yson.Duration(time.Hour)), TransactionOptions: under(parent)})
}

func (t *trial) begin(c yt.Client) yt.Tx {
	tx, err := c.BeginTx(ctx, nil)
	t.Check(err)
	return tx
}

// startWriters has each of n transactions add a child to one directory.
func startWriters(t *trial, c yt.Client, parent yt.TxID) []yt.TxID {
	t.Check(create(c, dir, yt.NodeMap, nil))
	ids := make([]yt.TxID, t.n)
	t.each("start and write in each", func(i int) (err error) {
		if ids[i], err = start(c, parent); err != nil {
			return err
		}
		return c.SetNode(ctx, nth(dir, i), i, &yt.SetNodeOptions{TransactionOptions: under(ids[i])})
	})
	return ids
}

func manyTransactions(t *trial) {
	c := t.open()
	ids := startWriters(t, c, yt.TxID{})
	t.repeat("ping one", fixed, 20_000, func(i int) error { return c.PingTx(ctx, ids[t.item(i)], nil) })
	t.repeat("get one's attribute", fixed, 1000, func(i int) error {
		return get(c, yt.NodeID(ids[t.item(i)]).YPath().Attr("timeout"))
	})
	t.repeat("list", proportional, 10, func(int) error { return list(c, "//sys/transactions", t.n, nil) })
	t.each("commit each", func(i int) error { return c.CommitTx(ctx, ids[i], nil) })
	t.Check(holds(c, dir.Attr("count"), t.n))
}

func nestedTransactions(t *trial) {
	c := t.open()
	parent := t.begin(c)
	ids := startWriters(t, c, parent.ID())
	t.each("commit each", func(i int) error { return c.CommitTx(ctx, ids[i], nil) })
	t.each("start each again", func(int) error { return errOf(start(c, parent.ID())) })
	t.once("abort the parent", proportional, parent.Abort)
}

func deepTransactions(t *trial) {
	c, ids := t.open(), []yt.TxID{{}}
	t.Check(c.SetNode(ctx, dir, numbered(10), nil))
	for i := range t.n {
		id, err := start(c, ids[i])
		t.Check(err)
		ids = append(ids, id)
	}
	innermost := &yt.SetNodeOptions{TransactionOptions: under(ids[t.n])}
	t.repeat("write in the innermost", proportional, 5000, func(i int) error { return c.SetNode(ctx, nth(dir, i%10), i, innermost) })
	t.each("commit each", func(i int) error { return c.CommitTx(ctx, ids[t.n-i], nil) })
}

func largeTransaction(t *trial) {
	c := t.open()
	tx := t.begin(c)
	t.each("create each", func(i int) error { return tx.SetNode(ctx, nth(dir, i), i, withParents) })
	t.repeat("list", proportional, 10, func(int) error { return list(tx, dir, t.n, nil) })
	t.once("commit", proportional, tx.Commit)
	tx = t.begin(c)
	t.each("remove each", func(i int) error { return tx.RemoveNode(ctx, nth(dir, i), nil) })
	t.once("abort", proportional, tx.Abort)
}

func mutationIDs(t *trial) {
	c := t.cluster()
	set := func(i int) error {
		return c.SetNode(ctx, dir, i, &yt.SetNodeOptions{MutatingOptions: &yt.MutatingOptions{MutationID: yt.MutationID(guid.New())}})
	}
	t.each("set with each", set)
	t.once("forget them", proportional, func() error {
		c.Advance(time.Hour)
		return set(0)
	})
}

// lockers starts n transactions, and makes the node that they will lock.
func lockers(t *trial, c yt.Client) []yt.Tx {
	t.Check(create(c, dir, yt.NodeMap, nil))
	txs := make([]yt.Tx, t.n)
	for i := range txs {
		id, err := start(c, yt.TxID{})
		t.Check(err)
		txs[i], err = c.AttachTx(ctx, id, nil)
		t.Check(err)
	}
	return txs
}

func sharedLocks(t *trial) {
	c := t.open()
	txs := lockers(t, c)
	for _, mode := range []yt.LockMode{yt.LockSnapshot, yt.LockShared} {
		t.each("take each "+string(mode)+" lock", func(i int) error { return errOf(txs[i].LockNode(ctx, dir, mode, nil)) })
		t.each("release each", func(i int) error { return txs[i].UnlockNode(ctx, dir, nil) })
	}
}

func lockQueue(t *trial) {
	c := t.open()
	txs, locks := lockers(t, c), make([]yt.NodeID, t.n)
	t.each("queue each", func(i int) error {
		lock, err := txs[i].LockNode(ctx, dir, yt.LockExclusive, &yt.LockNodeOptions{Waitable: true})
		locks[i] = yt.NodeID(lock.LockID)
		return err
	})
	t.each("hand the lock to each", func(i int) error {
		return errors.Join(holds(c, locks[i].YPath().Attr("state"), "acquired"), txs[i].Commit())
	})
}

func createExpiring(c yt.Client, i int) error {
	return create(c, nth(dir, i), yt.NodeMap, map[string]any{"expiration_timeout": 600_000 + i})
}

func expiration(t *trial) {
	c := t.cluster()
	t.each("create each", func(i int) error { return createExpiring(c, i) })
	t.repeat("move the clock a little", fixed, 1000, func(int) error {
		c.Advance(time.Millisecond)
		return nil
	})
	t.once("expire all", proportional, func() error {
		c.Advance(time.Hour)
		return holds(c, dir.Attr("count"), 0)
	})
}

func blockedExpiration(t *trial) {
	c := t.cluster()
	txs := lockers(t, c)
	for i, tx := range txs {
		t.Check(createExpiring(c, i))
		t.Check(errOf(tx.LockNode(ctx, nth(dir, i), yt.LockExclusive, nil)))
	}
	c.Advance(30 * time.Minute)
	polling := &yt.NodeExistsOptions{AccessTrackingOptions: &yt.AccessTrackingOptions{SuppressExpirationTimeoutRenewal: true}}
	t.each("release each lock", func(i int) error {
		if err := txs[i].Commit(); err != nil {
			return err
		}
		// Advance would wait for the removal, but it takes a pass over the open transactions.
		for {
			if exists, err := c.NodeExists(ctx, nth(dir, i), polling); err != nil || !exists {
				return err
			}
			time.Sleep(50 * time.Microsecond)
		}
	})
}

func leases(t *trial) {
	c := t.cluster()
	lockers(t, c)
	t.once("expire all", proportional, func() error {
		c.Advance(2 * time.Hour)
		return list(c, "//sys/transactions", 0, nil)
	})
}
