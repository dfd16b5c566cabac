package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/yt/guid"
)

func powerLoss(m *vfs.Mem) *vfs.Mem { return m.Crash(rand.New(rand.NewPCG(1, 1)), 0) }
func copyOf(m *vfs.Mem) *vfs.Mem    { return m.Crash(rand.New(rand.NewPCG(1, 1)), 1) }

// files returns the content of a data directory, but for its reserve, which has none.
func files(t *testing.T, fsys vfs.FS) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, dir := range []string{testDir, path.Join(testDir, blobsDir)} {
		names, err := fsys.List(dir)
		check(t, err)
		for _, name := range names {
			if data, err := vfs.ReadFile(fsys, path.Join(dir, name)); err == nil && name != reserveName {
				all[path.Join(dir, name)] = string(data)
			}
		}
	}
	return all
}

func overwrite(t *testing.T, fsys vfs.FS, name string, offset int, data ...byte) {
	t.Helper()
	f, err := fsys.OpenWrite(name)
	check(t, err)
	_, err = f.WriteAt(data, int64(offset))
	check(t, errors.Join(err, f.Close()))
}

// populated returns an open store with a checkpoint, a journal after it, and a blob file.
func populated(t *testing.T, fsys vfs.FS) *Store {
	s := mustOpen(t, fsys)
	mustUpdate(t, s, func(txn *Txn) { testCounters.Put(txn, counterA, &counter{1}) })
	check(t, appendTo(s, "f", large(1)))
	check(t, s.Checkpoint())
	mustUpdate(t, s, func(txn *Txn) {
		testWords.Put(txn, "word", 1)
		testCounters.Share(txn, counterB, counterA)
		testCounters.Change(txn, counterA, 10)
	})
	check(t, appendTo(s, "f", []byte("tail")))
	return s
}

func wantPopulated(t *testing.T, s *Store) {
	t.Helper()
	wantWords(t, s.View(), map[string]int{"word": 1})
	wantTotal(t, s, counterA, 11)
	wantTotal(t, s, counterB, 1)
	wantContent(t, s.View(), "f", append(large(1), "tail"...))
	check(t, s.Check())
}

func wantRefusedUntouched(t *testing.T, fsys vfs.FS, cause error, name string) {
	t.Helper()
	before := files(t, fsys)
	_, err := Open(Options{Dir: testDir, FS: fsys})
	if text := fmt.Sprint(err); !errors.Is(err, cause) || !strings.Contains(text, path.Base(name)) || !strings.Contains(text, "offset") {
		t.Fatalf("Open = %v, want %q with %s and an offset", err, cause, name)
	}
	if !maps.Equal(before, files(t, fsys)) {
		t.Fatalf("the refusal for %s changed the directory", name)
	}
}

func TestEveryDamagedByteIsRefusedOrHarmless(t *testing.T) {
	const sealSize = 28
	sound := vfs.NewMem()
	check(t, populated(t, sound).Close())
	for name, data := range files(t, sound) {
		for offset := 0; offset < len(data); offset += 1 + offset/500*97 {
			fsys := copyOf(sound)
			overwrite(t, fsys, name, offset, data[offset]^0x40)
			switch {
			case offset >= 8 && offset < 12:
				wantRefusedUntouched(t, fsys, disk.ErrNewer, name)
			case path.Ext(name) == ".journal" && offset >= len(data)-sealSize:
				wantPopulated(t, mustOpen(t, fsys))
			case path.Ext(name) == ".blob" && offset >= disk.HeaderSize:
				if err := mustOpen(t, fsys).Check(); !errors.Is(err, disk.ErrCorrupt) {
					t.Fatalf("Check with byte %d of a blob changed = %v", offset, err)
				}
			default:
				wantRefusedUntouched(t, fsys, disk.ErrCorrupt, name)
			}
		}
	}
}

func TestMissingFileIsRefused(t *testing.T) {
	sound := vfs.NewMem()
	check(t, populated(t, sound).Close())
	for name, data := range files(t, sound) {
		if data != "" {
			fsys := copyOf(sound)
			check(t, fsys.Remove(name))
			wantRefusedUntouched(t, fsys, disk.ErrCorrupt, ".")
		}
	}
}

func TestCheckSeesRotAndChangedRecords(t *testing.T) {
	fsys := vfs.NewMem()
	s := populated(t, fsys)
	shared := []int{1}
	mustUpdate(t, s, func(txn *Txn) { testSlices.Put(txn, "k", shared) })
	shared[0] = 2
	if err := s.Check(); !strings.Contains(fmt.Sprint(err), "record k comes back changed") {
		t.Errorf("Check after a record was changed in place = %v", err)
	}
	overwrite(t, fsys, checkpointPath(testDir, 2), disk.HeaderSize+10, 0xff, 0)
	if err := s.Check(); !errors.Is(err, disk.ErrCorrupt) {
		t.Errorf("Check after the checkpoint rotted = %v", err)
	}
}

var testSlices = NewCollection[string, []int]("test.slices", strings.Compare)

func TestSecondOpenIsRefused(t *testing.T) {
	options := Options{Dir: path.Join(t.TempDir(), "new", "nested")}
	first, err := Open(options)
	check(t, err)
	if _, err := Open(options); !errors.Is(err, vfs.ErrLocked) {
		t.Fatalf("second Open = %v, want the lock error", err)
	}
	check(t, first.Close())
	again, err := Open(options)
	check(t, err)
	check(t, again.Close())
}

func TestNothingRepeatsWhenTheClockStepsBack(t *testing.T) {
	fsys := vfs.NewMem()
	s := mustOpen(t, fsys)
	s.Clock().Advance(24 * time.Hour)
	var id guid.GUID
	mustUpdate(t, s, func(txn *Txn) { id = txn.NewID(1) })
	ts, err := s.NewTimestamp()
	check(t, err)
	mustUpdate(t, mustOpen(t, powerLoss(fsys)), func(txn *Txn) {
		if txn.Timestamp() <= ts || txn.NewID(1).Compare(id) <= 0 {
			t.Errorf("timestamp %d and its id do not follow %d and %v", txn.Timestamp(), ts, id)
		}
	})
}

func TestTimestampsNeedNoSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := mustOpen(t, vfs.NewMem())
		for range 100 {
			_, err := s.NewTimestamp()
			check(t, err)
		}
		if s.position != 1 {
			t.Fatalf("100 timestamps took %d records", s.position)
		}
	})
}

// gate returns a file system whose syncs of files with a suffix wait for a value on the channel.
func gate(suffix string, armed *atomic.Bool) (vfs.FS, chan error) {
	results := make(chan error)
	return vfs.WithHook(vfs.NewMem(), func(op vfs.Op, name string) error {
		if op == vfs.OpSync && strings.HasSuffix(name, suffix) && armed.Load() {
			return <-results
		}
		return nil
	}), results
}

func TestCommitsShareASyncAndShowOnlyAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var armed atomic.Bool
		fsys, syncs := gate(".journal", &armed)
		s := mustOpen(t, fsys)
		armed.Store(true)
		var done atomic.Int32
		for i := range 10 {
			go func() {
				mustUpdate(t, s, func(txn *Txn) { testWords.Put(txn, fmt.Sprint(i), i) })
				done.Add(1)
			}()
			synctest.Wait()
		}
		for _, want := range []int{0, 1} {
			if seen := testWords.Len(s.View()); seen != want || int(done.Load()) != want {
				t.Fatalf("%d commits visible and %d acknowledged, want %d", seen, done.Load(), want)
			}
			syncs <- nil
			synctest.Wait()
		}
		if armed.Store(false); done.Load() != 10 {
			t.Fatalf("two syncs served %d commits", done.Load())
		}
	})
}

func TestLargeCommitIsSyncedEarlyAndAcknowledgedLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var armed atomic.Bool
		fsys, syncs := gate(".journal", &armed)
		s := mustOpen(t, fsys)
		armed.Store(true)
		go func() { syncs <- syscall.EIO }()
		err := s.Update(func(txn *Txn) error {
			testWords.Put(txn, strings.Repeat("w", largeRecord), 1)
			testCounters.Change(txn, counterA, 1)
			return nil
		})
		if !errors.Is(err, syscall.EIO) || !strings.Contains(err.Error(), "outcome is unknown") {
			t.Errorf("Update = %v, want the failure of the sync", err)
		}
		wantWords(t, s.View(), nil)
	})
}

func TestCheckpointDoesNotStallWriters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var armed atomic.Bool
		fsys, syncs := gate(".checkpoint.tmp", &armed)
		s, err := Open(Options{Dir: testDir, FS: fsys, CheckpointBytes: 1})
		check(t, err)
		armed.Store(true)
		mustUpdate(t, s, func(txn *Txn) { testCounters.Put(txn, counterA, &counter{}) })
		synctest.Wait()
		mustUpdate(t, s, func(txn *Txn) { testCounters.Change(txn, counterA, 5) })
		armed.Store(false)
		syncs <- nil
		check(t, s.Close())
		wantTotal(t, mustOpen(t, fsys), counterA, 5)
	})
}

func TestCheckpointsBoundTheDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fsys := vfs.NewMem()
		s, err := Open(Options{Dir: testDir, FS: fsys, CheckpointBytes: 2000})
		check(t, err)
		defer func() { check(t, s.Close()) }()
		for i := range 2000 {
			mustUpdate(t, s, func(txn *Txn) { testWords.Put(txn, "word", i) })
			synctest.Wait()
		}
		size := 0
		for _, data := range files(t, fsys) {
			size += len(data)
		}
		if size > 12000 {
			t.Fatalf("one record takes %d bytes of disk", size)
		}
	})
}

func TestDiskFailureStopsWritesAndKeepsReads(t *testing.T) {
	for _, failing := range []vfs.Op{vfs.OpWrite, vfs.OpSync} {
		var full atomic.Bool
		mem := vfs.NewMem()
		s := populated(t, vfs.WithHook(mem, func(op vfs.Op, _ string) error {
			if op == failing && full.Load() {
				return syscall.ENOSPC
			}
			return nil
		}))
		full.Store(true)
		if err := appendTo(s, "g", []byte("inline")); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("a commit on a full disk = %v", err)
		}
		full.Store(false)
		if err := appendTo(s, "g", nil); !strings.Contains(fmt.Sprint(err), "Writes are stopped") {
			t.Fatalf("the commit after it = %v", err)
		}
		wantContent(t, s.View(), "f", append(large(1), "tail"...))
		wantContent(t, s.View(), "g", nil)
		rescued := vfs.NewMem()
		check(t, Restore(Options{Dir: testDir, FS: rescued}, bytes.NewReader(backupOf(t, s, func() {}))))
		wantPopulated(t, mustOpen(t, rescued))
		if s.Close() == nil {
			t.Error("Close kept quiet about the failure")
		}

		// What the failed sync left in the cache must not become a hole under later commits.
		s = mustOpen(t, mem)
		check(t, appendTo(s, "after", []byte("1")))
		check(t, appendTo(s, "after", []byte("2")))
		s = mustOpen(t, powerLoss(mem))
		wantPopulated(t, s)
		wantContent(t, s.View(), "after", []byte("12"))
	}
}

func backupOf(t *testing.T, s *Store, meanwhile func()) []byte {
	t.Helper()
	stream, err := s.Backup()
	check(t, err)
	meanwhile()
	data, err := io.ReadAll(stream)
	check(t, errors.Join(err, stream.Close()))
	return data
}

func TestBackupIsOfOneMoment(t *testing.T) {
	s := populated(t, vfs.NewMem())
	backup := backupOf(t, s, func() {
		mustUpdate(t, s, func(txn *Txn) {
			testFiles.Delete(txn, "f")
			testCounters.Change(txn, counterA, 1)
		})
	})
	fsys := vfs.NewMem()
	check(t, Restore(Options{Dir: testDir, FS: fsys}, bytes.NewReader(backup)))
	if err := Restore(Options{Dir: testDir, FS: fsys}, bytes.NewReader(backup)); err == nil {
		t.Error("Restore wrote over a store")
	}
	fsys = powerLoss(fsys)
	restored := mustOpen(t, fsys)
	wantPopulated(t, restored)
	check(t, appendTo(restored, "f", large(2)))
	check(t, restored.Check())
	wantBlobFiles(t, fsys, 2)
}

func TestDamagedBackupNeverOpens(t *testing.T) {
	backup := backupOf(t, populated(t, vfs.NewMem()), func() {})
	for _, offset := range []int{disk.HeaderSize, 100, len(backup) - 20, len(backup) - 1} {
		flipped := bytes.Clone(backup)
		flipped[offset]++
		for _, damaged := range [][]byte{backup[:offset], flipped} {
			options := Options{Dir: testDir, FS: vfs.NewMem()}
			if err := Restore(options, bytes.NewReader(damaged)); !errors.Is(err, disk.ErrCorrupt) {
				t.Fatalf("Restore with damage at %d = %v", offset, err)
			}
			if _, err := Open(options); !errors.Is(err, disk.ErrCorrupt) {
				t.Fatalf("Open after the failed restore = %v", err)
			}
		}
	}
}
