//go:build unix

package main

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yttest"
)

var ctx = context.Background()

// trial is one run of a path at size n. It takes the same steps at every size.
type trial struct {
	*harness.B
	n     int
	steps []step
	meter *meter // of the step under way
}

// step is a measured part of a trial.
type step struct {
	name string
	need need
	cost
	// known marks a step that is quadratic, as docs/costs.md says. It is shown, and does not fail.
	known bool
}

// once measures fn.
func (t *trial) once(name string, need need, fn func() error) {
	t.meter = startMeter()
	err := fn()
	t.steps = append(t.steps, step{name: name, need: need, cost: t.meter.stop()})
	if err != nil {
		t.Fatalf("%s at size %d: %+v", name, t.n, err)
	}
}

// each measures a call of fn for each of the n items.
func (t *trial) each(name string, fn func(i int) error) {
	t.once(name, proportional, func() error { return loop(t.n, fn) })
}

// repeat measures as many calls of fn at one size as at the other: enough for some tens of milliseconds.
func (t *trial) repeat(name string, need need, count int, fn func(i int) error) {
	t.once(name, need, func() error { return loop(t.Size(count), fn) })
}

// excuse marks the last step as known to be quadratic.
func (t *trial) excuse() { t.steps[len(t.steps)-1].known = true }

// item spreads the calls of [trial.repeat] over the n items.
func (t *trial) item(i int) int { return i * 7919 % t.n }

func loop(count int, fn func(i int) error) error {
	for i := range count {
		if err := fn(i); err != nil {
			return err
		}
	}
	return nil
}

// drain reads a stream of a step, which must have so many rows, and takes the heap at the first.
func drain[T any](t *trial, want int, rows iter.Seq2[T, error]) error {
	return count(want, func(yield func(T, error) bool) {
		first := true
		rows(func(row T, err error) bool {
			if first {
				t.meter.collect()
			}
			first = false
			return yield(row, err)
		})
	})
}

// count reads a stream, which must have so many rows.
func count[T any](want int, rows iter.Seq2[T, error]) error {
	got := 0
	for _, err := range rows {
		if err != nil {
			return err
		}
		got++
	}
	return expect(got, want, nil)
}

// rowsOf yields the rows of a reader, without decoding them.
func rowsOf(r yt.TableReader, err error) iter.Seq2[struct{}, error] {
	return func(yield func(struct{}, error) bool) {
		if err == nil {
			for r.Next() && yield(struct{}{}, nil) {
			}
			if err = r.Err(); err == nil {
				err = r.Close()
			}
		}
		if err != nil {
			yield(struct{}{}, err)
		}
	}
}

func expect[T comparable](got, want T, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return err
}

// holds checks the value at a path.
func holds[T comparable](c yt.CypressClient, path ypath.Path, want T) error {
	var got T
	err := c.GetNode(ctx, path, &got, nil)
	return expect(got, want, err)
}

func errOf[T any](_ T, err error) error { return err }

// nth names the item i of a directory.
func nth(dir ypath.Path, i int) ypath.Path { return dir.Child(strconv.Itoa(i)) }

func (t *trial) open(options ...miniyt.Option) miniyt.Client {
	c, err := miniyt.Open(options...)
	t.Check(err)
	t.Cleanup(func() { t.Check(c.Close()) })
	return c
}

// onDisk opens an instance whose static data is outside the heap.
func (t *trial) onDisk(options ...miniyt.Option) miniyt.Client {
	return t.open(append(options, miniyt.Dir(t.TempDir()), miniyt.MemoryBudget(budget))...)
}

// cluster opens an instance whose clock can be moved.
func (t *trial) cluster() *yttest.Cluster { return yttest.New(testHost{b: t.B}) }

// testHost is as much of a test as a cluster needs.
type testHost struct {
	testing.TB
	b *harness.B
}

func (h testHost) Helper()                           {}
func (h testHost) Failed() bool                      { return false }
func (h testHost) Context() context.Context          { return ctx }
func (h testHost) Cleanup(fn func())                 { h.b.Cleanup(fn) }
func (h testHost) Errorf(format string, args ...any) { h.b.Fatalf(format, args...) }
func (h testHost) Fatalf(format string, args ...any) { h.b.Fatalf(format, args...) }
