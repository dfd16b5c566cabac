package disk

import (
	"fmt"
	"path"
	"testing"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// Each run stops an append after one more of its steps, as a crash would.
func TestAppendIsWholeOrAbsentAfterACrash(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for done := range 10 {
		space, err := NewSpace("", "", nil)
		must(err)
		folder, err := space.Locate(warehouse.Folder{Path: "db/t"})
		must(err)
		made, err := folder.Make()
		must(err)
		begun, err := made.Stage()
		must(err)
		dir, stage := made.(*Dir), begun.(*stage)
		for _, target := range []string{"p=1/a", "p=2/b"} {
			file, err := stage.Create(target)
			must(err)
			_, err = file.Write([]byte(target))
			must(err)
			must(file.Finish())
		}
		sealed := stage.name(sealedSuffix)
		steps := []func() error{
			stage.seal,
			func() error { return dir.Rename(staged(sealed, 1), "p=2/b") },
			func() error { return dir.Rename(staged(sealed, 0), "p=1/a") },
			func() error { return dir.Remove(path.Join(sealed, targetsFile)) },
		}
		for _, step := range steps[:done/2] {
			must(step())
		}
		restarted := done%2 == 1 // or else a reader comes first
		if restarted {
			must(folder.Recover(nil))
		}
		var seen []string
		must(folder.View(func(d storage.Dir) error {
			return d.Walk(".", func(name string, _ int64) error {
				seen = append(seen, name)
				return nil
			})
		}))
		want := "[p=1/a p=2/b]"
		if done/2 == 0 {
			want = "[]"
		}
		if left, _ := dir.stages(""); fmt.Sprint(seen) != want || restarted && len(left) > 0 {
			t.Errorf("after %d steps: files %v and stages %v, want %s", done/2, seen, left, want)
		}
		must(dir.Close())
		must(space.Close())
	}
}
