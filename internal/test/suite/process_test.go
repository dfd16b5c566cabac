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
	"github.com/miniyt/miniyt/yt/yterrors"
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
		stop := b.run("a")
		b.deposit(5)
		b.await("a", 5)
		b.remake()
		b.deposit(3)
		b.await("a", 8)
		_ = stop()
		b.remake()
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

func (b *bank) reshard(partitions int) {
	ctx := b.t.Context()
	Check(b.t, b.client.UnmountTable(ctx, depositsPath, nil))
	Check(b.t, b.client.ReshardTable(ctx, depositsPath, &yt.ReshardTableOptions{TabletCount: &partitions}))
	Check(b.t, b.client.MountTable(ctx, depositsPath, nil))
}

func (b *bank) depositIn(partition, count int) {
	for range count {
		Check(b.t, b.client.InsertRows(b.t.Context(), depositsPath, []any{map[string]any{"$tablet_index": partition, "amount": 1}}, nil))
	}
}

// byHand registers a consumer, which holds trimming back, and returns what advances it in the first partition.
func (b *bank) byHand() (advance func(offset int64)) {
	const consumer ypath.Path = "//tmp/hand"
	ctx := b.t.Context()
	_, err := b.client.CreateNode(ctx, consumer, yt.NodeQueueConsumer, nil)
	Check(b.t, err)
	Check(b.t, b.client.RegisterQueueConsumer(ctx, depositsPath, consumer, &yt.RegisterQueueConsumerOptions{Vital: true}))
	return func(offset int64) {
		Check(b.t, b.client.AdvanceQueueConsumer(ctx, consumer, depositsPath, 0, offset, nil))
	}
}

func (b *bank) remake() {
	Check(b.t, b.client.RemoveNode(b.t.Context(), depositsPath, nil))
	ensured[deposit](b.t, b.client, depositsPath)
}

func TestProcessStopsIfReshardingMayHaveMovedMessages(t *testing.T) {
	for name, counts := range map[string][]int{"shrunk": {1}, "shrunk and grown": {1, 2}} {
		t.Run(name, func(t *testing.T) {
			eachBank(t, func(t *testing.T, b *bank) {
				b.byHand()
				b.reshard(2)
				b.depositIn(1, 3)
				stop := b.run("a")
				b.await("a", 3)
				_ = stop()
				for _, count := range counts {
					b.reshard(count)
				}
				b.depositIn(len(counts)-1, 4)
				err := b.deposits.Process(t.Context(), "a", func(yt.TabletTx, miniyt.Message[deposit]) error {
					return errors.New("a message was handled")
				})
				if !errors.Is(err, yterrors.CodeConsumerOffsetConflict) {
					t.Fatalf("Process = %v", err)
				}
				Check(t, b.client.RemoveNode(t.Context(), depositsPath+".a", nil))
				b.run("a")
				b.await("a", 3+7)
			})
		})
	}
}

func TestProcessNoticesReshardingBetweenTwoPulls(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		b.byHand()
		b.reshard(2)
		b.depositIn(1, 3)
		done := make(chan error, 1)
		go func() {
			done <- b.deposits.Process(t.Context(), "a", func(tx yt.TabletTx, m miniyt.Message[deposit]) error {
				return b.add(tx, "a", m.Value.Amount)
			})
		}()
		b.await("a", 3)
		b.reshard(1)
		if err := <-done; !errors.Is(err, yterrors.CodeConsumerOffsetConflict) {
			t.Errorf("Process = %v", err)
		}
		b.await("a", 3)
	})
}

func TestProcessGoesOnInAQueueThatHasGrown(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		b.reshard(2)
		b.depositIn(1, 3)
		b.run("a")
		eventually(t, "the queue is trimmed", func() bool { return b.queued() == 0 })
		b.reshard(3)
		for partition := range 3 {
			b.depositIn(partition, 1)
		}
		b.await("a", 6)
	})
}

func TestProcessDoesNotTrimByTheOffsetsOfAnEarlierQueue(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		ctx, advance := t.Context(), b.byHand()
		b.deposit(3)
		advance(3)
		b.remake()
		b.reshard(2)
		b.depositIn(0, 4)
		b.depositIn(1, 1)
		b.run("a")
		b.await("a", 5)
		// Partitions are trimmed in order, so the second tells that the first has had its turn.
		Check(t, b.client.AdvanceQueueConsumer(ctx, "//tmp/hand", depositsPath, 1, 1, nil))
		eventually(t, "the second partition is trimmed", func() bool { return b.queued() < 5 })
		if left := b.queued(); left != 4 {
			t.Errorf("%d messages are left, want 4", left)
		}
		advance(4)
		eventually(t, "the queue is trimmed", func() bool { return b.queued() == 0 })
	})
}

func TestProcessOrHandOffsetsOfAnEarlierQueueDoNotAutoTrim(t *testing.T) {
	// Each sets up a consumer, and returns what takes it to the end of the queue.
	for name, consumer := range map[string]func(*bank) func(offset, total int64){
		"hand": func(b *bank) func(offset, total int64) {
			advance := b.byHand()
			return func(offset, _ int64) { advance(offset) }
		},
		"runner": func(b *bank) func(offset, total int64) {
			return func(_, total int64) {
				stop := b.run("a")
				b.await("a", total)
				_ = stop()
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := Open(t)
			b := &bank{t, c, ensured[deposit](t, c, depositsPath), ensured[takings](t, c, "//tmp/balances")}
			catchUp := consumer(b)
			b.deposit(3)
			catchUp(3, 3)
			b.remake()
			b.deposit(4)
			Check(t, c.SetNode(t.Context(), depositsPath.Attr("auto_trim_config"), map[string]any{"enable": true}, nil))
			passTime(c, 2*time.Second)
			if left := b.queued(); left != 4 {
				t.Fatalf("%d messages are left, want 4", left)
			}
			catchUp(4, 7)
			eventually(t, "the queue is trimmed", func() bool { return b.queued() == 0 })
		})
	}
}

func TestProcessShowsEveryReadTheEarlierMessages(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		const count = 20
		ctx, path := t.Context(), b.balances.Path()
		first := func(rows yt.TableReader, err error) (old takings, _ error) {
			if err != nil {
				return old, nil // a handler that ignores the refusal must not get through either
			}
			defer rows.Close()
			if rows.Next() {
				err = rows.Scan(&old)
			}
			return old, err
		}
		reads := map[string]func(tx yt.TabletTx) (takings, error){
			"lookup": func(tx yt.TabletTx) (takings, error) {
				return first(tx.LookupRows(ctx, path, []any{map[string]any{"name": "lookup"}}, nil))
			},
			"select": func(tx yt.TabletTx) (takings, error) {
				return first(tx.SelectRows(ctx, "* FROM [//tmp/balances] WHERE name = 'select'", nil))
			},
			"sql": func(tx yt.TabletTx) (takings, error) {
				for old, err := range miniyt.Query[takings](ctx, b.client, "SELECT * FROM `//tmp/balances` WHERE name = 'sql'", tx) {
					return old, err
				}
				return takings{}, nil
			},
		}
		b.byHand()
		b.deposit(count)
		for name, read := range reads {
			running, stop := context.WithCancel(ctx)
			done := make(chan error)
			go func() {
				done <- b.deposits.Process(running, name, func(tx yt.TabletTx, m miniyt.Message[deposit]) error {
					if m.Offset < 3 { // so that the first such read comes amid a batch
						return b.add(tx, name, 1)
					}
					old, err := read(tx)
					return errors.Join(err, tx.InsertRows(ctx, path, []any{takings{name, old.Total + 1}}, nil))
				}, miniyt.Attempts(1))
			}()
			b.await(name, count)
			stop()
			if err := <-done; !errors.Is(err, context.Canceled) {
				t.Error(err)
			}
		}
	})
}

func TestProcessBatchesTheReadsOfTypedTables(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		const count = 50
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		b.deposit(count)
		transactions := map[yt.TxID]bool{}
		err := b.deposits.Process(ctx, "a", func(tx yt.TabletTx, m miniyt.Message[deposit]) error {
			transactions[tx.ID()] = true
			if m.Offset == count-1 {
				stop()
			}
			_, err := b.balances.In(tx).Count(ctx)
			return errors.Join(err, b.add(tx, "a", 1))
		})
		if !errors.Is(err, context.Canceled) || len(transactions) >= count {
			t.Errorf("after %d transactions, Process = %v", len(transactions), err)
		}
	})
}

func TestProcessDoesNotBlameAMessageForAnUnmountedTable(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		b.deposit(1)
		Check(t, b.client.UnmountTable(ctx, b.balances.Path(), nil))
		calls := 0
		err := b.deposits.Process(ctx, "a", func(tx yt.TabletTx, _ miniyt.Message[deposit]) error {
			if calls++; calls == 3 {
				stop()
			}
			return b.add(tx, "a", 1)
		}, miniyt.Attempts(1))
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("Process = %v", err)
		}
		Check(t, b.client.MountTable(t.Context(), b.balances.Path(), nil))
		b.run("a")
		b.await("a", 1)
	})
}

func TestProcessMountsItsConsumer(t *testing.T) {
	eachBank(t, func(t *testing.T, b *bank) {
		_, err := b.client.CreateNode(t.Context(), depositsPath+".a", yt.NodeQueueConsumer, nil)
		Check(t, err)
		Check(t, b.client.UnmountTable(t.Context(), depositsPath+".a", nil))
		b.deposit(2)
		b.run("a")
		b.await("a", 2)
	})
}

// A cluster fills in the consumer's meta for such a queue, and a migration replaces its tablets.
func TestProcessGoesOnAfterAMigrationOfAQueueWithTimestamps(t *testing.T) {
	type stamped struct {
		Amount    int64   `yson:"amount"`
		Timestamp *uint64 `yson:"$timestamp"`
	}
	type remarked struct {
		Amount    int64   `yson:"amount"`
		Note      *string `yson:"remark"`
		Timestamp *uint64 `yson:"$timestamp"`
	}
	eachBank(t, func(t *testing.T, b *bank) {
		ctx := t.Context()
		Check(t, b.client.RemoveNode(ctx, depositsPath, nil))
		ensured[stamped](t, b.client, depositsPath)
		b.byHand()
		b.reshard(2)
		b.depositIn(1, 2)
		stop := b.run("a")
		b.await("a", 2)
		_ = stop()
		_, err := miniyt.EnsureTable[remarked](ctx, b.client, depositsPath, miniyt.Migrate("remarks", func(old stamped) (remarked, error) {
			return remarked{Amount: old.Amount}, nil
		}))
		Check(t, err)
		b.depositIn(1, 1)
		b.run("a")
		b.await("a", 3)
	})
}
