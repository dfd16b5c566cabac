package crashtest

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/internal/vfs"
)

// A released fixture is never written again: raise disk.Version instead, and add a new one.
var update = flag.Bool("update", false, "write the fixture of the current format version")

const stateFile = "state.json"

func TestEveryFixtureOpens(t *testing.T) {
	for version := 1; version <= disk.Version; version++ {
		fixture := filepath.Join("testdata", fmt.Sprint("v", version))
		if *update && version == disk.Version {
			writeFixture(t, fixture)
		}
		t.Run(fixture, func(t *testing.T) { openFixture(t, fixture) })
	}
}

func openFixture(t *testing.T, fixture string) {
	var want state
	text, err := os.ReadFile(filepath.Join(fixture, stateFile))
	check(t, err)
	check(t, json.Unmarshal(text, &want))
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(fixture, dataDir))))

	e, err := engine.Open(engine.Config{Disk: store.Options{Dir: dir}})
	check(t, err)
	defer func() { check(t, e.Close()) }()
	check(t, e.Check())
	got, err := dump(e)
	check(t, err)
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("part %s holds\n%s\nwant\n%s", name, got[name], want[name])
		}
	}
}

// writeFixture saves the workload as a crash leaves it, since a clean close would fold the journal
// into the checkpoint.
func writeFixture(t *testing.T, fixture string) {
	w, mem := newWorkload(t, 0), vfs.NewMem()
	e, err := w.run(t.Context(), mem, new(progress))
	check(t, err)
	image := mem.Crash(w.rng(), 1)
	check(t, e.Close())
	e, err = open(image, 1<<40)
	check(t, err)
	check(t, e.Close())

	check(t, os.RemoveAll(fixture))
	for _, dir := range []string{filepath.Join(dataDir, "blobs"), dataDir} {
		check(t, os.MkdirAll(filepath.Join(fixture, dir), 0o755))
		names, err := image.List(dir)
		check(t, err)
		for _, name := range names {
			if filepath.Ext(name) != "" {
				data, err := vfs.ReadFile(image, filepath.Join(dir, name))
				check(t, err)
				check(t, os.WriteFile(filepath.Join(fixture, dir, name), data, 0o644))
			}
		}
	}
	text, err := json.MarshalIndent(w.states[len(w.states)-1], "", "\t")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(fixture, stateFile), append(text, '\n'), 0o644))
}
