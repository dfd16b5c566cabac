package store

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/guid"
)

type testFile struct {
	Chunks chunklist.List `yson:"-"`
}

func (f *testFile) ChunkLists() []*chunklist.List { return []*chunklist.List{&f.Chunks} }

var testFiles = NewCollection[string, testFile]("test.files", cmp.Compare[string])

const testDir = "data"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func mustOpen(t testing.TB, fsys vfs.FS) *Store {
	t.Helper()
	s, err := Open(Options{Dir: testDir, FS: fsys})
	check(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// large returns data that is too big to be kept inline.
func large(fill byte) []byte { return bytes.Repeat([]byte{fill}, blob.MaxInline+100) }

func newChunk(lease *blob.Lease, data []byte) (chunklist.List, error) {
	w := lease.Create()
	if _, err := w.Write(data); err != nil {
		return chunklist.List{}, err
	}
	b, err := w.Finish()
	return chunklist.Of(&chunklist.Chunk{ID: guid.New(), Blob: b, Uncompressed: b.Size()}), err
}

func appendTo(s *Store, name string, data []byte) error {
	lease := s.Lease()
	defer lease.Close()
	added, err := newChunk(lease, data)
	if err != nil {
		return err
	}
	return s.Update(func(t *Txn) error {
		old, _ := testFiles.Get(t, name)
		testFiles.Put(t, name, testFile{old.Chunks.Concat(added)})
		return nil
	})
}

func content(t testing.TB, r Reader, name string) []byte {
	t.Helper()
	var all bytes.Buffer
	f, _ := testFiles.Get(r, name)
	for _, c := range f.Chunks.From(0) {
		_, err := c.Blob.WriteTo(&all)
		check(t, err)
	}
	return all.Bytes()
}

func wantContent(t testing.TB, r Reader, name string, want []byte) {
	t.Helper()
	if got := content(t, r, name); !bytes.Equal(got, want) {
		t.Fatalf("%s has %d bytes that differ from the %d written", name, len(got), len(want))
	}
}

func wantBlobFiles(t testing.TB, fsys vfs.FS, want int) {
	t.Helper()
	names, err := fsys.List(testDir + "/" + blobsDir)
	if check(t, err); len(names) != want {
		t.Fatalf("blob files = %v, want %d", names, want)
	}
}

func TestBlobGoesWithItsLastName(t *testing.T) {
	fsys := vfs.NewMem()
	s := mustOpen(t, fsys)
	check(t, appendTo(s, "a", large(1)))
	mustUpdate(t, s, func(txn *Txn) {
		a, _ := testFiles.Get(txn, "a")
		testFiles.Delete(txn, "a")
		testFiles.Put(txn, "b", a)
		testFiles.Put(txn, "c", testFile{a.Chunks.Concat(a.Chunks)})
		_ = txn.Try(func() error {
			testFiles.Put(txn, "undone", a)
			return errRefused
		})
	})
	check(t, s.Close())
	s = mustOpen(t, fsys)
	mustUpdate(t, s, func(txn *Txn) { testFiles.Delete(txn, "b") })
	wantContent(t, s.View(), "c", append(large(1), large(1)...))
	mustUpdate(t, s, func(txn *Txn) { testFiles.Put(txn, "c", testFile{}) })
	wantBlobFiles(t, fsys, 0)
}

func TestLeaseKeepsWhatItSawAndDropsWhatItAbandoned(t *testing.T) {
	fsys := vfs.NewMem()
	s := mustOpen(t, fsys)
	check(t, appendTo(s, "a", large(1)))
	lease := s.Lease()
	before := s.View()
	_, err := newChunk(lease, large(2))
	check(t, err)
	mustUpdate(t, s, func(txn *Txn) { testFiles.Delete(txn, "a") })
	check(t, s.Checkpoint())
	wantContent(t, before, "a", large(1))

	a, _ := testFiles.Get(before, "a")
	mustUpdate(t, s, func(txn *Txn) { testFiles.Put(txn, "revived", a) })
	lease.Close()
	wantBlobFiles(t, fsys, 1)
	wantContent(t, mustOpen(t, fsys.Crash(rand.New(rand.NewPCG(1, 1)), 0)).View(), "revived", large(1))

	mustUpdate(t, s, func(txn *Txn) { testFiles.Delete(txn, "revived") })
	if err := s.Update(func(txn *Txn) error { testFiles.Put(txn, "late", a); return nil }); err == nil {
		t.Fatal("a commit named a blob that had been collected")
	}
}

func TestForkKeepsBlobsPastItsParent(t *testing.T) {
	options := Options{Dir: t.TempDir()}
	parent, err := Open(options)
	check(t, err)
	check(t, appendTo(parent, "early", large(1)))
	check(t, appendTo(parent, "late", large(2)))
	child, err := parent.Fork()
	check(t, err)
	fork, err := child.Fork()
	check(t, err)
	check(t, child.Close())
	check(t, appendTo(fork, "late", large(3)))
	mustUpdate(t, parent, func(txn *Txn) { testFiles.Delete(txn, "early") })
	check(t, parent.Close())

	parent, err = Open(options)
	check(t, err)
	wantContent(t, parent.View(), "late", large(2))
	mustUpdate(t, parent, func(txn *Txn) { testFiles.Delete(txn, "late") })

	wantContent(t, fork.View(), "early", large(1))
	wantContent(t, fork.View(), "late", append(large(2), large(3)...))
	check(t, fork.Check())
	check(t, fork.Close())
	check(t, parent.Close())
}

func TestForkAndNarrowedLeaseDoNotKeepLaterBlobs(t *testing.T) {
	fsys := vfs.NewMem()
	s := mustOpen(t, fsys)
	check(t, appendTo(s, "seen", large(1)))
	fork, err := s.Fork()
	check(t, err)
	lease := s.Lease()
	lease.Narrow()
	check(t, appendTo(s, "unseen", large(2)))
	mustUpdate(t, s, func(txn *Txn) {
		testFiles.Delete(txn, "seen")
		testFiles.Delete(txn, "unseen")
	})
	wantBlobFiles(t, fsys, 1)
	check(t, fork.Close())
	wantBlobFiles(t, fsys, 1)
	lease.Close()
	wantBlobFiles(t, fsys, 0)
}

func TestSmallAppendsStaySmall(t *testing.T) {
	const appends = 3000
	fsys := vfs.NewMem()
	s := mustOpen(t, fsys)
	var want []byte
	for i := range appends {
		line := fmt.Appendln(nil, i)
		want = append(want, line...)
		check(t, appendTo(s, "log", line))
	}
	if each := s.log.policy.debt / appends; each > 250 {
		t.Errorf("an append takes %d bytes of journal", each)
	}
	wantBlobFiles(t, fsys, 0)
	check(t, s.Close())
	wantContent(t, mustOpen(t, fsys).View(), "log", want)
}
