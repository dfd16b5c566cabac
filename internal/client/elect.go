package client

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// leaseTimeout is for how long a holder that has died keeps its lock.
const leaseTimeout = 10 * time.Second

// leaderKey is that of an election. An exclusive lock would keep migrations and new tables out of a folder.
const leaderKey = "leader"

// Lease waits for a lock on a node that conflicts only with those of the same key; the empty one is an election's.
// It returns the transaction that holds the lock until it, or ctx, ends.
func Lease(ctx context.Context, c yt.Client, node ypath.YPath, key, title string) (yt.Tx, error) {
	tx, err := c.BeginTx(ctx, &yt.StartTxOptions{Timeout: new(yson.Duration(leaseTimeout)), Attributes: map[string]any{"title": title}})
	if err != nil {
		return nil, err
	}
	options := &yt.LockNodeOptions{Waitable: true, AttributeKey: new(cmp.Or(key, leaderKey))}
	lock, err := tx.LockNode(ctx, node, yt.LockShared, options)
	if err == nil {
		err = awaitLock(ctx, c, ypath.Path("#"+lock.LockID.String()))
	}
	if err != nil {
		return nil, errors.Join(err, tx.Abort())
	}
	return tx, nil
}

func awaitLock(ctx context.Context, c yt.Client, lock ypath.Path) error {
	const longestPause = 250 * time.Millisecond
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		var state string
		if err := c.GetNode(ctx, lock.Attr("state"), &state, nil); err != nil || state == "acquired" {
			return err
		}
		if err := clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Fenced returns the options of a tablet transaction that commits only while a lease lasts.
func Fenced(lease yt.Tx) *yt.StartTabletTxOptions {
	return &yt.StartTabletTxOptions{PrerequisiteTransactionIDs: []yt.TxID{lease.ID()}}
}
