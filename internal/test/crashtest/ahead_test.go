package crashtest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
)

func TestARepeatedTransactionThatReadALostCommitFails(t *testing.T) {
	for name, outcome := range map[string]error{"read-only": nil, "failing": errors.New("its own error")} {
		t.Run(name, func(t *testing.T) {
			var failing atomic.Bool
			syncing, read := make(chan struct{}), make(chan struct{})
			disk := vfs.WithHook(vfs.NewMem(), func(op vfs.Op, name string) error {
				if op != vfs.OpSync || !strings.HasSuffix(name, ".journal") || !failing.Swap(false) {
					return nil
				}
				close(syncing)
				<-read
				return syscall.EIO
			})
			c, err := miniyt.Open(onDisk(store.Options{Dir: dataDir, FS: disk}))
			check(t, err)
			defer c.Close()
			ctx := t.Context()
			table, err := miniyt.EnsureTable[textRow](ctx, c, "//tmp/t")
			check(t, err)

			lost := make(chan error)
			beforeRetry := func() {
				failing.Store(true)
				go func() { lost <- table.Put(ctx, textRow{1, "lost"}) }()
				<-syncing
			}
			var seen textRow
			retrying := &hookedBegin{Client: c, second: beforeRetry}
			err = miniyt.Transact(ctx, retrying, func(tx yt.TabletTx) (err error) {
				if retrying.begun == 1 {
					return errors.Join(table.In(tx).Put(ctx, textRow{1, "loser"}), table.Put(ctx, textRow{1, "winner"}))
				}
				defer close(read)
				seen, _, err = table.In(tx).Get(ctx, 1)
				return errors.Join(err, outcome)
			})
			if seen.Text != "lost" || !errors.Is(err, syscall.EIO) || !errors.Is(<-lost, syscall.EIO) {
				t.Errorf("the transaction read %q, and gave %v", seen.Text, err)
			}
			if kept, _, err := table.Get(ctx, 1); err != nil || kept.Text != "winner" {
				t.Errorf("others read %q, %v", kept.Text, err)
			}
		})
	}
}

// hookedBegin calls a function before it begins its second tablet transaction.
type hookedBegin struct {
	miniyt.Client
	begun  int
	second func()
}

func (h *hookedBegin) BeginTabletTx(ctx context.Context, options *yt.StartTabletTxOptions) (yt.TabletTx, error) {
	h.begun++
	if h.begun == 2 {
		h.second()
	}
	return h.Client.BeginTabletTx(ctx, options)
}
