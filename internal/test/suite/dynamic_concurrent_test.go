package suite

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// racing runs test in memory, and on a simulated disk that takes a checkpoint whenever it can, with and
// without a flush every few rows.
func racing(t *testing.T, test func(*testing.T, yt.Client)) {
	t.Parallel()
	disk := func() store.Options { return store.Options{Dir: "db", FS: vfs.NewMem(), CheckpointBytes: 1} }
	for name, config := range map[string]engine.Config{"memory": {}, "checkpoints": {Disk: disk()}, "runs": {Disk: disk(), FlushBytes: 500}} {
		t.Run(name, func(t *testing.T) {
			e, err := engine.Open(config)
			Check(t, err)
			t.Cleanup(func() { Check(t, errors.Join(e.Check(), e.Close())) })
			test(t, client.New(e, ""))
		})
	}
}

// together runs work in n goroutines, each with a seeded source.
func together(ctx context.Context, n int, work func(ctx context.Context, worker int, random *rand.Rand) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for worker := range n {
		group.Go(func() error { return work(ctx, worker, rand.New(rand.NewPCG(uint64(worker), 6))) })
	}
	return group.Wait()
}

// registerCall is a call on one row, whose value is 0 while there is none.
type registerCall struct {
	kind  string
	value int64
}

func (call registerCall) run(ctx context.Context, c yt.Client, table *miniyt.Table[counter]) (seen int64, err error) {
	switch call.kind {
	case "put":
		return 0, table.Put(ctx, counter{Value: call.value})
	case "delete":
		return 0, table.Delete(ctx, 0)
	case "swap":
		err = miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
			old, _, err := table.In(tx).Get(ctx, 0)
			seen = old.Value
			return errors.Join(err, table.In(tx).Put(ctx, counter{Value: call.value}))
		})
	case "range":
		for r, rangeErr := range table.All(ctx) {
			seen, err = r.Value, rangeErr
		}
	default:
		r, _, err := table.Get(ctx, 0)
		return r.Value, err
	}
	return seen, err
}

var registerModel = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, output any) (bool, any) {
		switch call := input.(registerCall); call.kind {
		case "put":
			return true, call.value
		case "delete":
			return true, int64(0)
		case "swap":
			return output == state, call.value
		default:
			return output == state, state
		}
	},
}

func TestOneKeyIsLinearizable(t *testing.T) {
	racing(t, func(t *testing.T, c yt.Client) {
		table := ensured[counter](t, c, "//tmp/t", miniyt.Retention(0))
		var (
			clock   atomic.Int64
			mu      sync.Mutex
			history []porcupine.Operation
		)
		Check(t, together(t.Context(), 4, func(ctx context.Context, worker int, random *rand.Rand) error {
			for range 250 {
				began := clock.Add(1)
				call := registerCall{[]string{"put", "delete", "swap", "range", "get", "get"}[random.IntN(6)], began}
				seen, err := call.run(ctx, c, table)
				if err != nil {
					return err
				}
				op := porcupine.Operation{ClientId: worker, Input: call, Call: began, Output: seen, Return: clock.Add(1)}
				mu.Lock()
				history = append(history, op)
				mu.Unlock()
			}
			return nil
		}))
		if !porcupine.CheckOperations(registerModel, history) {
			t.Fatal("the history is not linearizable")
		}
	})
}

// ledger is accounts in two tables, whose balances add up to zero. Row 0 of the first counts transfers.
type ledger struct {
	client yt.Client
	tables [2]*miniyt.Table[counter]
}

const ledgerAccounts = 6

// whileMounted runs fn in a transaction, again and again while a tablet is in the wrong state.
func (l ledger) whileMounted(ctx context.Context, fn func(yt.TabletTx) error) error {
	for {
		if err := miniyt.Transact(ctx, l.client, fn); !errors.Is(err, yterrors.CodeTabletNotMounted) {
			return err
		}
	}
}

func (l ledger) transfer(ctx context.Context, random *rand.Rand) error {
	from, to, amount := 1+random.Int64N(ledgerAccounts), 1+random.Int64N(ledgerAccounts), random.Int64N(100)
	return l.whileMounted(ctx, func(tx yt.TabletTx) error {
		add := func(table *miniyt.Table[counter], id, amount int64) error {
			old, _, err := table.In(tx).Get(ctx, id)
			return errors.Join(err, table.In(tx).Put(ctx, counter{id, old.Value + amount}))
		}
		return errors.Join(add(l.tables[0], from, -amount), add(l.tables[1], to, amount), add(l.tables[0], 0, 1))
	})
}

// audit returns the sum of the balances and the number of transfers, from one snapshot.
func (l ledger) audit(ctx context.Context) (total, transfers int64, err error) {
	err = l.whileMounted(ctx, func(tx yt.TabletTx) error {
		total = 0
		for _, table := range l.tables {
			for account, err := range table.In(tx).All(ctx) {
				if err != nil {
					return err
				}
				if account.ID == 0 {
					transfers = account.Value
				} else {
					total += account.Value
				}
			}
		}
		return nil
	})
	return total, transfers, err
}

func (l ledger) disturb(ctx context.Context, path ypath.Path, random *rand.Rand) error {
	c := l.client
	if random.IntN(2) == 0 {
		return errors.Join(c.FreezeTable(ctx, path, nil), c.UnfreezeTable(ctx, path, nil))
	}
	return errors.Join(
		c.UnmountTable(ctx, path, nil),
		c.ReshardTable(ctx, path, &yt.ReshardTableOptions{TabletCount: new(1 + random.IntN(4)), EnableSlicing: true}),
		c.SetNode(ctx, path.Attr("forced_compaction_revision"), 1, nil),
		c.MountTable(ctx, path, nil))
}

func TestTransfersKeepTheirTotal(t *testing.T) {
	const writers, rounds = 3, 60
	racing(t, func(t *testing.T, c yt.Client) {
		l := ledger{c, [2]*miniyt.Table[counter]{
			ensured[counter](t, c, "//tmp/a", miniyt.Retention(0)), ensured[counter](t, c, "//tmp/b", miniyt.Retention(0)),
		}}
		for id := range int64(ledgerAccounts) { // slicing needs a row for each tablet
			Check(t, errors.Join(l.tables[0].Put(t.Context(), counter{ID: 1 + id}), l.tables[1].Put(t.Context(), counter{ID: 1 + id})))
		}
		Check(t, together(t.Context(), writers+2, func(ctx context.Context, worker int, random *rand.Rand) (err error) {
			for i := 0; i < rounds && err == nil; i++ {
				var total int64
				switch worker {
				case writers:
					err = l.disturb(ctx, l.tables[i%2].Path(), random)
				case writers + 1:
					total, _, err = l.audit(ctx)
				default:
					err = l.transfer(ctx, random)
				}
				if total != 0 {
					t.Errorf("a snapshot has the total %d", total)
				}
			}
			return err
		}))
		if total, transfers, err := l.audit(t.Context()); err != nil || total != 0 || transfers != writers*rounds {
			t.Fatalf("total %d after %d transfers (%v), want 0 after %d", total, transfers, err, writers*rounds)
		}
	})
}

func TestReadsOfTheLatestOutrunTheFreeingOfVersions(t *testing.T) {
	type blob struct {
		ID   int64  `yson:"id,key"`
		Data []byte `yson:"data"`
	}
	racing(t, func(t *testing.T, c yt.Client) {
		table, value := ensured[blob](t, c, "//tmp/t", miniyt.Retention(0)), blob{Data: make([]byte, 4<<10)}
		Check(t, table.Put(t.Context(), value))
		Check(t, together(t.Context(), 3, func(ctx context.Context, worker int, _ *rand.Rand) (err error) {
			var found bool
			for i := 0; i < 1000 && err == nil; i++ {
				if worker == 0 {
					err = table.Put(ctx, value)
				} else if _, found, err = table.Get(ctx, 0); err == nil && !found {
					err = errors.New("the row was not found")
				}
			}
			return err
		}))
	})
}
