package client

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Transact runs fn in a tablet transaction that guards the keys it reads, again for as long as its commit loses
// a conflict. The options may be nil.
func Transact(ctx context.Context, c yt.Client, options *yt.StartTabletTxOptions, fn func(yt.TabletTx) error) error {
	const (
		eagerAttempts = 2
		firstPause    = 50 * time.Microsecond
		longestPause  = 50 * time.Millisecond
	)
	for attempt, limit := 1, firstPause; ; attempt++ {
		lost, err := attemptTx(ctx, c, options, fn)
		if !lost {
			return err
		}
		if attempt == 1 {
			ctx = ahead(ctx) // or a row that many write would take one commit for each sync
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

// attemptTx also reports whether another attempt may succeed.
func attemptTx(ctx context.Context, c yt.Client, options *yt.StartTabletTxOptions, fn func(yt.TabletTx) error) (lost bool, err error) {
	tx, err := c.BeginTabletTx(ctx, options)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Abort() }() // after a commit it does nothing; otherwise the lease ends it
	calls := Behind(tx)
	calls.written.guarding = true
	if err := fn(tx); err != nil {
		if stopped := tx.Abort(); stopped != nil && calls.InProcess() {
			return false, errors.Join(err, stopped) // the disk may have lost what fn has read
		}
		return outdated(err), err
	}
	if err := calls.lockReads(ctx); err != nil {
		return false, err
	}
	err = tx.Commit()
	if err != nil && errors.Is(err, yterrors.CodeUniqueIndexConflict) {
		return calls.written.freeValues(ctx), Duplicate(err)
	}
	return err != nil && errors.Is(err, yterrors.CodeTransactionLockConflict), err
}

// outdated reports whether a read has met a table or an index that a migration made after the transaction began.
func outdated(err error) bool {
	return errors.Is(err, yterrors.CodeTimestampOutOfRange) && errors.Is(err, yterrors.CodeTransactionLockConflict)
}

// Duplicate gives the error of a unique index the code of a duplicate key too.
func Duplicate(conflict error) error {
	return yterrors.Errorf(yterrors.CodeUniqueKeyViolation, "Duplicate value: %w", conflict)
}

type aheadKey struct{}

// ahead returns a context in which tablet transactions start with [command.StartTransaction.Ahead]. Unlike an
// option it is hidden from users, and unlike a method it passes through their wrappers.
func ahead(ctx context.Context) context.Context { return context.WithValue(ctx, aheadKey{}, true) }
