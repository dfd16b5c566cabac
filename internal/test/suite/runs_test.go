package suite

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// hexText returns text that hardly compresses.
func hexText(random *rand.Rand, size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "%016x", random.Uint64())
	}
	return text.String()
}

func blobBytes(t *testing.T, dir string) (size int64) {
	files, err := os.ReadDir(filepath.Join(dir, "blobs"))
	Check(t, err)
	for _, f := range files {
		if info, err := f.Info(); err == nil { // a compaction may have deleted it
			size += info.Size()
		}
	}
	return size
}

func wantModel(t *testing.T, table *miniyt.Table[blobRow], model map[int64]string) {
	t.Helper()
	var want []blobRow
	for _, id := range slices.Sorted(maps.Keys(model)) {
		want = append(want, blobRow{id, model[id]})
	}
	if got := drained(t, table.All(t.Context())); !slices.Equal(got, want) {
		t.Fatalf("the table has %d rows that are not the %d of the model", len(got), len(want))
	}
}

func TestATableOfManyBudgetsFollowsTheModel(t *testing.T) {
	t.Parallel()
	const budget = 1 << 20
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 1))
	c := Open(t, miniyt.Dir(dir), miniyt.MemoryBudget(budget))
	table, model := ensured[blobRow](t, c, hotPath, miniyt.Retention(0)), map[int64]string{}
	change := func(table *miniyt.Table[blobRow], model map[int64]string, commits int) {
		for range commits {
			rows := make([]blobRow, 100)
			for i := range rows {
				rows[i] = blobRow{random.Int64N(8000), hexText(random, 800)}
				model[rows[i].ID] = rows[i].Text
			}
			gone := random.Int64N(8000)
			delete(model, gone)
			Check(t, errors.Join(table.Put(ctx, rows...), table.Delete(ctx, gone)))
		}
	}
	change(table, model, 60)
	tx, err := c.BeginTabletTx(ctx, nil)
	Check(t, err)
	fork, err := c.Fork()
	Check(t, err)
	defer fork.Close()
	before := maps.Clone(model)
	change(table, model, 60)
	wantModel(t, table.In(tx), before)
	Check(t, tx.Abort())
	if held := statsOf(t, c).MemtableBytes; held > budget/2 {
		t.Errorf("memtables take %d bytes", held)
	}
	Check(t, engineOf(c).Reopen())
	wantModel(t, table, model)
	forked := ensured[blobRow](t, fork, hotPath, miniyt.Retention(0))
	change(forked, before, 30)
	wantModel(t, forked, before)

	restored := filepath.Join(t.TempDir(), "restored")
	Check(t, fork.BackupToDir(ctx, restored))
	wantModel(t, ensured[blobRow](t, Open(t, miniyt.Dir(restored)), hotPath, miniyt.Retention(0)), before)

	wantSQL(t, c, "delete from [//tmp/hot] where id >= 100", fmt.Sprint(len(model)-countBelow(model, 100)))
	engineOf(c).Clock().Advance(time.Hour)
	if size := blobBytes(t, dir); size > 100_000 {
		t.Errorf("a hundred rows take %d bytes of disk", size)
	}
}

func countBelow(model map[int64]string, limit int64) (n int) {
	for id := range model {
		if id < limit {
			n++
		}
	}
	return n
}

func TestTrimmingAQueueFreesItsRuns(t *testing.T) {
	t.Parallel()
	type event struct {
		Text string `yson:"text"`
	}
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(2, 2))
	c := Open(t, miniyt.Dir(dir), miniyt.MemoryBudget(1<<20))
	queue := ensured[event](t, c, "//tmp/q")
	events := make([]event, 4000)
	for i := range events {
		events[i].Text = hexText(random, 1000)
	}
	for some := range slices.Chunk(events, 70) {
		Check(t, queue.Put(ctx, some...))
	}
	Check(t, engineOf(c).Reopen())
	full := blobBytes(t, dir)
	Check(t, c.TrimRows(ctx, "//tmp/q", 0, 3500, nil))
	if left := blobBytes(t, dir); full < 3_500_000 || left > full/4 {
		t.Errorf("the runs took %d bytes, and take %d after the trim", full, left)
	}
	if got := drained(t, queue.All(ctx)); !slices.Equal(got, events[3500:]) {
		t.Errorf("the %d rows that are left are not the last 500", len(got))
	}
}

func TestLargeRowSetsGoStraightToRuns(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	c := Open(t, miniyt.Dir(t.TempDir()), miniyt.MemoryBudget(16<<20), FlushFrom(64<<10))
	const sums = "select count(*), sum(id), sum(length(text)) from k"
	wantSQL(t, c, "create table k (id bigint primary key, text text); insert into k select range, 'old' from range(5000)", "5000")
	wantSQL(t, c, "create table s as select range * 2 as id, repeat('x', 100) as text from range(10000)", "10000")
	tx, err := c.BeginTabletTx(ctx, nil)
	Check(t, err)
	Check(t, ops.Sort("id").From(ypath.Path("//home/s")).To(ypath.Path("<append=%true>//home/k")).Run(ctx, c))
	wantSQL(t, c, sums, "12500|106240000|1007500")
	Check(t, tx.InsertRows(ctx, "//home/k", []any{blobRow{2, "late"}}, nil))
	WantCode(t, tx.Commit(), yterrors.CodeTransactionLockConflict)
	Check(t, ops.Sort("id").From(ypath.Path("//home/s")).To(ypath.Path("//home/k")).Run(ctx, c))
	wantSQL(t, c, sums, "10000|99990000|1000000")
	wantSQL(t, c, "alter table k add n bigint default 7; select count(*), sum(n) from k", "10000|70000")

	Check(t, c.AlterTable(ctx, ypath.Path("//home/s"), &yt.AlterTableOptions{Dynamic: new(true)}))
	if held := statsOf(t, c).MemtableBytes; held > 200<<10 {
		t.Errorf("memtables take %d bytes", held)
	}
	Check(t, c.AlterTable(ctx, ypath.Path("//home/s"), &yt.AlterTableOptions{Dynamic: new(false)}))
	wantSQL(t, c, "select count(*), sum(id) from s", "10000|99990000")
}

func TestDataCapRefusesMoreAndAllowsLess(t *testing.T) {
	t.Parallel()
	ctx, random := t.Context(), rand.New(rand.NewPCG(3, 3))
	c := Open(t, miniyt.DataCap(1<<20))
	_, err := c.CreateNode(ctx, ypath.Path("//tmp/f"), yt.NodeFile, nil)
	Check(t, err)
	w, err := c.WriteFile(ctx, ypath.Path("//tmp/f"), nil)
	Check(t, err)
	_, err = w.Write(make([]byte, 8<<20))
	WantCode(t, errors.Join(err, w.Close()), yterrors.CodeMemoryLimitExceeded)

	table, rows := ensured[blobRow](t, c, hotPath), int64(0)
	for err = nil; err == nil; rows++ {
		err = table.Put(ctx, blobRow{rows, hexText(random, 10_000)})
	}
	if WantCode(t, err, yterrors.CodeMemoryLimitExceeded); rows < 90 || rows > 110 {
		t.Errorf("the cap came after %d rows", rows)
	}
	wantSQL(t, c, "create table s as from range(1000)", "!cap of 1048576 bytes")
	Check(t, table.Delete(ctx, 0))
	Check(t, c.RemoveNode(ctx, hotPath, nil))
	wantSQL(t, c, "create table s as from range(1000)", "1000")
}

func statsOf(t *testing.T, c miniyt.Client) miniyt.Stats {
	stats, err := c.Stats(t.Context())
	Check(t, err)
	return stats
}
