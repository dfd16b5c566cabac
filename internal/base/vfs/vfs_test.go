package vfs

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func TestMemBehavesAsTheHost(t *testing.T) {
	for name, fsys := range map[string]FS{"os": OS{}, "mem": NewMem()} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "a", "b")
			file, lockName := filepath.Join(dir, "file"), filepath.Join(dir, "lock")
			if _, err := fsys.Create(file); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("Create without a directory = %v", err)
			}
			check(t, MkdirAll(fsys, dir))
			check(t, WriteAtomic(fsys, file, text("old and long")))
			check(t, WriteAtomic(fsys, file, text("new")))
			if data, err := ReadFile(fsys, file); err != nil || string(data) != "new" {
				t.Errorf("ReadFile = %q, %v", data, err)
			}
			lock, err := fsys.Lock(lockName)
			check(t, err)
			if _, err := fsys.Lock(lockName); !errors.Is(err, ErrLocked) {
				t.Errorf("second Lock = %v", err)
			}
			check(t, lock.Close())

			spill, err := NewScratch(fsys, dir).Create()
			check(t, err)
			check(t, errors.Join(text("ab")(spill), text("cd")(spill)))
			if data, err := io.ReadAll(io.NewSectionReader(spill, 1, 9)); err != nil || string(data) != "bcd" {
				t.Errorf("the spill file holds %q, %v", data, err)
			}
			check(t, spill.Close())
			if names, err := fsys.List(dir); err != nil || !slices.Equal(names, []string{"file", "lock"}) {
				t.Errorf("List = %v, %v", names, err)
			}
		})
	}
}

func TestCrashKeepsOnlyWhatWasSynced(t *testing.T) {
	m, rng := NewMem(), rand.New(rand.NewPCG(1, 1))
	synced, later := strings.Repeat("s", 40*sectorSize), strings.Repeat("u", 40*sectorSize)
	check(t, WriteAtomic(m, "kept", text(synced)))
	check(t, WriteFile(m, "unnamed", text("x")))
	f, err := m.OpenWrite("kept")
	check(t, err)
	check(t, text(later)(io.NewOffsetWriter(f, 0)))

	if _, err := m.Crash(rng, 0).Open("unnamed"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a name outlived a crash without a sync of its directory: %v", err)
	}
	for keep, want := range map[float64]string{0: synced, 1: later} {
		if data, _ := ReadFile(m.Crash(rng, keep), "kept"); string(data) != want {
			t.Errorf("with keep = %v the file starts %.5q", keep, data)
		}
	}
	if data, _ := ReadFile(m.Crash(rng, 0.5), "kept"); !strings.Contains(string(data), "su") {
		t.Error("no later sector landed before an earlier one")
	}
}
