package suite

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestTransactionSurvivesARestartAndThenExpires(t *testing.T) {
	dir := miniyt.Dir(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		c := Open(t, dir)
		makeFile(t, c, someFile, []byte("old"))
		id, err := c.StartTx(t.Context(), &yt.StartTxOptions{Timeout: new(yson.Duration(time.Minute))})
		Check(t, err)
		in := &yt.TransactionOptions{TransactionID: id}
		Check(t, tryWriteFile(t.Context(), c, someFile, noise(40<<10), &yt.WriteFileOptions{TransactionOptions: in}))
		Check(t, c.Close())

		time.Sleep(time.Hour)
		c = Open(t, dir)
		time.Sleep(50 * time.Second)
		wantFile(t, c, someFile, &yt.ReadFileOptions{TransactionOptions: in}, noise(40<<10))
		WantCode(t, tryWriteFile(t.Context(), c, someFile, nil, nil), yterrors.CodeConcurrentTransactionLockConflict)

		time.Sleep(20 * time.Second)
		synctest.Wait()
		WantCode(t, c.CommitTx(t.Context(), id, nil), yterrors.CodeNoSuchTransaction)
		wantFile(t, c, someFile, nil, []byte("old"))
	})
}

func TestForkOfADurableInstanceIsItsOwn(t *testing.T) {
	dir := miniyt.Dir(t.TempDir())
	c := Open(t, dir)
	makeFile(t, c, someFile, noise(40<<10))
	fork, err := c.Fork()
	Check(t, err)
	defer func() { Check(t, fork.Close()) }()
	Check(t, tryWriteFile(t.Context(), fork, someFile.Rich().SetAppend(), noise(50<<10), nil))
	Check(t, c.Close())

	c = Open(t, dir)
	wantFile(t, c, someFile, nil, noise(40<<10))
	Check(t, c.RemoveNode(t.Context(), someFile, nil))
	wantFile(t, fork, someFile, nil, append(noise(40<<10), noise(50<<10)...))
}

func TestTabletTransactionEndsAtARestart(t *testing.T) {
	dir := miniyt.Dir(t.TempDir())
	c := Open(t, dir)
	id, err := c.StartTabletTx(t.Context(), nil)
	Check(t, err)
	Check(t, c.Close())
	WantCode(t, Open(t, dir).CommitTx(t.Context(), id, nil), yterrors.CodeNoSuchTransaction)
}
