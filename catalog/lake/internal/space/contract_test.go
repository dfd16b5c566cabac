package space

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/test/s3test"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIs(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("error = %v, want %v", err, target)
	}
}

// place is a folder, and a way to reach it as another run of the program would.
type place struct {
	Folder
	config Config
}

func (p place) space(t *testing.T) *Space {
	s, err := New(p.config)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func tableIn(t *testing.T, s *Space) Folder {
	f, err := s.Locate(warehouse.Folder{Path: "db/t"})
	check(t, err)
	return f
}

// onEachKind holds every kind of storage to what the interfaces of package storage say.
func onEachKind(t *testing.T, test func(t *testing.T, p place, dir storage.Dir)) {
	settings := &s3.Config{Endpoint: s3test.Start(t).URL, Keys: s3.Keys{Access: s3test.AccessKey, Secret: s3test.SecretKey}}
	for kind, config := range map[string]Config{"disk": {Warehouse: t.TempDir()}, "s3": {Warehouse: "s3://lake/wh", S3: settings}} {
		t.Run(kind, func(t *testing.T) {
			p := place{config: config}
			p.Folder = tableIn(t, p.space(t))
			_, err := p.Open()
			wantIs(t, err, fs.ErrNotExist)
			check(t, p.View(func(storage.Dir) error { return errors.New("there is no folder yet") }))
			dir, err := p.Make()
			check(t, err)
			defer dir.Close()
			test(t, p, dir)
		})
	}
}

// wantFiles compares the files that readers see, as "name=content".
func (p place) wantFiles(t *testing.T, want string) {
	t.Helper()
	var got []string
	check(t, p.View(func(dir storage.Dir) error {
		return dir.Walk(".", func(name string, size int64) error {
			file, opened, err := p.OpenFile(name)
			check(t, err)
			defer file.Close()
			data, err := io.ReadAll(file)
			if size != opened || int(size) != len(data) {
				t.Errorf("%s has the sizes %d, %d and %d", name, size, opened, len(data))
			}
			got = append(got, name+"="+string(data))
			return err
		})
	}))
	if strings.Join(got, " ") != want {
		t.Fatalf("the files are %q, want %q", got, want)
	}
}

func stageOf(t *testing.T, dir storage.Dir, targets ...string) storage.Stage {
	stage, err := dir.Stage()
	check(t, err)
	for _, target := range targets {
		out, err := stage.Create(target)
		check(t, err)
		_, err = io.WriteString(out, "?bc")
		check(t, err)
		_, err = out.WriteAt([]byte("a"), 0)
		check(t, errors.Join(err, out.Finish()))
	}
	return stage
}

func TestListings(t *testing.T) {
	onEachKind(t, func(t *testing.T, p place, dir storage.Dir) {
		for _, name := range []string{"a/x y+%", "a/.crc", "ab", "b/c/d", "_hidden/e"} {
			check(t, dir.WriteNew(name, []byte("1")))
		}
		check(t, errors.Join(dir.WriteNew("empty", nil), dir.SyncDir(".")))
		p.wantFiles(t, "a/x y+%=1 ab=1 b/c/d=1")
		stageOf(t, dir, "staged")
		var all []string
		check(t, dir.WalkAll(func(name string, _ int64) error {
			info, err := dir.Stat(name)
			if err == nil && time.Since(info.ModTime()).Abs() < time.Hour {
				all = append(all, name)
			}
			return err
		}))
		if got := fmt.Sprint(all); got != "[_hidden/e a/.crc a/x y+% ab b/c/d empty]" {
			t.Errorf("all the files are %s", got)
		}
		entries, err := dir.List("b")
		if err != nil || len(entries) != 1 || entries[0].Name() != "c" || !entries[0].IsDir() {
			t.Errorf("b holds %v, %v", entries, err)
		}
		if !dir.Has("a") || !dir.Has("empty") || !dir.Has("b/c") || dir.Has("a/x") || dir.Has("e") {
			t.Error("Has takes a part of a name for the name, or misses one")
		}
		_, err = dir.List("none")
		wantIs(t, err, fs.ErrNotExist)
		_, _, err = dir.OpenRegular("none")
		wantIs(t, err, fs.ErrNotExist)
		file, size, err := dir.OpenRegular("empty")
		check(t, err)
		defer file.Close()
		if _, err := file.ReadAt(make([]byte, 1), 0); size != 0 || err != io.EOF {
			t.Errorf("the empty file has %d bytes, and a read gives %v", size, err)
		}
	})
}

func TestNoNameLeadsOut(t *testing.T) {
	onEachKind(t, func(t *testing.T, p place, _ storage.Dir) {
		other, err := p.space(t).Locate(warehouse.Folder{Path: "db/other"})
		check(t, err)
		outside, err := other.Make()
		check(t, err)
		defer outside.Close()
		check(t, outside.WriteNew("secret", []byte("1")))
		for i, use := range []func(storage.Dir) error{
			func(d storage.Dir) error { _, _, err := d.OpenRegular("../other/secret"); return err },
			func(d storage.Dir) error { _, err := d.List("../other"); return err },
			func(d storage.Dir) error { return d.Remove("../other/secret") },
			func(d storage.Dir) error { return d.WriteNew("../other/new", nil) },
			func(d storage.Dir) error { return d.Link("../other/secret", "mine") },
		} {
			dir, err := p.Make()
			check(t, err)
			if use(dir) == nil {
				t.Errorf("use %d led out of the folder", i)
			}
			check(t, dir.Close())
		}
	})
}

func TestOneOfRacingCommitsWins(t *testing.T) {
	onEachKind(t, func(t *testing.T, p place, dir storage.Dir) {
		var group errgroup.Group
		var winners, winner atomic.Int32
		for i := range int32(8) {
			own, err := tableIn(t, p.space(t)).Make()
			check(t, err)
			group.Go(func() error {
				defer own.Close()
				draft := fmt.Sprint("log/.", i)
				err := errors.Join(own.WriteNew(draft, fmt.Append(nil, i)), own.Link(draft, "log/v1"))
				if err == nil {
					winners.Add(1)
					winner.Store(i)
				} else if !errors.Is(err, fs.ErrExist) {
					return err
				}
				return own.Remove(draft)
			})
		}
		check(t, group.Wait())
		if winners.Load() != 1 {
			t.Fatalf("%d commits won", winners.Load())
		}
		p.wantFiles(t, fmt.Sprint("log/v1=", winner.Load()))
		wantIs(t, dir.WriteNew("log/v1", fmt.Append(nil, winner.Load())), fs.ErrExist)
		check(t, errors.Join(dir.WriteNew("new", []byte("9")), dir.Rename("new", "log/v1")))
		p.wantFiles(t, "log/v1=9")
	})
}

func TestStages(t *testing.T) {
	onEachKind(t, func(t *testing.T, p place, dir storage.Dir) {
		committed, moved, discarded := stageOf(t, dir, "p=1/a", "p=2/a"), stageOf(t, dir, "q/a"), stageOf(t, dir, "r/a")
		abandoned := stageOf(t, dir, "s/a")
		p.wantFiles(t, "")
		check(t, errors.Join(committed.Commit(), moved.Move(), committed.Discard(), moved.Discard(), discarded.Discard()))
		var collected []string
		for range 2 {
			check(t, tableIn(t, p.space(t)).Recover(func(_ storage.Dir, id string) error {
				collected = append(collected, id)
				return nil
			}))
		}
		if len(collected) != 1 || collected[0] != abandoned.ID() {
			t.Errorf("recovery found %q, want %s", collected, abandoned.ID())
		}
		if abandoned.Commit() == nil {
			t.Error("a stage was committed without its files")
		}
		p.wantFiles(t, "p=1/a=abc p=2/a=abc q/a=abc")

		fork, err := p.space(t).Fork()
		check(t, err)
		defer fork.Close()
		_, err = tableIn(t, fork).Make()
		wantIs(t, err, storage.ErrForeign)
		wantIs(t, tableIn(t, fork).Erase(nil), storage.ErrForeign)

		check(t, p.Erase([]string{"p=2", "p"}))
		p.wantFiles(t, "p=2/a=abc")
		check(t, errors.Join(p.Erase(nil), p.Erase(nil)))
		_, err = p.Open()
		wantIs(t, err, fs.ErrNotExist)
	})
}

func TestBadSettingsAreRefusedWithoutBeingShown(t *testing.T) {
	const endpoint = "http://127.0.0.1:1" // no request is sent
	for i, c := range []struct {
		root     string
		settings s3.Config
		phrase   string
	}{
		{"s3://lake", s3.Config{}, "AWS_ENDPOINT_URL or AWS_REGION"},
		{"bos://lake", s3.Config{Region: "bj"}, "needs an endpoint"},
		{"s3://lake", s3.Config{Endpoint: "127.0.0.1:1"}, "http://HOST"},
		{"s3://lake", s3.Config{Endpoint: "http://me:hunter2@127.0.0.1:1"}, "http://HOST"},
		{"s3://lake", s3.Config{Endpoint: endpoint, Region: "a.b/"}, "region"},
		{"s3://lake", s3.Config{Endpoint: endpoint, Keys: s3.Keys{Secret: "hunter2"}}, "together"},
		{"s3://lake", s3.Config{Endpoint: endpoint, Keys: s3.Keys{Access: "me", Secret: "hunter2\n"}}, "ASCII"},
		{"s3://me:hunter2@lake", s3.Config{Endpoint: endpoint}, "bucket"},
		{"s3://lake/a/../b", s3.Config{Endpoint: endpoint}, "plain path"},
		{"hdfs://me:hunter2@lake", s3.Config{}, "no kind of storage"},
	} {
		_, err := New(Config{Roots: []string{c.root}, S3: &c.settings})
		if err == nil || !strings.Contains(err.Error(), c.phrase) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("case %d gives %v", i, err)
		}
	}
}

// FuzzLocate sends no request.
func FuzzLocate(f *testing.F) {
	for _, root := range []string{"", "s3://lake/root", "BOS://lake/root/a/", "s3a://lake/root/../wh", "s3://lake@b/root", "s3://lake/wh"} {
		f.Add(root, "db/t")
		f.Add(root, "../t")
	}
	s, err := New(Config{Warehouse: "s3://lake/wh", Roots: []string{"s3://lake/root"}, S3: &s3.Config{Endpoint: "http://127.0.0.1:1"}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, root, path string) {
		defined := warehouse.Folder{Root: root, Path: path}
		folder, err := s.Locate(defined)
		if err != nil {
			return
		}
		object, _ := storage.ObjectPath(folder.URI())
		allowed := map[bool]string{true: "lake/wh/", false: "lake/root/"}[folder.InWarehouse()]
		if !Remote(folder) || !strings.HasPrefix(object, allowed) || s.Key(defined) != "s3:/"+object+"/" {
			t.Errorf("%q and %q lead to %s, with the key %s", root, path, folder.URI(), s.Key(defined))
		}
	})
}
