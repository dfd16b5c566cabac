package crashtest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/ypath"
)

// smallDisk refuses a write that would make its files larger than its size together.
type smallDisk struct {
	*vfs.Mem
	size int64
	mu   sync.Mutex // held during a write
}

type smallFile struct {
	vfs.File
	disk *smallDisk
}

func (d *smallDisk) Create(name string) (vfs.File, error) {
	f, err := d.Mem.Create(name)
	return smallFile{f, d}, err
}

func (d *smallDisk) OpenWrite(name string) (vfs.File, error) {
	f, err := d.Mem.OpenWrite(name)
	return smallFile{f, d}, err
}

func (d *smallDisk) used() (total int64) {
	for _, dir := range []string{dataDir, filepath.Join(dataDir, "blobs")} {
		names, _ := d.List(dir)
		for _, name := range names {
			if f, err := d.Open(filepath.Join(dir, name)); err == nil {
				size, _ := f.Size()
				total += size
				_ = f.Close() // it was not written
			}
		}
	}
	return total
}

func (f smallFile) WriteAt(p []byte, offset int64) (int, error) {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	size, err := f.Size()
	if growth := offset + int64(len(p)) - size; err == nil && growth > 0 && f.disk.used()+growth > f.disk.size {
		return 0, syscall.ENOSPC
	}
	return f.File.WriteAt(p, offset)
}

type textRow struct {
	ID   int64  `yson:"id,key"`
	Text string `yson:"text"`
}

func TestFullDiskRefusesRowsUntilDataIsRemoved(t *testing.T) {
	t.Parallel()
	ctx, random, disk := t.Context(), rand.New(rand.NewPCG(1, 1)), &smallDisk{Mem: vfs.NewMem(), size: 12 << 20}
	c, e := openClient(t, store.Options{Dir: dataDir, FS: disk, CheckpointBytes: 1 << 20}, miniyt.MemoryBudget(2<<20))
	// fill returns how many rows it has written.
	fill := func(path ypath.Path, most int64) (count int64, _ error) {
		table, err := miniyt.EnsureTable[textRow](ctx, c, path)
		for ; err == nil && count < most; count++ {
			if err = table.Put(ctx, textRow{count, noise(random, 1+random.IntN(2000))}); err != nil {
				break
			}
		}
		return count, err
	}
	_, err := fill("//tmp/old", 400)
	check(t, err)
	kept, err := fill("//tmp/new", 1000)
	if !errors.Is(err, syscall.ENOSPC) || e.Stopped() != nil {
		t.Fatalf("on a full disk a write gives %v, and the instance %v", err, e.Stopped())
	}
	check(t, e.Reopen())
	check(t, c.RemoveNode(ctx, ypath.Path("//tmp/old"), nil))
	_, err = fill("//tmp/more", 30)
	check(t, errors.Join(err, e.Check()))
	for count, err := range miniyt.Query[int64](ctx, c, "SELECT count(*) FROM [//tmp/new]") {
		if err != nil || count != kept {
			t.Errorf("the table has %d of the %d rows that were acknowledged: %v", count, kept, err)
		}
	}
}

func TestDeletedRowsMakeRoomOnAFullDisk(t *testing.T) {
	t.Parallel()
	ctx, random, disk := t.Context(), rand.New(rand.NewPCG(1, 1)), &smallDisk{Mem: vfs.NewMem(), size: 12 << 20}
	c, e := openClient(t, store.Options{Dir: dataDir, FS: disk, CheckpointBytes: 1 << 20}, miniyt.MemoryBudget(2<<20))
	table, err := miniyt.EnsureTable[textRow](ctx, c, "//tmp/t")
	for id := int64(0); err == nil; id++ {
		err = table.Put(ctx, textRow{id, noise(random, 500)})
	}
	_, err = c.Exec(ctx, "DELETE FROM [//tmp/t]")
	check(t, err)
	e.Clock().Advance(time.Minute)
	for id := range int64(100) {
		check(t, table.Put(ctx, textRow{id, noise(random, 500)}))
	}
	check(t, errors.Join(e.Reopen(), e.Check()))
	for count, err := range miniyt.Query[int64](ctx, c, "SELECT count(*) FROM [//tmp/t]") {
		if err != nil || count != 100 {
			t.Errorf("the table has %d rows: %v", count, err)
		}
	}
}

// noise returns text that hardly compresses.
func noise(random *rand.Rand, words int) string {
	var text []byte
	for range words {
		text = fmt.Appendf(text, "%016x", random.Uint64())
	}
	return string(text)
}
