// Package cypress measures how the cost of a command follows the size of the tree. The peer of each
// figure is the same command in a small tree.
package cypress

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Workloads each set one kind of bulk against a tree of a thousand nodes.
var Workloads = []harness.Workload{
	{Name: "cypress/million-nodes", Run: against("1M nodes", func(b *harness.B, c yt.Client) { fill(b, c, "//tmp/bulk", b.Size(1000), 1000) })},
	{Name: "cypress/wide-directory", Run: against("50,000 children", widen)},
	{Name: "cypress/open-transactions", Run: against("10,000 transactions", openTransactions)},
	{Name: "cypress/commit", Run: commit},
}

const (
	small = "small tree"
	dir   = ypath.Path("//tmp/work/0") // where the measured commands act
	batch = 100                        // children of dir at first
)

var (
	ctx  = context.Background()
	hour = &yt.StartTxOptions{Timeout: new(yson.Duration(time.Hour))}
)

// fill makes so many directories of so many scalars.
func fill(b *harness.B, c yt.Client, top ypath.Path, dirs, each int) {
	for i := range dirs {
		b.Check(c.SetNode(ctx, top.Child(strconv.Itoa(i)), scalars(each), &yt.SetNodeOptions{Recursive: true, Force: true}))
	}
}

func scalars(n int) map[string]int {
	children := make(map[string]int, n)
	for i := range n {
		children[strconv.Itoa(i)] = i
	}
	return children
}

func openSmall(b *harness.B) miniyt.Client {
	c, err := miniyt.Open()
	b.Check(err)
	b.Cleanup(func() { b.Check(c.Close()) })
	fill(b, c, "//tmp/work", 10, batch)
	return c
}

// widen leaves room for one more child.
func widen(b *harness.B, c yt.Client) { fill(b, c, "//tmp/work", 1, max(batch, b.Size(49_999))) }

// openTransactions has each one hold a lock on the directory that is measured.
func openTransactions(b *harness.B, c yt.Client) {
	for i := range b.Size(10_000) {
		id, err := c.StartTx(ctx, hour)
		b.Check(err)
		b.Check(c.SetNode(ctx, dir.Child(fmt.Sprint("pending", i)), i, &yt.SetNodeOptions{TransactionOptions: in(id)}))
	}
}

func in(id yt.TxID) *yt.TransactionOptions { return &yt.TransactionOptions{TransactionID: id} }

type command struct {
	name  string
	count int // enough for a sample of some tens of milliseconds
	run   func(c yt.Client, child ypath.Path, i int) error
}

var commands = []command{
	{"get", 40_000, func(c yt.Client, child ypath.Path, _ int) error {
		var value int
		return c.GetNode(ctx, child, &value, nil)
	}},
	{"set", 10_000, func(c yt.Client, child ypath.Path, i int) error { return c.SetNode(ctx, child, i, nil) }},
	{"create and remove", 2000, func(c yt.Client, _ ypath.Path, _ int) error {
		_, err := c.CreateNode(ctx, dir+"/new", yt.NodeMap, nil)
		return errors.Join(err, c.RemoveNode(ctx, dir+"/new", nil))
	}},
	{"start, replace and commit", 2000, func(c yt.Client, child ypath.Path, _ int) error {
		return inTransaction(c, func(tx *yt.TransactionOptions) error {
			_, err := c.CreateNode(ctx, child, yt.NodeInt64, &yt.CreateNodeOptions{Force: true, TransactionOptions: tx})
			return err
		})
	}},
	{"start, snapshot the directory and commit", 2000, func(c yt.Client, _ ypath.Path, _ int) error {
		tx, err := c.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		_, err = tx.LockNode(ctx, dir, yt.LockSnapshot, nil)
		return errors.Join(err, tx.Commit())
	}},
}

func inTransaction(c yt.Client, fn func(*yt.TransactionOptions) error) error {
	id, err := c.StartTx(ctx, hour)
	if err != nil {
		return err
	}
	return errors.Join(fn(in(id)), c.CommitTx(ctx, id, nil))
}

func against(label string, bulk func(*harness.B, yt.Client)) func(*harness.B) {
	return func(b *harness.B) {
		// The small tree goes first, so that its figures owe nothing to the other's heap.
		c := openSmall(b)
		measure(b, c, label, small)
		bulk(b, c)
		measure(b, c, label, harness.Ours)
	}
}

func measure(b *harness.B, c yt.Client, label, contender string) {
	var children [batch]ypath.Path
	for i := range children {
		children[i] = dir.Child(strconv.Itoa(i))
	}
	for _, cmd := range commands {
		count := b.Size(cmd.count)
		comparison := b.Compare("cypress, "+label+": "+cmd.name, "ns/op")
		comparison.Want(small, 2)
		comparison.Time(contender, count, func() error {
			for i := range count {
				if err := cmd.run(c, children[i%batch], i); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

// commit shows that a commit costs the same for each node that it changed, however many there are.
func commit(b *harness.B) {
	c := openSmall(b)
	const few = "100 nodes"
	comparison := b.Compare("cypress: commit of 40,000 new nodes", "ns/node")
	comparison.Want(few, 2)
	for round := range 3 {
		for contender, count := range map[string]int{few: 100, harness.Ours: b.Size(40_000)} {
			id, err := c.StartTx(ctx, hour)
			b.Check(err)
			path := ypath.Path("//tmp").ChildKey(fmt.Sprint(contender, round))
			b.Check(c.SetNode(ctx, path, scalars(count), &yt.SetNodeOptions{TransactionOptions: in(id)}))
			comparison.Once(contender, count, func() error { return c.CommitTx(ctx, id, nil) })
		}
	}
}
