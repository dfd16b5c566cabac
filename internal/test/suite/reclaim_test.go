package suite

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const lockedPath = ypath.Path("//tmp/locked")

// inSession runs work on the instance in dir, and closes it.
func inSession(t *testing.T, dir string, work func(c miniyt.Client)) {
	t.Helper()
	c, err := miniyt.Open(miniyt.Dir(dir))
	Check(t, err)
	defer func() { Check(t, c.Close()) }()
	work(c)
}

func lockIn(t *testing.T, c miniyt.Client, id yt.TxID) {
	t.Helper()
	Check(t, c.SetNode(t.Context(), lockedPath, 1, nil))
	in := &yt.TransactionOptions{TransactionID: id}
	Check(t, c.SetNode(t.Context(), lockedPath, 2, &yt.SetNodeOptions{TransactionOptions: in}))
}

func TestOwnTransactionEndsWithItsInstance(t *testing.T) {
	dir, crashed := t.TempDir(), t.TempDir()
	inSession(t, dir, func(c miniyt.Client) {
		tx, err := c.BeginTx(context.WithoutCancel(t.Context()), nil)
		Check(t, err)
		lockIn(t, c, tx.ID())
		Check(t, c.BackupToDir(t.Context(), crashed)) // what a kill would leave
	})
	for _, dir := range []string{dir, crashed} {
		inSession(t, dir, func(c miniyt.Client) { Check(t, c.SetNode(t.Context(), lockedPath, 3, nil)) })
	}
}

func TestOpensDoNotRenewALeaseForGood(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		var id yt.TxID
		inSession(t, dir, func(c miniyt.Client) {
			var err error
			id, err = c.StartTx(t.Context(), nil)
			Check(t, err)
			lockIn(t, c, id)
		})
		for range 3 {
			time.Sleep(time.Hour)
			inSession(t, dir, func(c miniyt.Client) {
				Check(t, c.PingTx(t.Context(), id, nil))
				synctest.Wait()
			})
		}
		for range 2 {
			time.Sleep(20 * time.Second)
			inSession(t, dir, func(c miniyt.Client) {
				WantCode(t, c.SetNode(t.Context(), lockedPath, 3, nil), yterrors.CodeConcurrentTransactionLockConflict)
			})
		}
		time.Sleep(20 * time.Second)
		inSession(t, dir, func(c miniyt.Client) { Check(t, c.SetNode(t.Context(), lockedPath, 3, nil)) })
	})
}
