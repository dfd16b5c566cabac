package suite

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

type counter struct {
	ID    int64 `yson:"id,key"`
	Value int64 `yson:"value"`
}

type event struct {
	Text string `yson:"text"`
}

func ensured[T any](t *testing.T, c yt.Client, path ypath.Path, options ...miniyt.TableOption) *miniyt.Table[T] {
	t.Helper()
	table, err := miniyt.EnsureTable[T](t.Context(), c, path, options...)
	Check(t, err)
	return table
}

func drained[T any](t *testing.T, rows iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for r, err := range rows {
		Check(t, err)
		all = append(all, r)
	}
	return all
}

func wantYield[T comparable](t *testing.T, rows iter.Seq2[T, error], want ...T) {
	t.Helper()
	if got := drained(t, rows); !slices.Equal(got, want) {
		t.Fatalf("rows = %v, want %v", got, want)
	}
}

func counters(n int) []counter {
	rows := make([]counter, n)
	for i := range rows {
		rows[i] = counter{ID: int64(i)}
	}
	return rows
}

func TestTypedTable(t *testing.T) {
	type cell struct {
		Sheet string `yson:"sheet,key"`
		Line  uint32 `yson:"line,key"`
		Text  string `yson:"from"` // a keyword of the query language
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, cells := t.Context(), ensured[cell](t, c, "//home/a b/cells`")
		a1, a2, b1, odd := cell{"a", 1, "x"}, cell{"a", 2, "y"}, cell{"b", 1, "z"}, cell{"b\x00\"", 0, ""}
		Check(t, cells.Put(ctx, b1, odd, a2, a1))
		if got, found, err := cells.Get(ctx, "a", 2); err != nil || !found || got != a2 {
			t.Fatalf("Get = %v, %t, %v", got, found, err)
		}
		wantYield(t, cells.All(ctx), a1, a2, b1, odd)
		wantYield(t, cells.Prefix(ctx, "b"), b1)
		wantYield(t, cells.Prefix(ctx, odd.Sheet), odd)
		wantYield(t, cells.Range(ctx, miniyt.Key{"a", 2}, miniyt.Key{"b", 1}), a2)
		wantYield(t, cells.Range(ctx, nil, miniyt.Key{"b"}), a1, a2)
		Check(t, cells.Delete(ctx, "a", 2))
		if got, found, err := cells.Get(ctx, "a", 2); err != nil || found || got != (cell{}) {
			t.Fatalf("Get of a deleted row = %v, %t, %v", got, found, err)
		}
		_, _, err := cells.Get(ctx, "a")
		WantCode(t, err, yterrors.CodeGeneric)
		_, _, err = cells.Get(ctx, 1, 1)
		WantCode(t, err, yterrors.CodeSchemaViolation)
	})
}

func TestEnsureTableExtendsAndRefusesTheRest(t *testing.T) {
	type wider struct {
		Note  *string `yson:"note"`
		ID    int64   `yson:"id,key"`
		Value int64   `yson:"value"`
	}
	type narrower struct {
		ID int64 `yson:"id,key"`
	}
	type plain struct {
		wider
		Owner string `yson:"owner"`
	}
	type retyped struct {
		Note  *int  `yson:"note"`
		ID    int64 `yson:"id,key"`
		Value int64 `yson:"value"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, path := t.Context(), ypath.Path("//home/t")
		Check(t, ensured[counter](t, c, path).Put(ctx, counter{1, 7}))
		wantYield(t, ensured[wider](t, c, path).All(ctx), wider{ID: 1, Value: 7})
		for range 2 {
			wantYield(t, ensured[plain](t, c, path).All(ctx), plain{wider: wider{ID: 1, Value: 7}})
			wantYield(t, ensured[counter](t, c, path).All(ctx), counter{1, 7})
		}
		_, lost := miniyt.EnsureTable[narrower](ctx, c, path)
		_, changed := miniyt.EnsureTable[retyped](ctx, c, path)
		_, rekeyed := miniyt.EnsureTable[event](ctx, c, path)
		for i, err := range []error{lost, changed, rekeyed} {
			WantCode(t, err, yterrors.CodeIncompatibleSchemas)
			if name := []string{`"value"`, `"note"`, `"id"`}[i]; !strings.Contains(err.Error(), name) {
				t.Errorf("error %q does not name %s", err, name)
			}
		}
		Check(t, c.UnmountTable(ctx, path, nil))
		wantYield(t, ensured[wider](t, c, path, miniyt.Retention(0)).All(ctx), wider{ID: 1, Value: 7})
	})
}

func TestOpenTableOrdersByAComputedKey(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		shard := schema.Column{Name: "shard", Type: schema.TypeInt64, SortOrder: schema.SortAscending, Expression: "id % 2"}
		attributes := map[string]any{"dynamic": true, "schema": schema.MustInfer(counter{}).Prepend(shard)}
		ctx, path := t.Context(), ypath.Path("//tmp/t")
		_, err := c.CreateNode(ctx, path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: attributes})
		Check(t, err)
		Check(t, c.MountTable(ctx, path, nil))
		table, err := miniyt.OpenTable[counter](ctx, c, path)
		Check(t, err)
		Check(t, table.Put(ctx, counters(2500)...))
		if _, found, err := table.Get(ctx, 3); err != nil || !found {
			t.Fatalf("Get = %t, %v", found, err)
		}
		if all := drained(t, table.All(ctx)); len(all) != 2500 || all[1].ID != 2 || all[1250].ID != 1 {
			t.Fatalf("%d rows, starting with %v", len(all), all[:2])
		}
	})
}

func TestRangeIsOneSnapshotWhileItsLoopWrites(t *testing.T) {
	c := Open(t, miniyt.MemoryBudget(1<<20)) // too little for the largest pages
	ctx, table, rows := t.Context(), ensured[counter](t, c, "//tmp/t", miniyt.Retention(0)), counters(25_000)
	Check(t, table.Put(ctx, rows...))
	next := int64(0)
	for r, err := range table.All(ctx) {
		if Check(t, err); r != (counter{ID: next}) {
			t.Fatalf("row %d is %v", next, r)
		}
		if next++; next%8000 == 1 {
			for i := range rows {
				rows[i].Value = next
			}
			Check(t, table.Put(ctx, rows...))
		}
	}
	if next != int64(len(rows)) {
		t.Fatalf("%d rows, want %d", next, len(rows))
	}
}

func TestTransact(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table, attempts := t.Context(), ensured[counter](t, c, "//tmp/t"), 0
		Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
			if attempts++; attempts == 1 {
				Check(t, table.Put(ctx, counter{1, 10}))
			}
			before, _, err := table.In(tx).Get(ctx, 1)
			Check(t, errors.Join(err, table.In(tx).Put(ctx, counter{1, before.Value + 1})))
			if after, _, err := table.In(tx).Get(ctx, 1); err != nil || after.Value != before.Value+1 {
				t.Errorf("the transaction missed its own write: %v, %v", after, err)
			}
			return nil
		}))
		failure := errors.New("changed my mind")
		err := miniyt.Transact(ctx, c, func(tx yt.TabletTx) error { return errors.Join(table.In(tx).Delete(ctx, 1), failure) })
		if !errors.Is(err, failure) || attempts != 2 {
			t.Fatalf("Transact = %v after %d attempts", err, attempts)
		}
		wantYield(t, table.All(ctx), counter{1, 11})
	})
}

func TestTransactionRowLimit(t *testing.T) {
	c := Open(t)
	ctx, table, rows := t.Context(), ensured[counter](t, c, "//tmp/t"), counters(100_001)
	WantCode(t, table.Put(ctx, rows...), yterrors.CodeTooManyRowsInTransaction)
	WantCode(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
		return errors.Join(table.In(tx).Put(ctx, rows[1:]...), table.In(tx).Put(ctx, rows[0]))
	}), yterrors.CodeTooManyRowsInTransaction)
	wantYield(t, table.All(ctx))
}

func TestStickyMasterTransactionReadsAtItsStart(t *testing.T) {
	c := Open(t)
	ctx, table, start := t.Context(), ensured[counter](t, c, "//tmp/t"), &command.StartTransaction{Sticky: true}
	Check(t, client.Do(ctx, c, start))
	Check(t, table.Put(ctx, counter{1, 1}))
	in := &yt.SelectRowsOptions{TransactionOptions: &yt.TransactionOptions{TransactionID: start.Result.TransactionID}}
	rows, err := c.SelectRows(ctx, "* FROM [//tmp/t]", in)
	if Check(t, err); rows.Next() {
		t.Error("the transaction sees a later write")
	}
	Check(t, errors.Join(rows.Close(), c.AbortTx(ctx, start.Result.TransactionID, nil)))
	_, err = c.SelectRows(ctx, "* FROM [//tmp/t]", in)
	WantCode(t, err, yterrors.CodeNoSuchTransaction)
}

func TestValueSizeLimit(t *testing.T) {
	events := ensured[event](t, Open(t), "//tmp/q")
	WantCode(t, events.Put(t.Context(), event{strings.Repeat("x", 16<<20+1)}), yterrors.CodeStringLikeValueLengthLimitExceeded)
}

func TestFollowWakesForNewRows(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		events := ensured[event](t, c, "//tmp/q")
		Check(t, events.Put(ctx, event{"skipped"}, event{"old"}))
		written := make(chan error, 1)
		var got []miniyt.Message[event]
		for message, err := range events.Follow(ctx, 0, 1) {
			if err != nil {
				if ctx.Err() == nil {
					t.Fatal(err)
				}
			} else if got = append(got, message); len(got) == 1 {
				go func() { written <- events.Put(t.Context(), event{"new"}) }()
			} else {
				cancel()
			}
		}
		Check(t, <-written)
		if want := []miniyt.Message[event]{{Offset: 1, Value: event{"old"}}, {Offset: 2, Value: event{"new"}}}; !slices.Equal(got, want) {
			t.Fatalf("messages = %v, want %v", got, want)
		}
		wantYield(t, events.Range(t.Context(), miniyt.Key{0, 1}, nil), event{"old"}, event{"new"})
	})
}

func TestForksOfDynamicTablesDiverge(t *testing.T) {
	parent := Open(t)
	ctx, table, events := t.Context(), ensured[counter](t, parent, "//tmp/t"), ensured[event](t, parent, "//tmp/q")
	Check(t, errors.Join(table.Put(ctx, counter{1, 1}, counter{2, 1}), events.Put(ctx, event{"both"})))
	open, err := parent.StartTabletTx(ctx, nil)
	Check(t, err)
	child, err := parent.Fork()
	Check(t, err)
	defer func() { Check(t, child.Close()) }()
	WantCode(t, child.CommitTx(ctx, open, nil), yterrors.CodeNoSuchTransaction)
	forked, forkedEvents := ensured[counter](t, child, "//tmp/t"), ensured[event](t, child, "//tmp/q")
	Check(t, errors.Join(table.Put(ctx, counter{1, 2}), events.Put(ctx, event{"parent"})))
	Check(t, errors.Join(forked.Delete(ctx, 2), forked.Put(ctx, counter{3, 3}), forkedEvents.Put(ctx, event{"child"})))
	wantYield(t, table.All(ctx), counter{1, 2}, counter{2, 1})
	wantYield(t, forked.All(ctx), counter{1, 1}, counter{3, 3})
	wantYield(t, events.All(ctx), event{"both"}, event{"parent"})
	wantYield(t, forkedEvents.All(ctx), event{"both"}, event{"child"})
}

// The mount would refuse it, and by then the table would have it for good.
func TestNegativeRetentionLeavesTheTableAlone(t *testing.T) {
	c := Open(t)
	ensured[counter](t, c, "//tmp/t")
	if _, err := miniyt.EnsureTable[counter](t.Context(), c, "//tmp/t", miniyt.Retention(-time.Second)); err == nil {
		t.Fatal("a negative retention was taken")
	}
	Check(t, c.RemountTable(t.Context(), "//tmp/t", nil))
}

func TestTransactionReturnsToEachOfManyTables(t *testing.T) {
	c := Open(t)
	ctx, tables := t.Context(), make([]*miniyt.Table[counter], 20)
	for i := range tables {
		tables[i] = ensured[counter](t, c, ypath.Path("//tmp/"+letters(i+1)))
	}
	Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) (err error) {
		for i := range 2 * len(tables) {
			err = errors.Join(err, tables[i%len(tables)].In(tx).Put(ctx, counter{1, int64(i)}))
		}
		return err
	}))
	for i, table := range tables {
		wantYield(t, table.All(ctx), counter{1, int64(len(tables) + i)})
	}
}

func TestAKeyOfTimeIsATimestamp(t *testing.T) {
	type reading struct {
		At   schema.Timestamp `yson:"at,key"`
		Seen time.Time        `yson:"seen"`
	}
	ctx, c := t.Context(), Open(t)
	table, err := miniyt.EnsureTable[reading](ctx, c, "//tmp/t")
	Check(t, err)
	Check(t, table.Put(ctx, reading{At: 1e6}, reading{At: 1.5e6, Seen: time.Unix(60, 0).In(time.FixedZone("", 3600))}, reading{At: 2e6}))
	wantSQL(t, c, "select seen::timestamp from [//tmp/t] where at = ?", "1970-01-01 00:01:00", time.UnixMilli(1500))
	var got []schema.Timestamp
	for r, err := range table.Range(ctx, miniyt.Key{schema.Timestamp(1.1e6)}, miniyt.Key{3_000_000}) {
		Check(t, err)
		got = append(got, r.At)
	}
	if !slices.Equal(got, []schema.Timestamp{1.5e6, 2e6}) {
		t.Errorf("Range = %v", got)
	}
}

func TestAKeyTagWithNoEffectIsRefused(t *testing.T) {
	type spaced struct {
		ID int64 `yson:"id, key"`
	}
	type unexported struct {
		id   int64 `yson:"id,key"` //nolint:unused // it is the mistake
		Name string
	}
	c := Open(t)
	_, err := miniyt.EnsureTable[spaced](t.Context(), c, "//tmp/t")
	WantCode(t, err, yterrors.CodeInvalidSchemaValue)
	_, err = miniyt.EnsureTable[unexported](t.Context(), c, "//tmp/t")
	WantCode(t, err, yterrors.CodeInvalidSchemaValue)
}

func TestRangeRefusesANegativeBoundOfAnUnsignedKey(t *testing.T) {
	type numbered struct {
		ID   uint32 `yson:"id,key"`
		Text string `yson:"text"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		table := ensured[numbered](t, c, "//tmp/t")
		Check(t, table.Put(t.Context(), numbered{ID: 1}))
		wantYield(t, table.Range(t.Context(), miniyt.Key{0}, miniyt.Key{2}), numbered{ID: 1})
		var got error
		for _, got = range table.Range(t.Context(), miniyt.Key{-1}, nil) {
			break
		}
		if got == nil || !strings.Contains(got.Error(), "unsigned") {
			t.Errorf("Range from -1 = %v", got)
		}
	})
}
