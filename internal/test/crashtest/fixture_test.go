package crashtest

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/fake"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/internal/test/ytcase"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// A released fixture is never written again: raise disk.Version instead, and add a new one.
var update = flag.Bool("update", false, "write the fixture of the current format version")

const (
	stateFile    = "state.json"
	featuresFile = "features.ytcase"
	// noCheckpoint keeps every commit in the journal, even at a clean close.
	noCheckpoint = 1 << 40
)

// passes are the two runs of the features, by where their commits lie in the fixture.
var passes = []string{"checkpoint", "journal"}

func fixtureOf(version int) string { return filepath.Join("testdata", fmt.Sprint("v", version)) }

func TestEveryFixtureOpens(t *testing.T) {
	if *update {
		writeFixture(t, fixtureOf(disk.Version))
	}
	for version := 1; version <= disk.Version; version++ {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) { openFixture(t, fixtureOf(version), copyOfData(t, fixtureOf(version))) })
	}
}

func TestABackupOfVersion1IsRestored(t *testing.T) {
	backup, err := os.ReadFile(filepath.Join(fixtureOf(1), "backup"))
	check(t, err)
	dir := t.TempDir()
	check(t, store.Restore(store.Options{Dir: dir}, bytes.NewReader(backup)))
	openFixture(t, fixtureOf(1), dir)
}

func TestFixtureHoldsEveryCollectionAndMemtable(t *testing.T) {
	s, err := store.Open(store.Options{Dir: copyOfData(t, fixtureOf(disk.Version))})
	check(t, err)
	defer func() { check(t, s.Close()) }()
	for id := range master.All(s.View()) {
		if tx, _ := master.Find(s.View(), id); tx.Unclaimed != 0 {
			t.Errorf("transaction %v would end an hour after the fixture was written", id)
		}
	}
	for _, held := range store.Census(s.View()) {
		if held.Count == 0 {
			t.Errorf("the fixture has nothing in %s; add it to %s, and run with -update", held.Name, featuresFile)
		}
	}
}

func copyOfData(t *testing.T, fixture string) string {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join(fixture, dataDir))))
	return dir
}

func onDisk(where store.Options) miniyt.Option {
	return engine.OptionFunc(func(config *engine.Config) error {
		config.Disk = where
		return nil
	})
}

func openClient(t *testing.T, where store.Options, options ...miniyt.Option) (miniyt.Client, *engine.Engine) {
	c, err := miniyt.Open(append(options, onDisk(where))...)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return c, client.DriverOf(c).(*engine.Engine)
}

// runFeatures runs the case of this name for one of the passes.
func runFeatures(t *testing.T, c miniyt.Client, fixture, name string, pass int) {
	text, err := os.ReadFile(filepath.Join(fixture, featuresFile))
	check(t, err)
	cases, err := ytcase.Parse(strings.NewReplacer("PASS", passes[pass], "NUMBER", fmt.Sprint(pass+1)).Replace(string(text)))
	check(t, err)
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	at := slices.IndexFunc(cases, func(c *ytcase.Case) bool { return c.Name == name })
	check(t, cases[at].Run(t.Context(), &ytcase.Cluster{URL: suite.Serve(t, c), Transport: transport}))
}

func openFixture(t *testing.T, fixture, dir string) {
	var want state
	text, err := os.ReadFile(filepath.Join(fixture, stateFile))
	check(t, err)
	check(t, json.Unmarshal(text, &want))

	c, e := openClient(t, store.Options{Dir: dir})
	check(t, e.Check())
	got, err := dump(e)
	check(t, err)
	for name := range want {
		if got[name] != want[name] {
			t.Errorf("part %s holds\n%s\nwant\n%s", name, got[name], want[name])
		}
	}
	for pass := range passes {
		runFeatures(t, c, fixture, "read", pass)
	}
}

// writeFixture saves the workload and the features as a crash leaves them, with an operation and a
// mount under way.
func writeFixture(t *testing.T, fixture string) {
	w, image := newWorkload(t, 0), vfs.NewMem()
	e, err := w.run(t.Context(), image, new(progress))
	check(t, err)
	check(t, e.Close())
	for pass, checkpointBytes := range []int64{1, noCheckpoint} {
		c, e := openClient(t, store.Options{Dir: dataDir, FS: image, CheckpointBytes: checkpointBytes}, suite.FlushFrom(16<<10))
		control := fake.Attach(e)
		control.Hold(engine.StageMount, "//home/"+passes[pass]+"/held")
		control.Hold(engine.StageOperation, "//home/"+passes[pass]+"/interrupted")
		runFeatures(t, c, fixture, "write", pass)
		if checkpointBytes == noCheckpoint {
			writeOverRuns(t, c)
			pingAll(t, c)
			e.Clock().Advance(0) // a timer records each claim
			image = image.Crash(w.rng(), 1)
		}
		check(t, c.Close())
	}
	// The store alone trims the journal's padding, and settles nothing.
	s, err := store.Open(store.Options{Dir: dataDir, FS: image, CheckpointBytes: noCheckpoint})
	check(t, err)
	check(t, s.Close())
	saveData(t, image, fixture)

	// The operations of the features show in the workload's dumps too.
	_, e = openClient(t, store.Options{Dir: dataDir, FS: image})
	saved, err := dump(e)
	check(t, err)
	text, err := json.MarshalIndent(saved, "", "\t")
	check(t, err)
	check(t, os.WriteFile(filepath.Join(fixture, stateFile), append(text, '\n'), 0o644))
}

// pingAll claims the transactions that have seen a restart. Otherwise they would end an hour after the fixture is written.
func pingAll(t *testing.T, c miniyt.Client) {
	var ids []yt.TxID
	check(t, c.ListNode(t.Context(), ypath.Path("//sys/transactions"), &ids, nil))
	for _, id := range ids {
		check(t, c.PingTx(t.Context(), id, nil))
	}
}

// writeOverRuns journals a flush of a queue, and an update of a row that the workload has left in a run.
func writeOverRuns(t *testing.T, c miniyt.Client) {
	check(t, c.InsertRows(t.Context(), orderedPath, slices.Repeat([]any{map[string]any{"n": 1}}, 1000), nil))
	delta := []any{map[string]any{"k": "b", "n": 1}}
	check(t, c.InsertRows(t.Context(), sortedPath, delta, &yt.InsertRowsOptions{Aggregate: new(true)}))
}

func saveData(t *testing.T, image vfs.FS, fixture string) {
	check(t, os.RemoveAll(filepath.Join(fixture, dataDir)))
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
}
