package suite

import (
	"errors"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func wantGet[T any](t *testing.T, table *miniyt.Table[T], want T, key ...any) {
	t.Helper()
	got, found, err := table.Get(t.Context(), key...)
	if err != nil || !found || !reflect.DeepEqual(got, want) {
		t.Fatalf("Get(%v) = %+v, %t, %v, want %+v", key, got, found, err, want)
	}
}

func opened[T any](t *testing.T, c yt.Client, path ypath.Path) *miniyt.Table[T] {
	t.Helper()
	table, err := miniyt.OpenTable[T](t.Context(), c, path)
	Check(t, err)
	return table
}

func mountedWith(t *testing.T, c yt.Client, path ypath.Path, attributes map[string]any) {
	t.Helper()
	attributes["dynamic"] = true
	_, err := c.CreateNode(t.Context(), path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: attributes})
	Check(t, err)
	Check(t, c.MountTable(t.Context(), path, nil))
}

func begun(t *testing.T, c yt.Client) yt.TabletTx {
	t.Helper()
	tx, err := c.BeginTabletTx(t.Context(), nil)
	Check(t, err)
	return tx
}

func TestATransferToOneselfKeepsTheBalance(t *testing.T) {
	type wrapped struct{ yt.TabletTx }
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table := t.Context(), ensured[counter](t, c, "//tmp/t")
		Check(t, table.Put(ctx, counter{1, 100}))
		Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
			for _, amount := range []int64{-30, 30} {
				wantYield(t, miniyt.Select[counter](ctx, tx, "* FROM [//tmp/t]"), counter{1, 100}) // as on a cluster
				account, _, err := table.In(wrapped{tx}).Get(ctx, 1)
				Check(t, errors.Join(err, table.In(tx).Put(ctx, counter{1, account.Value + amount})))
			}
			return nil
		}))
		wantYield(t, table.All(ctx), counter{1, 100})
	})
}

func TestATransactionReadsAsAMapWould(t *testing.T) {
	const keys = 2500 // more than a page
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table, model := t.Context(), ensured[counter](t, c, "//tmp/t"), map[int64]int64{}
		Check(t, table.Put(ctx, counters(keys)...))
		for id := range int64(keys) {
			model[id] = 0
		}
		between := func(from, to int64) (rows []counter) {
			for _, id := range slices.Sorted(maps.Keys(model)) {
				if from <= id && id < to {
					rows = append(rows, counter{id, model[id]})
				}
			}
			return rows
		}
		tx, dice := begun(t, c), rand.New(rand.NewPCG(1, 2))
		in := table.In(tx)
		for step := range int64(150) {
			id := []int64{-5, 1020, keys - 5}[dice.IntN(3)] + dice.Int64N(10)
			if dice.IntN(3) == 0 {
				Check(t, in.Delete(ctx, id))
				delete(model, id)
			} else {
				Check(t, in.Put(ctx, counter{id, step}))
				model[id] = step
			}
			id += dice.Int64N(2)
			got, found, err := in.Get(ctx, id)
			if want, held := model[id]; err != nil || found != held || got.Value != want {
				t.Fatalf("step %d: Get(%d) = %v, %t, %v", step, id, got, found, err)
			}
			wantYield(t, in.Prefix(ctx, id), between(id, id+1)...)
			wantYield(t, in.Range(ctx, miniyt.Key{id - 2}, miniyt.Key{id + 2}), between(id-2, id+2)...)
		}
		want, seen := between(-keys, 2*keys), 0
		wantYield(t, in.All(ctx), want...)
		for r, err := range in.Range(ctx, miniyt.Key{keys - 3}, nil) {
			Check(t, errors.Join(err, in.Put(ctx, counter{r.ID + 100, 1})))
			model[r.ID+100] = 1
			seen++
		}
		if added := len(model) - len(want); seen != added || seen > 8 {
			t.Fatalf("a loop met %d rows and added %d", seen, added)
		}
		Check(t, tx.Commit())
		wantYield(t, table.All(ctx), between(-keys, 2*keys)...)
		_, _, err := in.Get(ctx, 1)
		WantCode(t, err, yterrors.CodeNoSuchTransaction)
	})
}

func TestHandlesWithOtherStructsShareRows(t *testing.T) {
	type place struct {
		City string `yson:"city"`
	}
	type older struct {
		ID   uint32  `yson:"id,key"`
		Name *string `yson:"name,omitempty"`
		Free any     `yson:"free,omitempty"`
	}
	type newer struct {
		older
		Home *place `yson:"home"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, ann, bob := t.Context(), older{1, new("ann"), "x"}, older{ID: 1, Name: new("bob")}
		old := ensured[older](t, c, "//tmp/t")
		ensured[newer](t, c, "//tmp/t")
		_, err := c.LinkNode(ctx, ypath.Path("//tmp/t"), ypath.Path("//tmp/link"), nil)
		Check(t, err)
		linked := opened[newer](t, c, "//tmp/link")
		Check(t, linked.Put(ctx, newer{ann, &place{"Oslo"}}))

		Check(t, old.Put(ctx, older{ID: 1}))
		wantGet(t, linked, newer{older{ID: 1}, &place{"Oslo"}}, 1)
		if rows := drained(t, miniyt.Select[older](ctx, c, "* FROM [//tmp/t] WHERE is_null(free)")); len(rows) != 1 {
			t.Errorf("a nil of any type is not stored as null")
		}

		tx := begun(t, c)
		Check(t, old.In(tx).Put(ctx, bob))
		wantGet(t, linked.In(tx), newer{bob, &place{"Oslo"}}, 1)
		Check(t, linked.In(tx).Put(ctx, newer{ann, &place{"Rome"}}))
		wantGet(t, old.In(tx), ann, 1)
		wantGet(t, linked.In(tx), newer{ann, &place{"Rome"}}, 1)
		Check(t, errors.Join(linked.In(tx).Delete(ctx, 1), old.In(tx).Put(ctx, bob)))
		wantGet(t, linked.In(tx), newer{older: bob}, 1)
		Check(t, tx.Commit())
		wantGet(t, linked, newer{older: bob}, 1)
	})
}

func TestOwnWritesFollowComputedKeysAndAggregates(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		s := schema.MustInfer(counter{})
		s.Columns[1].Aggregate = schema.AggregateSum
		shard := schema.Column{Name: "shard", Type: schema.TypeInt64, SortOrder: schema.SortAscending, Expression: "id % 2"}
		mountedWith(t, c, "//tmp/t", map[string]any{"schema": s.Prepend(shard)})
		ctx, table := t.Context(), opened[counter](t, c, "//tmp/t")
		Check(t, table.Put(ctx, counter{1, 10}, counter{2, 20}))
		tx, add := begun(t, c), &yt.InsertRowsOptions{Aggregate: new(true)}
		Check(t, table.In(tx).Put(ctx, counter{3, 30}, counter{4, 40}))
		Check(t, tx.InsertRows(ctx, "//tmp/t", []any{counter{1, 1}, counter{1, 2}, counter{4, 4}}, add))
		want := []counter{{2, 20}, {4, 44}, {1, 13}, {3, 30}}
		wantYield(t, table.In(tx).All(ctx), want...)
		wantGet(t, table.In(tx), counter{1, 13}, 1)
		Check(t, tx.Commit())
		wantYield(t, table.All(ctx), want...)
	})
}

func TestOwnAppendsEndTheirPartition(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		mountedWith(t, c, "//tmp/wide", map[string]any{"schema": schema.MustInfer(event{}), "tablet_count": 2})
		ctx, events, wide := t.Context(), ensured[event](t, c, "//tmp/q"), opened[event](t, c, "//tmp/wide")
		Check(t, events.Put(ctx, event{"old"}))
		tx := begun(t, c)
		Check(t, errors.Join(events.In(tx).Put(ctx, event{"b"}, event{"a"}), wide.In(tx).Put(ctx, event{"anywhere"})))
		wantYield(t, events.In(tx).Prefix(ctx, 0), event{"old"}, event{"b"}, event{"a"})
		wantYield(t, wide.In(tx).All(ctx), event{"anywhere"})
		var refusal error
		for _, err := range wide.In(tx).Prefix(ctx, 0) {
			refusal = err
		}
		WantCode(t, refusal, yterrors.CodeGeneric)
		Check(t, tx.Abort())
	})
}

func TestARangeRefusesAKeyThatHasGrown(t *testing.T) {
	type part struct {
		ID    int64  `yson:"id,key"`
		Part  *int64 `yson:"part,key"`
		Value int64  `yson:"value"`
	}
	c := Open(t)
	ctx, old, rows := t.Context(), ensured[counter](t, c, "//tmp/t"), make([]part, 1100)
	grown := &yt.AlterTableOptions{Schema: new(schema.MustInfer(part{}).WithUniqueKeys())}
	Check(t, errors.Join(c.UnmountTable(ctx, old.Path(), nil), c.AlterTable(ctx, old.Path(), grown), c.MountTable(ctx, old.Path(), nil)))
	for i := range rows {
		rows[i].Part = new(int64(i))
	}
	Check(t, opened[part](t, c, old.Path()).Put(ctx, rows...))
	var last error
	for _, err := range old.All(ctx) {
		last = err
	}
	WantCode(t, last, yterrors.CodeGeneric)
}
