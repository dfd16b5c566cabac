package jobstats

import (
	"maps"
	"strconv"
	"strings"
	"testing"
)

func read(text string, limit int) (Set, error) {
	var r Report
	err := r.Read(strings.NewReader(text), limit)
	return r.Set(), err
}

func TestEachIntegerIsASample(t *testing.T) {
	got, err := read(`{a={"b/c"=4}; n=-1}; {n=3u; none={}}; {n=2}`, 2)
	want := Set{Name("custom", "a", "b/c"): {1, 4, 4, 4, 4}, Name("custom", "n"): {3, 4, -1, 3, 2}}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadReports(t *testing.T) {
	for _, c := range [][2]string{
		{`{""=1}`, "empty"},
		{`{` + strings.Repeat("a", maxNameLength) + `=1}`, "too long"},
		{`{a=1; b=1; c=1}`, "count exceeded"},
		{`{a=1}; {a={b=1}}`, "Incompatible"},
		{`{a={b=1}}; {a=1}`, "Incompatible"},
		{`{a=1.5}`, "int64"},
		{`{a=18446744073709551615u}`, "int64"},
		{`7`, "Expected a map"},
		{`{a=`, "parsing"},
		{`{"` + strings.Repeat("a", 4*maxGap), "No statistic"},
	} {
		if _, err := read(c[0], 2); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.40s gave %v, want an error with %q", c[0], err, c[1])
		}
	}
}

func TestAnOperationKeepsSoManyNames(t *testing.T) {
	var c Counter
	for i := range MaxNames + 1 {
		job := Set{}
		job.Add(Name("custom", strconv.Itoa(i)), 1)
		job.Add(Name("time", "total"), 1)
		c.Add(Tags{}, job)
	}
	c.Clone().Add(Tags{}, Set{Name("time", "total"): {Count: 1}})
	totals := c.Totals()
	if all := totals.Groups[0].Set; !totals.TooMany || len(all) != MaxNames+1 || all[Name("time", "total")].Count != MaxNames+1 {
		t.Errorf("too many: %v; %d names; time %v", totals.TooMany, len(all), all[Name("time", "total")])
	}
}

func leaves(tree map[string]any) (n int) {
	for _, child := range tree {
		if nested, ok := child.(map[string]any); ok {
			n += leaves(nested)
		} else {
			n++
		}
	}
	return n
}

func FuzzReport(f *testing.F) {
	f.Add(`{a={b=1; "$"=2u}}; {c=-3}; {a=1}`)
	f.Fuzz(func(t *testing.T, text string) {
		if set, _ := read(text, 8); len(set) > 8 || leaves(set.Tree()) != len(set) {
			t.Errorf("%v makes the tree %v", set, set.Tree())
		}
	})
}
