package miniyt

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Transact runs fn in a tablet transaction, and commits unless fn fails or panics. While the commit
// loses a conflict it runs fn again, until ctx ends, so fn must have no effect outside the transaction.
//
// The transaction sees the tables as they were when it began, and through [Table.In] its own writes too.
// Pass it among the arguments of [Client.Query] to run SQL in it, which sees them as well.
// Only writes conflict. To guard a row that fn only reads, write it back or lock it with LockRows.
func Transact(ctx context.Context, c yt.Client, fn func(tx yt.TabletTx) error) error {
	const (
		eagerAttempts = 2
		firstPause    = 50 * time.Microsecond
		longestPause  = 50 * time.Millisecond
	)
	for attempt, limit := 1, firstPause; ; attempt++ {
		lost, err := attemptTx(ctx, c, fn)
		if !lost {
			return err
		}
		if attempt == 1 {
			ctx = client.Ahead(ctx) // or a row that many write would take one commit for each sync
		}
		if attempt < eagerAttempts {
			continue
		}
		if stopped := clock.Sleep(ctx, rand.N(limit)); stopped != nil {
			return errors.Join(stopped, err)
		}
		limit = min(2*limit, longestPause)
	}
}

// attemptTx also reports whether the commit lost a conflict.
func attemptTx(ctx context.Context, c yt.Client, fn func(yt.TabletTx) error) (lost bool, err error) {
	tx, err := c.BeginTabletTx(ctx, nil)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Abort() }() // after a commit it does nothing; otherwise the lease ends it
	if err := fn(tx); err != nil {
		if stopped := tx.Abort(); stopped != nil && client.Behind(c).InProcess() {
			err = errors.Join(err, stopped) // the disk may have lost what fn has read
		}
		return false, err
	}
	err = tx.Commit()
	return errors.Is(err, yterrors.CodeTransactionLockConflict), err
}
