// Package doors measures the same small and large jobs through each interface that users call. The peer of those in the
// process is SQLite through database/sql, and that of the others is the same behind net/http, with rows as JSON.
package doors

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
)

// Workloads are those of this package.
var Workloads = []harness.Workload{
	{Name: "doors/typed", Run: beside(typed, inProcess)},
	{Name: "doors/sdk", Run: beside(sdkShaped, inProcess)},
	{Name: "doors/sql", Run: beside(databaseSQL, inProcess)},
	{Name: "doors/dial", Run: beside(dialled, behindHTTP)},
	{Name: "doors/http", Run: beside(plainHTTP, behindHTTP)},
	{Name: "doors/rpc", Run: beside(overRPC, behindHTTP)},
	{Name: "doors/formats", Run: formats},
	{Name: "doors/features", Run: features},
	{Name: "doors/command", Run: command},
}

const (
	keyedPath  = "//home/tickets"
	staticPath = "//home/archive"
)

type ticket struct {
	ID       int64   `yson:"id,key" json:"id"`
	Title    string  `yson:"title" json:"title"`
	Body     string  `yson:"body" json:"body"`
	Owner    int64   `yson:"owner" json:"owner"`
	Estimate float64 `yson:"estimate" json:"estimate"`
	Closed   bool    `yson:"closed" json:"closed"`
}

func tickets(n int) []ticket {
	r, all := rand.New(rand.NewPCG(7, 7)), make([]ticket, n)
	for i := range all {
		var body []byte
		for range 5 + r.IntN(30) {
			body = fmt.Appendf(body, "w%x ", r.IntN(5000))
		}
		all[i] = ticket{int64(i), fmt.Sprint("ticket ", r.Int32()), string(body), r.Int64N(300), float64(r.IntN(80)) + 0.5, r.IntN(3) == 0}
	}
	return all
}

// digest sums what a read gave, so that contenders can be held to one result.
type digest int64

func (d *digest) add(t ticket) { *d += digest(t.ID + t.Owner + int64(len(t.Body))) }

// job does one call's work on some tickets. A range is from the first of them, and as long as they are.
type job func(rows []ticket, d *digest) error

// door is one interface. A job that it lacks is nil.
type door struct {
	name                                     string
	put, get, scan, appendStatic, readStatic job
}

func open(b *harness.B) miniyt.Client {
	c, err := miniyt.Open()
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	return c
}

// beside times each job at each size, on an instance and a peer that start empty.
func beside(openOurs, openPeer func(*harness.B) door) func(*harness.B) {
	return func(b *harness.B) {
		all := tickets(b.Size(200_000))
		for _, size := range []int{1, 1000} {
			ours, peer := openOurs(b), openPeer(b)
			ordered := all[:min(len(all), b.Size(20_000)*size)]
			shuffled := slices.Clone(ordered)
			rand.New(rand.NewPCG(1, 1)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			measure := func(what string, rows []ticket, ourJob, peerJob job) {
				if ourJob == nil {
					return
				}
				c := b.Compare(fmt.Sprintf("%s: %s, %d at a time", ours.name, what, size), "µs/row")
				compare(b, c, peer.name, slices.Collect(slices.Chunk(rows, size)), ourJob, peerJob)
			}
			measure("write by key", shuffled, ours.put, peer.put)
			measure("look up", shuffled, ours.get, peer.get)
			measure("read a range", ordered, ours.scan, peer.scan)
			measure("append to a static table", ordered, ours.appendStatic, peer.appendStatic)
			measure("read a static table", ordered, ours.readStatic, peer.readStatic)
		}
	}
}

// compare lets the contenders take turns, each with a fifth of the calls.
func compare(b *harness.B, c *harness.Comparison, peer string, calls [][]ticket, ours, theirs job) {
	var got, want digest
	for turn := range slices.Chunk(calls, (len(calls)+4)/5) {
		rows := len(slices.Concat(turn...))
		run := func(j job, d *digest) error {
			for _, call := range turn {
				if err := j(call, d); err != nil {
					return err
				}
			}
			return nil
		}
		c.Once(harness.Ours, rows, func() error { return run(ours, &got) })
		c.Once(peer, rows, func() error { return run(theirs, &want) })
	}
	if got != want {
		b.Fatalf("the reads disagree: %d and %d", got, want)
	}
	c.Want(peer, 2)
}
