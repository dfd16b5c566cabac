package miniyt_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/miniyt/miniyt"

// layers lists the folders from the top down. A folder covers those beneath it that are not listed.
// A package may import its own folder and lower layers, but not its neighbours.
var layers = []string{
	"cmd examples",
	"internal/suite internal/ytcase",
	"yttest",
	"server sqldriver catalog/lake transfer",
	"internal/wholetable",
	".",
	"internal/fake",
	"internal/fixture internal/keyed",
	"internal/client internal/engine internal/remote",
	"catalog ops cypress tables",
	"tx",
	"internal/command",
	"internal/ops internal/query",
	"internal/cypress internal/tables",
	"internal/tx",
	"internal/chunk",
	"internal/store",
	"internal",
	"yt",
	"internal/seal internal/tags",
}

func place(dir string) (layer int, folder string) {
	for ; ; dir = filepath.ToSlash(filepath.Dir(dir)) {
		if i := slices.IndexFunc(layers, func(l string) bool { return slices.Contains(strings.Fields(l), dir) }); i >= 0 {
			return i, dir
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir == "api" || dir == "bench" || dir == "interop" || dir != "." && entry.Name()[0] == '.' {
			return filepath.SkipDir
		}
		pkg, _ := build.ImportDir(dir, 0) // a folder without Go files has no imports
		from, own := place(filepath.ToSlash(dir))
		for _, path := range pkg.Imports {
			if rest, ours := strings.CutPrefix(path, module); ours {
				if to, folder := place(filepath.ToSlash(filepath.Clean("." + rest))); to <= from && folder != own {
					t.Errorf("%s imports %s, which is not below it", dir, path)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
