package lake_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/test/s3test"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	noTable     = "no table"
	expireInSQL = "CALL expire_snapshots('t', TIMESTAMP '2999-01-01 00:00:00')"
)

// changes are statements, each with the rows that it leaves.
var changes = []struct{ sql, rows string }{
	{"", noTable},
	{"CREATE TABLE t (n, p) PARTITIONED BY (p) AS VALUES (1, 0), (2, 0), (3, 0), (4, 1)", "[1][2][3][4]"},
	{"UPDATE t SET n = n + 10 WHERE n IN (1, 4)", "[11][14][2][3]"},
	{"DELETE FROM t WHERE n = 2", "[11][14][3]"},
	{"CALL rewrite_data_files('t')", "[11][14][3]"},
	{expireInSQL, "[11][14][3]"},
}

// makeChanges stops at the first that fails. done is the number of the last that was answered.
func makeChanges(t *testing.T, c miniyt.Client, done *atomic.Int64) error {
	for i := 1; i < len(changes); i++ {
		if err := tryExec(t, c, changes[i].sql); err != nil {
			return err
		}
		done.Store(int64(i))
	}
	return nil
}

// checkChanges checks an instance that has started again: the change under way is whole or absent, it has left
// no file, and the table can be changed further.
func checkChanges(t *testing.T, c miniyt.Client, done int64, files func() []string) error {
	rows, err := sorted(miniyt.Query[[]any](t.Context(), c, "SELECT n FROM t"))
	if errors.Is(err, yterrors.CodeResolveError) {
		rows, err = noTable, nil
	}
	next := changes[min(int(done)+1, len(changes)-1)]
	switch {
	case err != nil:
		return err
	case rows != changes[done].rows && rows != next.rows:
		return fmt.Errorf("the rows are %s", rows)
	case rows == noTable && len(files()) > 0:
		return fmt.Errorf("a table that was never made has left %q", files())
	case rows == noTable:
		return tryExec(t, c, next.sql)
	}
	if err := errors.Join(c.CheckIntegrity(t.Context()), tryExec(t, c, "TRUNCATE t;"+expireInSQL)); err != nil {
		return err
	}
	leaked := slices.DeleteFunc(files(), func(name string) bool { return strings.Contains(name, "/metadata/") })
	if len(leaked) > 0 && next.sql != expireInSQL { // what an expiry has not yet erased are orphans
		return fmt.Errorf("no snapshot has %q", leaked)
	}
	return nil
}

func checkChangesOn(t *testing.T, mem *vfs.Mem, done int64) error {
	c := openOn(t, mem, lake.Enable())
	defer c.Close()
	return checkChanges(t, c, done, func() []string { return filesOn(mem, simulatedDir+"/warehouse") })
}

func TestStatementsSurvivePowerLoss(t *testing.T) {
	t.Parallel()
	type crash struct {
		at    string
		image *vfs.Mem
		done  int64
	}
	var mu sync.Mutex
	var crashes []crash
	var done atomic.Int64
	mem, rng := vfs.NewMem(), rand.New(rand.NewPCG(24, 5))
	c := openOn(t, vfs.WithHook(mem, func(op vfs.Op, name string) error {
		mu.Lock()
		defer mu.Unlock()
		if changesLake(op, name) || op == vfs.OpSync && strings.Contains(name, "journal") {
			keep := []float64{0, 0.5, 0.9, 1}[rng.IntN(4)] // a kill alone loses nothing
			crashes = append(crashes, crash{fmt.Sprint(op, " ", name, " ", keep), mem.Crash(rng, keep), done.Load()})
		}
		return nil
	}), lake.Enable())
	check(t, errors.Join(makeChanges(t, c, &done), c.Close()))
	if len(crashes) < 100 {
		t.Fatalf("only %d crashes were simulated", len(crashes))
	}
	for _, c := range append(crashes, crash{"the end", mem.Crash(rng, 0), done.Load()}) {
		if err := checkChangesOn(t, c.image, c.done); err != nil {
			t.Fatalf("crash after change %d, at %s: %+v", c.done, c.at, err)
		}
	}
}

func TestStatementsSurviveAKillInObjectStorage(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	stride := 5 // each round takes some hundred requests
	if os.Getenv("MINIYT_CRASH_SEEDS") != "" {
		stride = 1
	}
	for nth := 1; ; nth += stride {
		for _, key := range server.Keys("") {
			server.Remove(key)
		}
		var done atomic.Int64
		mem := vfs.NewMem()
		c := openOn(t, mem, onS3(settingsOf(server)))
		server.Intercept(s3test.CutAtWrite(nth))
		whole := makeChanges(t, c, &done) == nil
		check(t, c.Close())
		server.Intercept(nil)
		c = openOn(t, mem, onS3(settingsOf(server)))
		if err := checkChanges(t, c, done.Load(), func() []string { return server.Keys("") }); err != nil {
			t.Fatalf("kill after change %d, at write %d: %+v", done.Load(), nth, err)
		}
		check(t, c.Close())
		if whole {
			return
		}
	}
}
