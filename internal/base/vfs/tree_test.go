package vfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"testing"
)

func TestTreesAgree(t *testing.T) {
	for _, fsys := range []FS{OS{}, NewMem()} {
		dir := t.TempDir()
		if err := MkdirAll(fsys, dir); err != nil {
			t.Fatal(err)
		}
		tree, err := OpenTree(fsys, dir)
		if err != nil {
			t.Fatal(err)
		}
		create := func(name string) error {
			f, err := tree.CreateNew(name)
			if err != nil {
				return err
			}
			_, err = f.WriteAt([]byte("abc"), 0)
			return errors.Join(err, f.Close())
		}
		if err := errors.Join(tree.Mkdir("d"), create("d/a"), tree.Link("d/a", "b"), tree.Rename("d/a", "d/c"), tree.SyncDir("d")); err != nil {
			t.Fatal(err)
		}
		if !errors.Is(create("b"), fs.ErrExist) || !errors.Is(tree.Link("d/c", "b"), fs.ErrExist) {
			t.Errorf("%T gave a name away twice", fsys)
		}
		before, _ := tree.ReadDir(".")
		err = errors.Join(tree.RemoveAll("d"), tree.RemoveAll("d"))
		after, _ := tree.ReadDir(".")
		info, statErr := tree.Stat("b")
		if got := fmt.Sprint(before, after); got != "[- b d d/] [- b]" || errors.Join(err, statErr, tree.Close()) != nil || info.Size() != 3 {
			t.Errorf("%T has %s, with %v and %v", fsys, got, err, statErr)
		}
	}
}

func TestACrashKeepsAMoveWholeOrNotAtAll(t *testing.T) {
	m := NewMem()
	err := errors.Join(MkdirAll(m, "/from"), MkdirAll(m, "/to"), WriteAtomic(m, "/from/a", func(io.Writer) error { return nil }), m.Rename("/from/a", "/to/a"))
	if err != nil {
		t.Fatal(err)
	}
	rng, seen := rand.New(rand.NewPCG(1, 0)), map[string]bool{}
	for range 50 {
		left := m.Crash(rng, 0.5)
		from, _ := left.List("/from")
		to, _ := left.List("/to")
		seen[fmt.Sprint(from, to)] = true
	}
	if len(seen) != 2 || !seen["[a] []"] || !seen["[] [a]"] {
		t.Errorf("crashes leave %v", seen)
	}
}
