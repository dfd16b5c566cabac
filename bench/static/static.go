// Package static measures bulk writes, reads, seeks and small appends of static tables.
package static

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"slices"

	_ "github.com/mattn/go-sqlite3" // the peer

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Workloads are the workloads of this package.
var Workloads = []harness.Workload{
	{Name: "static/memory", Run: func(b *harness.B) { bulk(b, "in memory", ":memory:") }},
	{Name: "static/disk", Run: func(b *harness.B) {
		bulk(b, "on disk", filepath.Join(b.TempDir(), "peer.db")+"?_sync=FULL", miniyt.Dir(b.TempDir()))
	}},
	{Name: "static/appends", Run: appends},
	{Name: "static/budget", Run: pastBudget},
	{Name: "static/arrow", Run: readAsArrow},
}

const (
	peer            = "SQLite"
	path ypath.Path = "//tmp/events"
)

type event struct {
	ID     int64   `yson:"id,key"`
	User   int64   `yson:"user"`
	Page   string  `yson:"page"`
	Amount float64 `yson:"amount"`
}

func events(n int) iter.Seq[event] {
	pages := make([]string, 500)
	for i := range pages {
		pages[i] = fmt.Sprintf("/catalog/section-%d", i)
	}
	return func(yield func(event) bool) {
		r := rand.New(rand.NewPCG(1, 2))
		for i := range int64(n) {
			if !yield(event{ID: i, User: r.Int64N(1e6), Page: pages[r.IntN(len(pages))], Amount: float64(r.IntN(1e5)) / 100}) {
				return
			}
		}
	}
}

func open(b *harness.B, options ...miniyt.Option) miniyt.Client {
	c, err := miniyt.Open(options...)
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	return c
}

func openPeer(b *harness.B, source string) *sql.DB {
	db, err := sql.Open("sqlite3", source)
	b.Check(err)
	b.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	_, err = db.Exec("CREATE TABLE events (id INTEGER PRIMARY KEY, user INTEGER, page TEXT, amount REAL)")
	b.Check(err)
	return db
}

func prepare(b *harness.B, db *sql.DB, query string) *sql.Stmt {
	statement, err := db.Prepare(query)
	b.Check(err)
	return statement
}

const insertEvent = "INSERT INTO events VALUES (?, ?, ?, ?)"

func insert(statement *sql.Stmt, rows iter.Seq[event]) error {
	for e := range rows {
		if _, err := statement.Exec(e.ID, e.User, e.Page, e.Amount); err != nil {
			return err
		}
	}
	return nil
}

// digest sums what a read gave, so that contenders can be held to one result.
type digest int64

func (d *digest) add(e event) { *d += digest(e.ID + e.User + int64(len(e.Page)) + int64(e.Amount)) }

func (d *digest) read(c miniyt.Client, from ypath.YPath) error {
	for e, err := range miniyt.ReadRows[event](context.Background(), c, from) {
		if err != nil {
			return err
		}
		d.add(e)
	}
	return nil
}

func (d *digest) query(statement *sql.Stmt, args ...any) error {
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var e event
		if err := rows.Scan(&e.ID, &e.User, &e.Page, &e.Amount); err != nil {
			return err
		}
		d.add(e)
	}
	return rows.Err()
}

// compareReads times two reads that must give the same rows.
func compareReads(b *harness.B, c *harness.Comparison, items int, ours, theirs func(*digest) error) {
	var got, want digest
	c.Time(harness.Ours, items, func() error { return ours(&got) })
	c.Time(peer, items, func() error { return theirs(&want) })
	if got != want {
		b.Fatalf("the reads disagree: %d and %d", got, want)
	}
}

func readAll(b *harness.B, name string, n int, c miniyt.Client, db *sql.DB) {
	all := prepare(b, db, "SELECT * FROM events")
	compareReads(b, b.Compare(name, "ns/row"), n,
		func(d *digest) error { return d.read(c, path) }, func(d *digest) error { return d.query(all) })
}

func bulk(b *harness.B, where, source string, options ...miniyt.Option) {
	n, c, db := b.Size(1_000_000), open(b, options...), openPeer(b, source)
	write, statement := b.Compare("write structs "+where, "ns/row"), prepare(b, db, insertEvent)
	write.Once(harness.Ours, n, func() error { return miniyt.WriteRows(context.Background(), c, path, events(n)) })
	write.Once(peer, n, func() error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		return errors.Join(insert(tx.Stmt(statement), events(n)), tx.Commit())
	})
	readAll(b, "read structs "+where, n, c, db)

	seeks, between := b.Size(10_000), prepare(b, db, "SELECT * FROM events WHERE id >= ? AND id < ?")
	each := func(read func(d *digest, from int) error) func(*digest) error {
		return func(d *digest) (err error) {
			for i := 0; i < seeks && err == nil; i++ {
				err = read(d, i*7919%n)
			}
			return err
		}
	}
	compareReads(b, b.Compare("read 10 rows by key "+where, "µs/read"), seeks,
		each(func(d *digest, from int) error {
			return d.read(c, path.Rich().AddRange(ypath.Interval(ypath.Key(from), ypath.Key(from+10))))
		}),
		each(func(d *digest, from int) error { return d.query(between, from, from+10) }))
}

func appends(b *harness.B) {
	n, c, db := b.Size(100_000), open(b), openPeer(b, ":memory:")
	write, statement := b.Compare("append one row in memory", "µs/append"), prepare(b, db, insertEvent)
	write.Once(harness.Ours, n, func() error {
		for e := range events(n) {
			if err := miniyt.WriteRows(context.Background(), c, path.Rich().SetAppend(), slices.Values([]event{e})); err != nil {
				return err
			}
		}
		return nil
	})
	write.Once(peer, n, func() error { return insert(statement, events(n)) })
	readAll(b, "read one-row chunks", n, c, db)
}

// pastBudget writes and reads ten times the memory budget, and reports the largest live heap.
func pastBudget(b *harness.B) {
	const budget, rowWeight, mebibyte = 16 << 20, 45, 1 << 20
	n, c := b.Size(10*budget/rowWeight), open(b, miniyt.Dir(b.TempDir()), miniyt.MemoryBudget(budget))
	before, peak := harness.HeapInUse(), 0.0
	var got, want digest
	note := func(d *digest, e event) {
		d.add(e)
		if e.ID%int64(n/10+1) == 0 {
			peak = max(peak, harness.HeapInUse()-before)
		}
	}
	b.Check(miniyt.WriteRows(context.Background(), c, path, func(yield func(event) bool) {
		events(n)(func(e event) bool { note(&want, e); return yield(e) })
	}))
	for e, err := range miniyt.ReadRows[event](context.Background(), c, path) {
		b.Check(err)
		note(&got, e)
	}
	if got != want {
		b.Fatalf("wrote %d and read %d", want, got)
	}
	heap := b.Compare("live heap over a table of ten budgets", "MiB")
	heap.Record(harness.Ours, peak/mebibyte)
	heap.Record("the budget", budget/mebibyte)
	heap.Want("the budget", 1)
}
