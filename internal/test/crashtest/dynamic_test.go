package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { parts["dynamic tables"] = part{dynamicSteps, dumpDynamic} }

const sortedPath, orderedPath = ypath.Path("//tmp/dynamic/sorted"), ypath.Path("//tmp/dynamic/ordered")

func dynamicSteps(rng *rand.Rand) []step {
	sum := schema.Column{Name: "n", Type: schema.TypeInt64, Aggregate: schema.AggregateSum}
	key := schema.Column{Name: "k", Type: schema.TypeString, SortOrder: schema.SortAscending}
	prepare := func(path ypath.Path, columns ...schema.Column) []step {
		return []step{
			create(path, yt.NodeTable, map[string]any{"dynamic": true, "schema": columns}),
			func(ctx context.Context, c yt.Client) error { return c.MountTable(ctx, path, nil) },
		}
	}
	// A delta applied twice, or one table changed without the other, would show in the dump.
	add := func(deleted string) step {
		n := rng.Int64N(1000)
		return func(ctx context.Context, c yt.Client) error {
			return miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
				deltas := []any{map[string]any{"k": "a", "n": n}, map[string]any{"k": "b", "n": -n}}
				return errors.Join(
					tx.InsertRows(ctx, sortedPath, deltas, &yt.InsertRowsOptions{Aggregate: new(true)}),
					tx.DeleteRows(ctx, sortedPath, []any{map[string]any{"k": deleted}}, nil),
					tx.InsertRows(ctx, orderedPath, []any{map[string]any{"n": n}}, nil))
			})
		}
	}
	return append(append(prepare(sortedPath, key, sum), prepare(orderedPath, sum)...),
		add("none"), add("b"), add("none"), add("a"), // enough runs to be merged
		func(ctx context.Context, c yt.Client) error { return c.TrimRows(ctx, orderedPath, 0, 1, nil) },
		func(ctx context.Context, c yt.Client) error {
			return c.SetNode(ctx, sortedPath.Attr("forced_compaction_revision"), 1, nil)
		},
		func(ctx context.Context, c yt.Client) error { return c.RemountTable(ctx, sortedPath, nil) },
	)
}

func dumpDynamic(ctx context.Context, c yt.Client) (text string, err error) {
	for _, path := range []ypath.Path{sortedPath, orderedPath} {
		var state string
		if err := c.GetNode(ctx, path.Attr("tablet_state"), &state, nil); err != nil {
			return text, err
		}
		if text += fmt.Sprintf("%s: %s;", path, state); state != yt.TabletMounted {
			continue
		}
		for r, err := range miniyt.Select[map[string]any](ctx, c, fmt.Sprintf("* FROM [%s] LIMIT 10", path)) {
			if err != nil {
				return text, err
			}
			text += fmt.Sprintf(" %v;", r)
		}
	}
	return text, nil
}
