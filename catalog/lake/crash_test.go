package lake_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/test/s3test"
)

const simulatedDir = "/data"

func openOn(t *testing.T, fsys vfs.FS, option miniyt.Option) miniyt.Client {
	t.Helper()
	c, err := miniyt.Open(miniyt.Dir(simulatedDir), option, engine.OptionFunc(func(c *engine.Config) error {
		c.Disk.FS = fsys
		return nil
	}))
	check(t, err)
	return c
}

// spreads are the partitions that each append of a life writes a row to. The last is made after a crash.
var spreads = [][]int{{1, 2}, {2}, {1, 3}}

// life is the writes to a table from its first append to its deletion, and what has been promised of them.
type life struct {
	format string
	// kept has a bit for each append that has been answered or read, and so must last.
	kept              atomic.Uint32
	deleting, deleted atomic.Bool
}

func (l *life) table() catalog.Table {
	table := define("t", l.format, "n INT", "/", "p INT")
	table.Properties = map[string]string{"write.metadata.previous-versions-max": "1"}
	return table
}

func (l *life) append(t *testing.T, c miniyt.Client, n int) error {
	var rows []object
	for _, p := range spreads[n] {
		rows = append(rows, object{"n": n, "p": p})
	}
	err := tryAppend(t, c, "t", rows...)
	if err == nil {
		l.kept.Or(1 << n)
	}
	return err
}

// write goes on after a failure, which then promises nothing.
func (l *life) write(t *testing.T, c miniyt.Client) error {
	wider := l.table()
	wider.Columns = append(wider.Columns, catalog.Column{Name: "more", Type: catalog.Int, Nullable: true})
	return errors.Join(l.append(t, c, 0), c.Catalog().UpdateTable(t.Context(), "default", "t", wider, nil), l.append(t, c, 1))
}

func (l *life) end(t *testing.T, c miniyt.Client) error {
	l.deleting.Store(true)
	err := c.Catalog().DeleteTable(t.Context(), "default", "t")
	l.deleted.Store(err == nil)
	return err
}

func (l *life) copy() *life {
	copied := &life{format: l.format}
	copied.kept.Store(l.kept.Load())
	copied.deleting.Store(l.deleting.Load())
	copied.deleted.Store(l.deleted.Load())
	return copied
}

// read checks that each append is whole or absent, and returns the number of rows.
func (l *life) read(t *testing.T, c miniyt.Client) (rows int, _ error) {
	found := make([]int, len(spreads))
	for row, err := range lake.Scan[struct {
		N int `yson:"n"`
	}](t.Context(), c, "t", nil) {
		if err != nil {
			return 0, err
		}
		found[row.N]++
		rows++
	}
	for n, count := range found {
		if count != len(spreads[n]) && (count > 0 || l.kept.Load()&(1<<n) != 0) {
			return 0, fmt.Errorf("append %d has %d rows of %d", n, count, len(spreads[n]))
		} else if count > 0 {
			l.kept.Or(1 << n)
		}
	}
	return rows, nil
}

// survives checks an instance that has started again. files lists the table's folder, or is nil where a
// failure may have left some behind.
func (l *life) survives(t *testing.T, c miniyt.Client, files func() []string) error {
	rows, err := l.read(t, c)
	switch gone := errors.Is(err, catalog.ErrTableNotFound); {
	case gone && l.deleting.Load():
		if files != nil && len(files()) > 0 {
			return fmt.Errorf("the deleted table has left %q", files())
		}
		return nil
	case err != nil:
		return err
	case l.deleted.Load():
		return errors.New("the deleted table is back")
	}
	if files != nil {
		// Each row has a data file, so any other is a leak.
		all := strings.Join(files(), "\n")
		if strings.Count(all, ".parquet") != rows || strings.Contains(all, "_append-") {
			return fmt.Errorf("there are %d rows, and these files:\n%s", rows, all)
		}
	}
	last := len(spreads) - 1
	if l.kept.Load()&(1<<last) != 0 {
		return nil
	}
	if err := l.append(t, c, last); err != nil {
		return err
	}
	_, err = l.read(t, c)
	return err
}

func filesOn(fsys vfs.FS, name string) (files []string) {
	children, err := fsys.List(name)
	if _, fileErr := vfs.ReadFile(fsys, name); err != nil && fileErr == nil {
		return []string{name}
	}
	for _, child := range children {
		files = append(files, filesOn(fsys, path.Join(name, child))...)
	}
	return files
}

func (l *life) survivesOn(t *testing.T, mem *vfs.Mem, tidy bool) error {
	c := openOn(t, mem, lake.Enable())
	defer c.Close()
	if !tidy {
		return l.survives(t, c, nil)
	}
	return l.survives(t, c, func() []string { return filesOn(mem, simulatedDir+"/warehouse") })
}

// eachLayout runs a test with one seed, or with as many as MINIYT_CRASH_SEEDS says.
func eachLayout(t *testing.T, test func(t *testing.T, format string, rng *rand.Rand)) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("MINIYT_CRASH_SEEDS"))
	for seed := range uint64(max(seeds, 1)) {
		for _, format := range []string{"PARQUET", "iceberg"} {
			t.Run(fmt.Sprint(format, "/", seed), func(t *testing.T) {
				t.Parallel()
				test(t, format, rand.New(rand.NewPCG(seed, 0)))
			})
		}
	}
}

// changesLake reports whether a step changes what a crash can leave of a table's folder.
func changesLake(op vfs.Op, name string) bool {
	reads := []vfs.Op{vfs.OpOpen, vfs.OpList, vfs.OpRead, vfs.OpSize, vfs.OpClose}
	return !slices.Contains(reads, op) && strings.Contains(name, "warehouse")
}

// liveOn creates the table, and then runs use with a hook before each step that changes the lake.
func (l *life) liveOn(t *testing.T, mem *vfs.Mem, hook vfs.Hook, use func(c miniyt.Client)) {
	var armed atomic.Bool
	c := openOn(t, vfs.WithHook(mem, func(op vfs.Op, name string) error {
		if !armed.Load() {
			return nil
		}
		return hook(op, name)
	}), lake.Enable())
	create(t, c, l.table())
	armed.Store(true)
	use(c)
	_ = c.Close() // the fault may reach it
}

func TestPowerLossAtEveryStep(t *testing.T) {
	eachLayout(t, func(t *testing.T, format string, rng *rand.Rand) {
		type crash struct {
			at    string
			image *vfs.Mem
			owed  *life
		}
		var mu sync.Mutex
		var crashes []crash
		l, mem := &life{format: format}, vfs.NewMem()
		l.liveOn(t, mem, func(op vfs.Op, name string) error {
			mu.Lock()
			defer mu.Unlock()
			samples := 0
			if op == vfs.OpSyncDir && path.Base(name) == "metadata" {
				samples = 6 // the most changes wait for this step
			} else if changesLake(op, name) || op == vfs.OpSync {
				samples = 1
			}
			for range samples {
				keep := []float64{0, 0.5, 0.5, 0.9}[rng.IntN(4)]
				crashes = append(crashes, crash{fmt.Sprint(op, " ", name), mem.Crash(rng, keep), l.copy()})
			}
			return nil
		}, func(c miniyt.Client) { check(t, errors.Join(l.write(t, c), l.end(t, c))) })
		if len(crashes) < 30 {
			t.Fatalf("only %d crashes were simulated", len(crashes))
		}
		for i, c := range append(crashes, crash{"the end", mem.Crash(rng, 0), l}) {
			if err := c.owed.survivesOn(t, c.image, true); err != nil {
				t.Fatalf("crash %d, at %s: %+v", i, c.at, err)
			}
		}
	})
}

// A killed process leaves changes that the next run sees, though they are not yet durable.
func TestKillAtEveryStepAndThenPowerLoss(t *testing.T) {
	eachLayout(t, func(t *testing.T, format string, rng *rand.Rand) {
		for nth := int64(1); ; nth++ {
			var steps atomic.Int64
			l, mem := &life{format: format}, vfs.NewMem()
			l.liveOn(t, mem, func(op vfs.Op, name string) error {
				if changesLake(op, name) {
					steps.Add(1)
				}
				if steps.Load() >= nth && op != vfs.OpSync { // a failed sync would lose data, which a kill does not
					return syscall.EIO
				}
				return nil
			}, func(c miniyt.Client) {
				if l.write(t, c) == nil {
					_ = l.end(t, c) // it promises nothing if it fails
				}
			})
			if steps.Load() < nth {
				return
			}
			if err := l.survivesOn(t, mem, true); err != nil {
				t.Fatalf("kill at step %d: %+v", nth, err)
			}
			if err := l.survivesOn(t, mem.Crash(rng, float64(nth%2)/2), true); err != nil {
				t.Fatalf("kill at step %d, and a power loss after the next run: %+v", nth, err)
			}
		}
	})
}

func TestFailureAtEveryStepAndThenPowerLoss(t *testing.T) {
	eachLayout(t, func(t *testing.T, format string, rng *rand.Rand) {
		for nth := int64(1); ; nth++ {
			var steps atomic.Int64
			var at string
			l, mem := &life{format: format}, vfs.NewMem()
			l.liveOn(t, mem, func(op vfs.Op, name string) error {
				if changesLake(op, name) && steps.Add(1) == nth {
					at = fmt.Sprint(op, " ", name)
					return syscall.ENOSPC
				}
				return nil
			}, func(c miniyt.Client) {
				_ = l.write(t, c) // it promises nothing of the append that fails
				if _, err := l.read(t, c); err != nil {
					t.Fatalf("failure at step %d, %s: %+v", nth, at, err)
				}
			})
			if steps.Load() < nth {
				return
			}
			if err := l.survivesOn(t, mem.Crash(rng, float64(nth%2)/2), false); err != nil {
				t.Fatalf("failure at step %d, %s, and a power loss: %+v", nth, at, err)
			}
		}
	})
}

// Only the requests that change objects are cut: to die before a read is to die after the change before it.
func TestKillAtEveryRequest(t *testing.T) {
	eachLayout(t, func(t *testing.T, format string, _ *rand.Rand) {
		server := s3test.Start(t)
		for nth := 1; ; nth++ {
			for _, key := range server.Keys("") {
				server.Remove(key)
			}
			l, mem := &life{format: format}, vfs.NewMem()
			c := openOn(t, mem, onS3(settingsOf(server)))
			create(t, c, l.table())
			server.Intercept(s3test.CutAtWrite(nth))
			whole := l.write(t, c) == nil && l.end(t, c) == nil
			check(t, c.Close())
			server.Intercept(nil)
			c = openOn(t, mem, onS3(settingsOf(server)))
			if err := l.survives(t, c, func() []string { return server.Keys("") }); err != nil {
				t.Fatalf("kill at write %d: %+v", nth, err)
			}
			check(t, c.Close())
			if whole {
				return
			}
		}
	})
}
