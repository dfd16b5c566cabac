package workload

import (
	"context"
	"errors"
	"fmt"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const transactionsDir ypath.Path = "//sys/transactions"

// Released checks that no transaction or lock is left. It may be called until it passes.
func Released(ctx context.Context, c miniyt.Client) error {
	var transactions []struct {
		ID      string        `yson:",value"`
		Timeout yson.Duration `yson:"timeout,attr"`
	}
	if err := c.ListNode(ctx, transactionsDir, &transactions, &yt.ListNodeOptions{Attributes: []string{"timeout"}}); err != nil {
		return err
	}
	for _, tx := range transactions {
		// Those that the catalog has lost hold of have a long lease, which is not worth the wait.
		if tx.Timeout > workLease {
			err := c.SetNode(ctx, transactionsDir.Child(tx.ID).Attr("timeout"), briefLease, nil)
			if err != nil && !errors.Is(err, yterrors.CodeResolveError) {
				return err
			}
		}
	}
	return errors.Join(wantEmpty(ctx, c, transactionsDir), wantEmpty(ctx, c, "//sys/locks"))
}

// Clear removes every table and file of the workloads.
func Clear(ctx context.Context, c miniyt.Client) error {
	return c.RemoveNode(ctx, root, &yt.RemoveNodeOptions{Recursive: true, Force: true})
}

func wantEmpty(ctx context.Context, c miniyt.Client, dir ypath.Path) error {
	var names []string
	if err := c.ListNode(ctx, dir, &names, nil); err != nil || len(names) == 0 {
		return err
	}
	return fmt.Errorf("%s still has %d children, such as %s", dir, len(names), names[0])
}
