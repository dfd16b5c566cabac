package crashtest

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/store"
)

// imageOf returns a disk that durably holds the directory of a fixture.
func imageOf(t *testing.T, fixture string) *vfs.Mem {
	image, source := vfs.NewMem(), os.DirFS(fixture)
	check(t, fs.WalkDir(source, dataDir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, vfs.MkdirAll(image, name))
		}
		return vfs.WriteAtomic(image, name, func(w io.Writer) error {
			data, readErr := fs.ReadFile(source, name)
			_, err := w.Write(data)
			return errors.Join(readErr, err)
		})
	}))
	return image
}

func TestPowerLossAtEveryStepOfTheFirstOpenOfVersion1(t *testing.T) {
	t.Parallel()
	var want state
	text, err := os.ReadFile(filepath.Join(fixtureOf(1), stateFile))
	check(t, err)
	check(t, json.Unmarshal(text, &want))
	fsys, crashes := crashing(imageOf(t, fixtureOf(1)), rand.New(rand.NewPCG(1, 0)), new(progress), pass)
	e, err := open(fsys, 0) // which flushes every memtable
	check(t, err)
	check(t, e.Close())
	for _, c := range *crashes {
		e, err := engine.Open(engine.Config{Disk: store.Options{Dir: dataDir, FS: c.image}})
		check(t, err)
		got, err := dump(e)
		check(t, errors.Join(err, e.Check(), e.Close()))
		for name := range want {
			if got[name] != want[name] {
				t.Fatalf("after a crash at %s, part %s holds\n%s\nwant\n%s", c.at, name, got[name], want[name])
			}
		}
	}
}
