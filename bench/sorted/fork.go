package sorted

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// instance is one to fork, and the path of its large table.
type instance struct {
	miniyt.Client
	large ypath.Path
}

// furnished returns an instance with so many rows in one table, dynamic tables and other nodes.
func furnished(b *harness.B, rows, tables, nodes int) instance {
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
	return instance{c, table.Path()}
}

// fork also writes to the fork, since that is where a lazy copy could hide its cost.
func fork(b *harness.B) {
	const small = "ten of each"
	bare := b.Compare("Fork and Close: a million rows, 10,000 tables, 100,000 nodes", "µs")
	written := b.Compare("the same, with one write to the fork", "µs")
	bare.Want(small, 2)
	instances := map[string]instance{
		harness.Ours: furnished(b, b.Size(1_000_000), b.Size(10_000), b.Size(100_000)), small: furnished(b, 10, 10, 10),
	}
	for range 5 {
		for _, name := range []string{harness.Ours, small} {
			parent := instances[name]
			parent.timeForks(bare, name, b.Size(5000), func(miniyt.Client) error { return nil })
			parent.timeForks(written, name, b.Size(500), func(child miniyt.Client) error {
				return child.InsertRows(context.Background(), parent.large, []any{row{ID: 1}}, nil)
			})
		}
	}
}

func (parent instance) timeForks(c *harness.Comparison, name string, times int, use func(miniyt.Client) error) {
	c.Once(name, times, func() error {
		for range times {
			child, err := parent.Fork()
			if err == nil {
				err = errors.Join(use(child), child.Close())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
