package workload

import (
	"context"
	"fmt"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// The lock and the counter are different nodes, so that only the lock keeps an increment from being lost.
const (
	mutexPath   = root + "/locks/mutex"
	counterPath = root + "/locks/counter"
)

// counter is a total, and each actor's share of it.
type counter struct {
	Total  int64            `yson:"total"`
	Shares map[string]int64 `yson:"shares"`
}

// incrementer reads and writes the counter under a lock that it queues for.
type incrementer struct {
	name  string
	share model[int64]
}

func prepareLocks(ctx context.Context, c miniyt.Client) error {
	if err := create(ctx, c, mutexPath, yt.NodeMap); err != nil {
		return err
	}
	return c.SetNode(ctx, counterPath, counter{Shares: map[string]int64{}}, nil)
}

func joinLocks(_ context.Context, _ miniyt.Client, number int) (Actor, error) {
	return &incrementer{name: fmt.Sprint(number)}, nil
}

func (a *incrementer) Step(ctx context.Context, c Client) error {
	if c.oneIn(30) {
		return abandonLock(ctx, c)
	}
	next := a.share.known + 1
	return a.share.change(next, func() error {
		return c.inTx(ctx, func(tx yt.Tx) error {
			if err := awaitLock(ctx, tx, mutexPath); err != nil {
				return err
			}
			var total int64
			if err := tx.GetNode(ctx, counterPath.Child("total"), &total, nil); err != nil {
				return err
			}
			if err := tx.SetNode(ctx, counterPath.Child("shares").Child(a.name), next, nil); err != nil {
				return err
			}
			return tx.SetNode(ctx, counterPath.Child("total"), total+1, nil)
		})
	})
}

func abandonLock(ctx context.Context, c Client) error {
	within, err := c.abandonedTx(ctx)
	if err != nil {
		return err
	}
	tx, err := c.AttachTx(ctx, within.TransactionID, nil) // which sends no pings
	if err != nil {
		return err
	}
	_, err = tx.LockNode(ctx, mutexPath, yt.LockExclusive, &yt.LockNodeOptions{Waitable: true})
	return err
}

func awaitLock(ctx context.Context, tx yt.Tx, path ypath.Path) error {
	lock, err := tx.LockNode(ctx, path, yt.LockExclusive, &yt.LockNodeOptions{Waitable: true})
	for err == nil {
		var state string
		err = tx.GetNode(ctx, yt.NodeID(lock.LockID).YPath().Attr("state"), &state, nil)
		if err != nil || state == "acquired" {
			break
		}
		err = Pause(ctx, 20*time.Millisecond)
	}
	return err
}

func (a *incrementer) Check(ctx context.Context, c Client) error {
	var got counter
	if err := c.GetNode(ctx, counterPath, &got, nil); err != nil {
		return err
	}
	var sum int64
	for _, share := range got.Shares {
		sum += share
	}
	if err := same("the counter against its shares", got.Total, sum); err != nil {
		return err
	}
	return a.share.observe("share of the counter", got.Shares[a.name])
}
