package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

type deposit struct {
	Amount int64 `yson:"amount"`
}

type takings struct {
	Name  string `yson:"name,key"`
	Total int64  `yson:"total"`
}

const depositsPath ypath.Path = "//tmp/deposits"

// bank adds up deposits, apart for each consumer.
type bank struct {
	t        *testing.T
	client   miniyt.Client
	deposits *miniyt.Table[deposit]
	balances *miniyt.Table[takings]
}

func eachBank(t *testing.T, test func(*testing.T, *bank)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T, ...miniyt.Option) miniyt.Client{"memory": Open, "http": Dial} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := open(t)
			test(t, &bank{t, c, ensured[deposit](t, c, depositsPath), ensured[takings](t, c, "//tmp/balances")})
		})
	}
}

func (b *bank) add(tx yt.TabletTx, name string, amount int64) error {
	old, _, err := b.balances.In(tx).Get(b.t.Context(), name)
	return errors.Join(err, b.balances.In(tx).Put(b.t.Context(), takings{name, old.Total + amount}))
}

// run starts a runner that fails on negative deposits. The result stops it, and returns its error.
func (b *bank) run(name string, options ...miniyt.ProcessOption) (stop func() error) {
	ctx, cancel := context.WithCancel(b.t.Context())
	done := make(chan error, 1)
	go func() {
		done <- b.deposits.Process(ctx, name, func(tx yt.TabletTx, m miniyt.Message[deposit]) error {
			if err := b.add(tx, name, m.Value.Amount); err != nil || m.Value.Amount >= 0 {
				return err
			}
			return errors.New("a negative deposit")
		}, options...)
	}()
	stop = sync.OnceValue(func() error { cancel(); return <-done })
	b.t.Cleanup(func() { _ = stop() })
	return stop
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never happens that %s", what)
		}
	}
}

func (b *bank) await(name string, total int64) {
	b.t.Helper()
	eventually(b.t, fmt.Sprint(name, " has ", total), func() bool {
		got, _, err := b.balances.Get(b.t.Context(), name)
		if Check(b.t, err); got.Total > total {
			b.t.Fatalf("%s has %d, which is over %d", name, got.Total, total)
		}
		return got.Total == total
	})
}

func (b *bank) deposit(count int) {
	for range count {
		Check(b.t, b.deposits.Put(b.t.Context(), deposit{1}))
	}
}

func (b *bank) queued() int64 {
	count, err := b.deposits.Count(b.t.Context())
	Check(b.t, err)
	return count
}

func TestProcessHandlesEachMessageOnceAndTrims(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		ctx := t.Context()
		stopSlow := b.run("slow")
		b.deposit(1)
		b.await("slow", 1)
		if err := stopSlow(); !errors.Is(err, context.Canceled) {
			t.Errorf("Process = %v", err)
		}
		trimmed := 1 - b.queued()

		stops := []func() error{b.run("fast"), b.run("fast"), b.run("fast")}
		Check(t, errors.Join(
			b.client.UnmountTable(ctx, depositsPath, nil),
			b.client.ReshardTable(ctx, depositsPath, &yt.ReshardTableOptions{TabletCount: new(3)}),
			b.client.MountTable(ctx, depositsPath, nil)))
		for _, stop := range stops[1:] {
			b.deposit(50)
			_ = stop()
		}
		b.await("fast", 101-trimmed)
		eventually(t, "what both have passed is trimmed", func() bool { return b.queued() <= 100 })
		b.run("slow")
		b.await("slow", 101)
		eventually(t, "the queue is trimmed", func() bool { return b.queued() == 0 })
	})
}

func TestProcessNoticesAQueueThatIsMadeAnew(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		remake := func() {
			Check(t, b.client.RemoveNode(t.Context(), depositsPath, nil))
			ensured[deposit](t, b.client, depositsPath)
		}
		stop := b.run("a")
		b.deposit(5)
		b.await("a", 5)
		remake()
		b.deposit(3)
		b.await("a", 8)
		_ = stop()
		remake()
		b.deposit(4)
		b.run("a")
		b.await("a", 12)
	})
}

func TestProcessStopsAtAFailingMessageOrParksIt(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		ctx := t.Context()
		Check(t, b.deposits.Put(ctx, deposit{1}, deposit{2}, deposit{-9}, deposit{4}))
		var alone atomic.Int64
		err := b.deposits.Process(ctx, "a", func(tx yt.TabletTx, m miniyt.Message[deposit]) error {
			if m.Value.Amount < 0 {
				alone.Add(1)
				return miniyt.ErrNotFound
			}
			return b.add(tx, "a", m.Value.Amount)
		}, miniyt.Attempts(2))
		if !errors.Is(err, miniyt.ErrNotFound) || !strings.Contains(err.Error(), "offset 2 of partition 0") || alone.Load() != 3 {
			t.Errorf("after %d calls, Process = %v", alone.Load(), err)
		}
		b.await("a", 3)
		b.run("a", miniyt.Attempts(1), miniyt.OnFailure(func(tx yt.TabletTx, m miniyt.Message[deposit], _ error) error {
			return b.add(tx, "parked", -m.Value.Amount)
		}))
		b.await("parked", 9)
		b.await("a", 7)
	})
}
