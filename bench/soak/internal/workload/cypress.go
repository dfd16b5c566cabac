package workload

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	expiringDir = root + "/expiring"
	keptItems   = 40
)

// gardener edits a map of nodes in nested transactions, and a list outside any. No name is used twice.
type gardener struct {
	dir    ypath.Path
	number int
	serial int64
	items  model[map[string]int64]
	log    model[[]int64]
}

func prepareCypress(ctx context.Context, c miniyt.Client) error {
	return create(ctx, c, expiringDir, yt.NodeMap)
}

func joinCypress(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	g := &gardener{dir: home("cypress", number), number: number}
	g.items.known = map[string]int64{}
	if err := create(ctx, c, g.dir.Child("items"), yt.NodeMap); err != nil {
		return nil, err
	}
	_, err := c.CreateNode(ctx, g.dir.Child("log"), yt.NodeDocument, &yt.CreateNodeOptions{Attributes: map[string]any{"value": []int64{}}})
	return g, err
}

func (g *gardener) fresh() string {
	g.serial++
	return fmt.Sprintf("n%d_%09d", g.number, g.serial)
}

func (g *gardener) item(name string) ypath.Path { return g.dir.Child("items").Child(name) }

func (g *gardener) Step(ctx context.Context, c Client) error {
	switch c.Rand.IntN(4) {
	case 0:
		return g.editLog(ctx, c)
	case 1:
		return g.litter(ctx, c)
	default:
		return g.editItems(ctx, c)
	}
}

// editLog sends commands that would show if a retry applied them twice.
func (g *gardener) editLog(ctx context.Context, c Client) error {
	path := g.dir.Child("log")
	if len(g.log.known) >= keptItems {
		return g.log.change(g.log.known[1:], func() error { return c.RemoveNode(ctx, path.Child("0"), nil) })
	}
	g.serial++
	return g.log.change(append(slices.Clone(g.log.known), g.serial), func() error { return c.SetNode(ctx, path.Child("end"), g.serial, nil) })
}

// editItems adds a node, copies it, moves the copy and removes the oldest, all in one transaction.
func (g *gardener) editItems(ctx context.Context, c Client) error {
	added, copied, moved, value := g.fresh(), g.fresh(), g.fresh(), c.Rand.Int64()
	next := maps.Clone(g.items.known)
	next[added], next[moved] = value, value
	removed := slices.Sorted(maps.Keys(next))[:max(0, len(next)-keptItems)]
	for _, name := range removed {
		delete(next, name)
	}
	return g.items.change(next, func() error {
		return c.inTx(ctx, func(tx yt.Tx) error {
			if err := setNested(ctx, tx, g.item(added), value, yt.Tx.Commit); err != nil {
				return err
			}
			if err := setNested(ctx, tx, g.item(g.fresh()), value, yt.Tx.Abort); err != nil {
				return err
			}
			if _, err := tx.CopyNode(ctx, g.item(added), g.item(copied), nil); err != nil {
				return err
			}
			for _, name := range removed {
				if err := tx.RemoveNode(ctx, g.item(name), nil); err != nil {
					return err
				}
			}
			_, err := tx.MoveNode(ctx, g.item(copied), g.item(moved), nil)
			return err
		})
	})
}

func setNested(ctx context.Context, parent yt.Tx, path ypath.Path, value int64, end func(yt.Tx) error) error {
	tx, err := parent.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := tx.SetNode(ctx, path, value, nil); err != nil {
		return err
	}
	return end(tx)
}

// litter leaves the server something to clear away: a node that expires, and an abandoned transaction
// that has locked it and made an item.
func (g *gardener) litter(ctx context.Context, c Client) error {
	path := expiringDir.Child(g.fresh())
	options := &yt.CreateNodeOptions{Attributes: map[string]any{"expiration_timeout": briefLease}}
	if _, err := c.CreateNode(ctx, path, yt.NodeMap, options); err != nil {
		return err
	}
	within, err := c.abandonedTx(ctx)
	if err != nil {
		return err
	}
	if err := c.SetNode(ctx, g.item(g.fresh()), -1, &yt.SetNodeOptions{TransactionOptions: within}); err != nil {
		return err
	}
	// If the node has expired already, this makes another, which goes with the transaction.
	return c.SetNode(ctx, path.Child("child"), 1, &yt.SetNodeOptions{TransactionOptions: within, Recursive: true})
}

func (g *gardener) Check(ctx context.Context, c Client) error {
	var (
		items map[string]int64
		log   []int64
	)
	if err := c.GetNode(ctx, g.dir.Child("items"), &items, nil); err != nil {
		return err
	}
	if err := g.items.observe("items", items); err != nil {
		return err
	}
	if err := c.GetNode(ctx, g.dir.Child("log"), &log, nil); err != nil {
		return err
	}
	return g.log.observe("log", log)
}

func finishCypress(ctx context.Context, c miniyt.Client) error { return wantEmpty(ctx, c, expiringDir) }
