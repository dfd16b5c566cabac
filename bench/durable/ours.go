package durable

import (
	"context"
	"errors"
	"fmt"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const tablePath = "//tmp/rows"

type ours struct {
	client miniyt.Client
	table  *miniyt.Table[Row]
}

func openOurs(dir string) (ours, error) { return withTable(miniyt.Open(miniyt.Dir(dir))) }

func withTable(c miniyt.Client, err error) (ours, error) {
	if err != nil {
		return ours{}, err
	}
	table, err := miniyt.EnsureTable[Row](context.Background(), c, tablePath)
	return ours{c, table}, err
}

func (s ours) commit(rows []Row) error { return s.table.Put(context.Background(), rows...) }

func (s ours) expect(want Row) error {
	got, _, err := s.table.Get(context.Background(), want.ID)
	if err == nil && got != want {
		return fmt.Errorf("read %+v, want %+v", got, want)
	}
	return err
}

func (s ours) count() (int, error) {
	type total struct {
		N int `yson:"n"`
	}
	options := &yt.SelectRowsOptions{InputRowLimit: new(1 << 30)}
	r, err := s.client.SelectRows(context.Background(), "sum(1) AS n FROM ["+tablePath+"] GROUP BY 1", options)
	if err != nil {
		return 0, err
	}
	var t total
	if r.Next() {
		err = r.Scan(&t)
	}
	return t.N, errors.Join(err, r.Err(), r.Close())
}

func (s ours) close() error { return s.client.Close() }

// fork compares a large instance with a small one. A fork is also written to, since that is where
// a lazy copy could hide its cost.
func fork(b *harness.B) {
	const forks, small = 2000, "ten of each"
	bare := b.Compare("fork of 1M rows, 10,000 dynamic tables and 100,000 nodes", "µs")
	written := b.Compare("the same, and one write to the fork", "µs")
	bare.Want(small, 2)
	for _, size := range []struct {
		name                string
		rows, tables, nodes int
	}{{harness.Ours, b.Size(1_000_000), b.Size(10_000), b.Size(100_000)}, {small, 10, 10, 10}} {
		db, err := withTable(miniyt.Open())
		b.Check(err)
		rows := makeRows(size.rows)
		b.Check(load(db, rows, 1, batchSize))
		for i := range size.tables {
			table, err := miniyt.EnsureTable[Row](context.Background(), db.client, ypath.Path(fmt.Sprint("//tmp/table", i)))
			b.Check(err)
			b.Check(table.Put(context.Background(), rows[0]))
		}
		for i := range size.nodes {
			path := ypath.Path(fmt.Sprintf("//tmp/%d/%d", i/1000, i))
			b.Check(db.client.SetNode(context.Background(), path, i, &yt.SetNodeOptions{Recursive: true}))
		}
		repeat := func(use func(miniyt.Client) error) func() error {
			return func() (err error) {
				for i := 0; i < b.Size(forks) && err == nil; i++ {
					var f miniyt.Client
					if f, err = db.client.Fork(); err == nil {
						err = errors.Join(use(f), f.Close())
					}
				}
				return err
			}
		}
		bare.Time(size.name, b.Size(forks), repeat(func(miniyt.Client) error { return nil }))
		written.Time(size.name, b.Size(forks), repeat(func(f miniyt.Client) error {
			return f.InsertRows(context.Background(), tablePath, []any{Row{ID: 1}}, nil)
		}))
		b.Check(db.close())
	}
}
