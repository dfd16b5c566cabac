package journal

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/disk"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(fsys vfs.FS) (r *Recovery, records []string, err error) {
	r = &Recovery{FS: fsys, Dir: ".", Apply: func(p []byte) error {
		records = append(records, string(p))
		return nil
	}}
	_, err = r.Read()
	return r, records, err
}

// commit opens the journal, syncs each group in turn, and abandons it. An empty group rotates.
func commit(t testing.TB, fsys vfs.FS, groups ...[]string) {
	t.Helper()
	r, _, err := read(fsys)
	check(t, err)
	j, err := r.Resume()
	check(t, err)
	for _, group := range groups {
		var last uint64
		for _, record := range group {
			last, err = j.Append([]byte(record))
			check(t, err)
		}
		if check(t, j.Wait(last)); len(group) == 0 {
			check(t, j.Rotate())
		}
	}
}

func spoil(t *testing.T, fsys vfs.FS, record string) {
	t.Helper()
	data, err := vfs.ReadFile(fsys, kind.Name(1))
	check(t, err)
	f, err := fsys.OpenWrite(kind.Name(1))
	check(t, err)
	_, err = f.WriteAt([]byte("?"), int64(bytes.Index(data, []byte(record))))
	check(t, err)
}

func TestTearOrCorruption(t *testing.T) {
	for name, c := range map[string]struct {
		groups [][]string
		torn   bool
	}{
		"last record":                   {[][]string{{"first"}, {"spoilt"}}, true},
		"good record in the same group": {[][]string{{"first"}, {"spoilt", "third"}}, true},
		"vouched for by a later group":  {[][]string{{"first"}, {"spoilt"}, {"third"}}, false},
		"in an older segment":           {[][]string{{"first"}, {"spoilt"}, {}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			fsys := vfs.NewMem()
			check(t, Create(fsys, ".", 1))
			commit(t, fsys, c.groups...)
			spoil(t, fsys, "spoilt")
			if !c.torn {
				if _, _, err := read(fsys); !errors.Is(err, disk.ErrCorrupt) {
					t.Fatalf("Read = %v, want corruption", err)
				}
				return
			}
			// A record of the same length would bring "third" back, had the tail not been cut.
			commit(t, fsys, []string{"mended"})
			if _, got, err := read(fsys); err != nil || !slices.Equal(got, []string{"first", "mended"}) {
				t.Fatalf("Read = %q, %v", got, err)
			}
		})
	}
}

func TestJournalInsideARecordProvesNothing(t *testing.T) {
	inner, outer := vfs.NewMem(), vfs.NewMem()
	check(t, errors.Join(Create(inner, ".", 1), Create(outer, ".", 1)))
	commit(t, inner, []string{"a"}, []string{"b"}, []string{"c"})
	data, err := vfs.ReadFile(inner, kind.Name(1))
	check(t, err)
	commit(t, outer, []string{"spoilt" + string(data)})
	spoil(t, outer, "spoilt")
	if _, got, err := read(outer); err != nil || len(got) > 0 {
		t.Fatalf("Read = %q, %v, want a torn tail", got, err)
	}
}
