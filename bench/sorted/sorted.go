// Package sorted measures sorted dynamic tables in memory, through the typed layer, beside the stores
// that a Go service would otherwise embed.
package sorted

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/miniyt/miniyt/bench/harness"
)

// Workloads are those of this package.
var Workloads = []harness.Workload{
	{Name: "sorted/rows", Run: compareStores},
	{Name: "sorted/fork", Run: fork},
}

type row struct {
	ID     int64   `yson:"id,key"`
	Count  int64   `yson:"count"`
	Score  float64 `yson:"score"`
	Name   string  `yson:"name"`
	Email  string  `yson:"email"`
	Active bool    `yson:"active"`
}

// newRows returns rows with random keys, the same for the same seed.
func newRows(seed uint64, n int) []row {
	random, rows := rand.New(rand.NewPCG(seed, 0)), make([]row, n)
	for i := range rows {
		id := random.Int64()
		rows[i] = row{id, random.Int64(), random.Float64(), fmt.Sprintf("%08x", uint32(id)), fmt.Sprintf("%012x", id>>16), id%2 == 0}
	}
	return rows
}

func (r row) checksum() int64 {
	return r.ID ^ r.Count ^ int64(r.Score*1e9) ^ int64(r.Name[7])<<8 ^ int64(r.Email[11])
}

const (
	tree, goMemDB, bunt, sqLite = "raw B-tree", "go-memdb", "buntdb", "SQLite"

	batchRows, scanRows = 1000, 1000
)

// run is one contender's turn. Only one is in memory at a time, so none pays for another's garbage.
type run struct {
	*harness.B
	name  string
	store store
	keys  []int64 // of the loaded rows, in order
	seed  uint64  // of the last rows written
	sum   int64   // of all that was read
}

type contender struct {
	name string
	open func() (store, error)
}

var contenders = []contender{{harness.Ours, openOurs}, {tree, openTree}, {goMemDB, openMemDB}, {bunt, openBuntDB}, {sqLite, openSQLite}}

// compareStores has the contenders take turns, each from empty, so that no figure rests on one spell
// of the machine.
func compareStores(b *harness.B) {
	for range 3 {
		want := contenders[0].turn(b)
		for _, c := range contenders[1:] {
			if c.turn(b) != want {
				b.Fatalf("%s read other rows than %s", c.name, harness.Ours)
			}
		}
	}
}

// turn returns the checksum of what it read.
func (c contender) turn(b *harness.B) int64 {
	s, err := c.open()
	b.Check(err)
	r := &run{B: b, name: c.name, store: s}
	r.load()
	r.get()
	r.scan()
	r.insertSingly()
	if r.name == harness.Ours || r.name == goMemDB {
		r.getBesideWriter()
	}
	b.Check(s.close())
	return r.sum
}

// compare returns a comparison whose target holds against each of the three stores.
func (r *run) compare(name string, ratio float64) *harness.Comparison {
	c := r.Compare(name, "ns/row")
	for _, peer := range []string{goMemDB, bunt, sqLite} {
		c.Want(peer, ratio)
	}
	return c
}

func (r *run) write(rows []row, perTransaction int) error {
	for batch := range slices.Chunk(rows, perTransaction) {
		if err := r.store.put(batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) load() {
	n := r.Size(1_000_000)
	r.keys = make([]int64, n)
	runtime.GC() // pools let go of the last contender only at the second collection
	before := harness.HeapInUse()
	rows := newRows(0, n)
	for i := range rows {
		r.keys[i] = rows[i].ID
	}
	slices.Sort(r.keys)
	r.compare("insert, 1000 rows per transaction", 1/1.5).Once(r.name, n, func() error { return r.write(rows, batchRows) })
	if r.name != sqLite { // its pages are outside Go's heap
		heap := r.Compare("heap per row", "bytes")
		heap.Record(r.name, (harness.HeapInUse()-before)/float64(n))
		heap.Record("limit", 160)
		heap.Want("limit", 1)
	}
}

// getSome reads n random rows, the same for the same seed, and returns their checksum.
func (r *run) getSome(seed uint64, n int) (sum int64, err error) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range n {
		found, err := r.store.get(r.keys[random.IntN(len(r.keys))])
		if err != nil {
			return 0, err
		}
		sum += found.checksum()
	}
	return sum, nil
}

func (r *run) get() {
	c, n := r.compare("Get by key", 1), r.Size(200_000)
	c.Want(tree, 2)
	c.Once(r.name, n, func() error {
		sum, err := r.getSome(uint64(r.sum), n)
		r.sum += sum
		return err
	})
}

func (r *run) scan() {
	c, scans, length := r.Compare("range of 1000 rows into structs", "ns/row"), r.Size(300), min(scanRows, len(r.keys)-1)
	c.Want(sqLite, 1/3.0)
	random := rand.New(rand.NewPCG(0, 2))
	c.Once(r.name, scans*max(length, 1), func() (err error) {
		for i := 0; i < scans && err == nil; i++ {
			first := random.IntN(len(r.keys) - length)
			err = r.store.scan(r.keys[first], r.keys[first+length], func(found row) { r.sum = 31*r.sum + found.checksum() })
		}
		return err
	})
}

func (r *run) moreRows(n int) []row {
	r.seed++
	return newRows(r.seed, r.Size(n))
}

func (r *run) insertSingly() {
	rows := r.moreRows(90_000)
	r.compare("insert, 1 row per transaction", 1/1.5).Once(r.name, len(rows), func() error { return r.write(rows, 1) })
}

func (r *run) getBesideWriter() {
	c, n, rows := r.Compare("Get beside a writer", "ns/row"), r.Size(200_000), r.moreRows(200_000)
	c.Want(goMemDB, 1)
	c.Once(r.name, n, func() error {
		var stop atomic.Bool
		written := make(chan error)
		go func() {
			var err error
			for i := 0; err == nil && !stop.Load(); i = (i + 1) % len(rows) {
				err = r.store.put(rows[i : i+1])
			}
			written <- err
		}()
		_, err := r.getSome(r.seed, n)
		stop.Store(true)
		return errors.Join(err, <-written)
	})
}
