// Package harness measures miniyt and its peers side by side, and prints the ratios. Absolute
// figures vary between runs, so only figures of one run are ever compared.
package harness

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Ours is the name under which a workload reports miniyt.
const Ours = "miniyt"

// Workload sets up and measures one or more comparisons.
type Workload struct {
	Name string // such as "sorted/get"
	Run  func(*B)
}

// B is the state of one running workload.
type B struct {
	scale       float64
	comparisons []*Comparison
	cleanups    []func()
}

// failure carries an error from Check to the runner, so that workloads read as straight lines.
type failure struct{ err error }

// Check ends the workload if err is not nil. Call it only from the workload's goroutine.
func (b *B) Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Fatalf ends the workload, as when contenders disagree on a result.
func (b *B) Fatalf(format string, args ...any) { b.Check(fmt.Errorf(format, args...)) }

// Size returns the size to use for a workload whose full size is n.
func (b *B) Size(n int) int { return max(1, int(float64(n)*b.scale)) }

// Cleanup runs fn when the workload ends, the last registered first.
func (b *B) Cleanup(fn func()) { b.cleanups = append(b.cleanups, fn) }

// TempDir returns a directory that is removed when the workload ends.
func (b *B) TempDir() string {
	dir, err := os.MkdirTemp("", "miniyt-bench-")
	b.Check(err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Compare returns the comparison of this name, adding it on first use. Less is better in every
// unit. For timed ones the unit starts with ns, µs, ms or s, such as "ns/row".
func (b *B) Compare(name, unit string) *Comparison {
	for _, c := range b.comparisons {
		if c.name == name {
			return c
		}
	}
	c := &Comparison{b: b, name: name, unit: unit, samples: map[string][]float64{}, targets: map[string]float64{}}
	b.comparisons = append(b.comparisons, c)
	return c
}

// Comparison is one figure, taken of miniyt and of each peer.
type Comparison struct {
	b          *B
	name, unit string
	order      []string
	samples    map[string][]float64
	targets    map[string]float64
}

// Record adds a sample. A contender's figure is the median of its samples.
func (c *Comparison) Record(contender string, value float64) {
	if c.samples[contender] == nil {
		c.order = append(c.order, contender)
	}
	c.samples[contender] = append(c.samples[contender], value)
}

// Once records the time per item of one call of fn, which handles so many items.
func (c *Comparison) Once(contender string, items int, fn func() error) {
	runtime.GC()
	start := time.Now()
	err := fn()
	elapsed := time.Since(start)
	c.b.Check(err)
	c.Record(contender, float64(elapsed)/float64(c.timeUnit())/float64(items))
}

// Time is Once three times over, for work that can be repeated.
func (c *Comparison) Time(contender string, items int, fn func() error) {
	for range 3 {
		c.Once(contender, items, fn)
	}
}

// Want states the target: miniyt's figure is at most ratio times the peer's. A fixed limit is a
// peer whose figure is recorded by hand.
func (c *Comparison) Want(peer string, ratio float64) { c.targets[peer] = ratio }

// Median returns a contender's figure, or 0 if it has none.
func (c *Comparison) Median(contender string) float64 {
	samples := slices.Sorted(slices.Values(c.samples[contender]))
	if len(samples) == 0 {
		return 0
	}
	return samples[len(samples)/2]
}

func (c *Comparison) timeUnit() time.Duration {
	name, _, _ := strings.Cut(c.unit, "/")
	unit, err := time.ParseDuration("1" + name)
	c.b.Check(err)
	return unit
}

// HeapInUse returns the bytes of live heap.
func HeapInUse() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
