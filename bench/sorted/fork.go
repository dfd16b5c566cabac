package sorted

import (
	"context"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// furnished returns an instance with so many rows in one table, dynamic tables and other nodes.
func furnished(b *harness.B, rows, tables, nodes int) miniyt.Client {
	ctx := context.Background()
	c, err := miniyt.Open()
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	var table *miniyt.Table[row]
	for i := range tables {
		table, err = miniyt.EnsureTable[row](ctx, c, ypath.Path(fmt.Sprintf("//home/tables/%d/%d", i/1000, i)))
		b.Check(err)
		b.Check(table.Put(ctx, row{}))
	}
	for batch := range slices.Chunk(newRows(0, rows), batchRows) {
		b.Check(table.Put(ctx, batch...))
	}
	for i := range nodes {
		b.Check(c.SetNode(ctx, ypath.Path(fmt.Sprintf("//home/nodes/%d/%d", i/1000, i)), i, &yt.SetNodeOptions{Recursive: true}))
	}
	return c
}

func fork(b *harness.B) {
	const small = "ten of each"
	c, times := b.Compare("Fork and Close: a million rows, 10,000 tables, 100,000 nodes", "µs"), b.Size(5000)
	c.Want(small, 2)
	instances := map[string]miniyt.Client{
		harness.Ours: furnished(b, b.Size(1_000_000), b.Size(10_000), b.Size(100_000)), small: furnished(b, 10, 10, 10),
	}
	for range 5 {
		for _, name := range []string{harness.Ours, small} {
			c.Once(name, times, func() error {
				for range times {
					child, err := instances[name].Fork()
					if err != nil {
						return err
					}
					if err := child.Close(); err != nil {
						return err
					}
				}
				return nil
			})
		}
	}
}
