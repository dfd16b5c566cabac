package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	residentName = "peak resident memory"
	reopenName   = "reopen"
	diskName     = "disk"

	batchRows = 1000
	writers   = 16
)

// store is a contender. Every write is synced before it returns.
type store interface {
	put(rows []record) error
	get(key) (record, error)
	// scan reads the rows of the group that starts with a key, and counts them.
	scan(first key) (int, error)
	// increment reads a row and writes it back with a higher count, safely beside other writers.
	increment(key) error
	remove([]key) error
	close() error
}

type child struct {
	job
	store
	rows int
	out  *json.Encoder
}

func runChild(text string) (err error) {
	c := &child{out: json.NewEncoder(os.Stdout)}
	if err := json.Unmarshal([]byte(text), &c.job); err != nil {
		return err
	}
	c.rows = c.Shape.rowsIn(c.Bytes)
	began := time.Now()
	if c.store, err = openers[c.Store](c.Dir, c.Shape); err != nil {
		return err
	}
	if c.Reopen {
		err = c.check(c.rows - 1)
		c.report(reopenName, "ms", time.Since(began).Seconds()*1e3)
	} else {
		err = c.work()
	}
	if err == nil && c.Close {
		err = c.close()
	}
	if err == nil {
		c.report("", "", 0)
		time.Sleep(time.Hour)
	}
	return err
}

func (c *child) report(name, unit string, value float64) {
	_ = c.out.Encode(figure{name, unit, value}) // the parent notices what is missing
}

func (c *child) check(row int) error {
	want := c.Shape.rowOf(row)
	got, err := c.get(want.key)
	if err == nil && got.Text != want.Text {
		return fmt.Errorf("row %d is wrong", row)
	}
	return err
}

// timed deals count steps out to workers, and reports the time for each of so many items.
func (c *child) timed(name, unit string, workers, count, items int, step func(i int, random *rand.Rand) error) error {
	var group errgroup.Group
	began := time.Now()
	for w := range workers {
		group.Go(func() (err error) {
			random := rand.New(rand.NewPCG(uint64(w), 2))
			for i := w; i < count && err == nil; i += workers {
				err = step(i, random)
			}
			return err
		})
	}
	err := group.Wait()
	c.report(name, "µs/"+unit, time.Since(began).Seconds()*1e6/float64(items))
	return err
}

func (c *child) work() error {
	for _, phase := range []func() error{c.load, c.gets, c.scans, c.increments, c.hotKey, c.latency, c.deletes} {
		if err := phase(); err != nil {
			return err
		}
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return err
	}
	c.report(residentName, "MiB", float64(usage.Maxrss)/1024) // Linux counts KiB
	c.report(diskName, "MiB", float64(sizeOf(c.Dir)>>20))
	return nil
}

func sizeOf(dir string) (size int64) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil { // a compaction may have deleted it
			size += info.Size()
		}
		return nil
	})
	return size
}

// batch returns rows from all over the table. Together, the first batches have each row once.
func (c *child) batch(number int) (rows []record) {
	const stride = 1_000_000_007 // a prime
	for i := number * batchRows; i < min((number+1)*batchRows, c.rows); i++ {
		rows = append(rows, c.Shape.rowOf(i*stride%c.rows))
	}
	return rows
}

func (c *child) batches() int { return (c.rows + batchRows - 1) / batchRows }

func (c *child) load() error {
	return c.timed("load", "row", 1, c.batches(), c.rows, func(i int, _ *rand.Rand) error { return c.put(c.batch(i)) })
}

func (c *child) gets() error {
	count := 4 * c.Ops
	return c.timed("get", "row", 1, count, count, func(_ int, random *rand.Rand) error { return c.check(c.Shape.pick(random, c.rows)) })
}

func (c *child) scans() error {
	count := c.Ops/4 + 1
	return c.timed("prefix scan of 50 rows", "scan", 1, count, count, func(_ int, random *rand.Rand) error {
		n, err := c.scan(c.Shape.keyOf(c.Shape.pick(random, c.rows) / groupRows * groupRows))
		if err == nil && n != groupRows {
			return fmt.Errorf("a scan has %d rows", n)
		}
		return err
	})
}

func (c *child) increments() error {
	count := c.Ops/4 + 1
	return c.timed("read-modify-write, 16 writers", "commit", writers, count, count, func(_ int, random *rand.Rand) error {
		return c.increment(c.Shape.keyOf(c.Shape.pick(random, c.rows)))
	})
}

func (c *child) hotKey() error {
	count, hot := c.Ops/20+1, c.Shape.keyOf(c.rows-1)
	before, err := c.get(hot)
	if err != nil {
		return err
	}
	if err := c.timed("one hot key, 16 writers", "commit", writers, count, count, func(int, *rand.Rand) error { return c.increment(hot) }); err != nil {
		return err
	}
	after, err := c.get(hot)
	if err == nil && after.Count != before.Count+int64(count) {
		return fmt.Errorf("%d increments took the count from %d to %d", count, before.Count, after.Count)
	}
	return err
}

// latency rewrites twice the budget in small commits, which keeps flushes and compactions going.
func (c *child) latency() error {
	const commitRows = 100
	random := rand.New(rand.NewPCG(3, 3))
	var times []time.Duration
	for range min(c.Shape.rowsIn(2*budget), 5*c.rows) / commitRows {
		rows := make([]record, commitRows)
		for i := range rows {
			rows[i] = c.Shape.rowOf(random.IntN(c.rows))
		}
		began := time.Now()
		if err := c.put(rows); err != nil {
			return err
		}
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	c.report("99.9th percentile of a commit of 100 rows", "ms", times[len(times)*999/1000].Seconds()*1e3)
	return nil
}

func (c *child) deletes() error {
	count := max(c.batches()/10, 1)
	return c.timed("delete", "row", 1, count, min(count*batchRows, c.rows), func(i int, _ *rand.Rand) error {
		var keys []key
		for _, r := range c.batch(i) {
			if r.key != c.Shape.keyOf(c.rows-1) { // a reopened store is asked for it
				keys = append(keys, r.key)
			}
		}
		return c.remove(keys)
	})
}
