// Package operations measures operations beside the plain Go or shell that would do the same work.
// The sort beside DuckDB is in package analytics, which has the cgo.
package operations

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Workloads are those of this package.
var Workloads = []harness.Workload{
	{Name: "operations/wordcount", Run: wordCount},
	{Name: "operations/shell", Run: shellMap},
	{Name: "operations/spill", Run: spillingSort},
}

const in, out = ypath.Path("//tmp/in"), ypath.Path("//tmp/out")

type line struct {
	Text string `yson:"text"`
}

type count struct {
	Word  string `yson:"word"`
	Count int64  `yson:"count"`
}

func open(b *harness.B, options ...miniyt.Option) miniyt.Client {
	c, err := miniyt.Open(options...)
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	return c
}

// text returns lines of ten words, drawn by Zipf's law from 100,000.
func text(n int) []line {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 1, 99_999)
	lines := make([]line, n)
	for i := range lines {
		var words []byte
		for range 10 {
			words = fmt.Appendf(words, "w%x ", zipf.Uint64()*40503)
		}
		lines[i].Text = string(words)
	}
	return lines
}

// countByHand counts a share of the lines on each core, and merges the maps.
func countByHand(lines []line) map[string]int64 {
	shares := make([]map[string]int64, runtime.GOMAXPROCS(0))
	var group sync.WaitGroup
	for i := range shares {
		group.Go(func() {
			counts := map[string]int64{}
			for _, l := range lines[i*len(lines)/len(shares) : (i+1)*len(lines)/len(shares)] {
				for word := range strings.FieldsSeq(l.Text) {
					counts[word]++
				}
			}
			shares[i] = counts
		})
	}
	group.Wait()
	for _, share := range shares[1:] {
		for word, n := range share {
			shares[0][word] += n
		}
	}
	return shares[0]
}

func wordCount(b *harness.B) {
	ctx, c, lines := context.Background(), open(b), text(b.Size(2_000_000))
	b.Check(miniyt.WriteRows(ctx, c, in, slices.Values(lines)))
	split := ops.Mapper(func(_ *ops.Job, l line, emit func(count)) error {
		for word := range strings.FieldsSeq(l.Text) {
			emit(count{word, 1})
		}
		return nil
	})
	add := ops.Combiner(func(a, b count) count { return count{a.Word, a.Count + b.Count} })
	var want map[string]int64
	measure := func(name string, spec *ops.Spec) *harness.Comparison {
		comparison := b.Compare(name, "ns/word")
		comparison.Time("by hand", 10*len(lines), func() error {
			want = countByHand(lines)
			return nil
		})
		comparison.Time(harness.Ours, 10*len(lines), func() error { return spec.From(in).To(out).Run(ctx, c) })
		got := map[string]int64{}
		for row, err := range miniyt.ReadRows[count](ctx, c, out) {
			b.Check(err)
			got[row.Word] = row.Count
		}
		if !maps.Equal(got, want) {
			b.Fatalf("the counts differ")
		}
		return comparison
	}
	measure("word count", ops.MapReduce(split, add, "word").Combine(add)).Want("by hand", 2)
	measure("word count with no combiner", ops.MapReduce(split, add, "word"))
}

func shellMap(b *harness.B) {
	const runs = 100
	ctx, c := context.Background(), open(b, miniyt.ShellJobs())
	b.Check(miniyt.WriteRows(ctx, c, in, slices.Values([]line{{"one row"}})))
	spec, comparison := ops.Map(ops.Shell("cat")).From(in).To(out), b.Compare("one-row shell map", "µs")
	for range runs {
		comparison.Once("bash -c cat", 1, func() error { return exec.Command("bash", "-c", "cat").Run() })
		comparison.Once(harness.Ours, 1, func() error { return spec.Run(ctx, c) })
	}
	comparison.Want("bash -c cat", 3)
}
