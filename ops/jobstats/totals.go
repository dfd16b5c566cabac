package jobstats

import (
	"maps"
	"slices"
	"strings"
)

// Tags tell apart the jobs of an operation whose statistics are summed together.
type Tags struct {
	State    string `yson:"job_state"`
	Type     string `yson:"job_type"` // the name of their task
	PoolTree string `yson:"pool_tree"`
}

// Group is the sum over the jobs with the same tags.
type Group struct {
	Tags Tags `yson:"tags"`
	Set  Set  `yson:"set"`
}

// Totals are the statistics of an operation.
type Totals struct {
	Groups []Group `yson:"groups,omitempty"`
	// TooMany and Incompatible say that custom statistics were left out: those past [MaxNames], and
	// those that are a number in one job and a map in another.
	TooMany      bool `yson:"too_many,omitempty"`
	Incompatible bool `yson:"incompatible,omitempty"`
}

// Counter adds up the jobs of an operation. Its zero value has none.
type Counter struct {
	totals Totals
	names  names
	custom int // how many of the names are
}

// Add adds the statistics of a job.
func (c *Counter) Add(tags Tags, job Set) {
	at := slices.IndexFunc(c.totals.Groups, func(g Group) bool { return g.Tags == tags })
	if at < 0 {
		at = len(c.totals.Groups)
		c.totals.Groups = append(c.totals.Groups, Group{tags, Set{}})
	}
	sum := c.totals.Groups[at].Set
	for _, name := range slices.Sorted(maps.Keys(job)) {
		if !strings.HasPrefix(name, customPrefix) || c.admit(name) {
			sum[name] = sum[name].plus(job[name])
		}
	}
}

func (c *Counter) admit(name string) bool {
	if c.names == nil {
		c.names = names{}
	}
	switch {
	case c.names[name]:
		return true
	case c.custom == MaxNames:
		c.totals.TooMany = true
		return false
	case !c.names.add(name):
		c.totals.Incompatible = true
		return false
	}
	c.custom++
	return true
}

// Clone returns a counter that shares nothing with c.
func (c *Counter) Clone() *Counter {
	clone := &Counter{totals: c.totals, names: maps.Clone(c.names), custom: c.custom}
	clone.totals.Groups = nil
	for _, g := range c.totals.Groups {
		clone.totals.Groups = append(clone.totals.Groups, Group{g.Tags, maps.Clone(g.Set)})
	}
	return clone
}

// Totals returns the sums, which change with the next job.
func (c *Counter) Totals() Totals { return c.totals }

// total is a summary without its last sample, which has no meaning across jobs.
func (s Summary) total() map[string]int64 {
	return map[string]int64{"count": s.Count, "sum": s.Sum, "min": s.Min, "max": s.Max}
}

// ByState returns job_statistics: a tree in which each statistic is {"$"={STATE={TYPE=summary}}}.
func (t Totals) ByState() map[string]any {
	tree := map[string]any{}
	for _, g := range t.Groups {
		for name, summary := range g.Set {
			types, _ := place(tree, Name(name, "$", g.Tags.State, "")) // a task's name may have a separator
			types[g.Tags.Type] = summary.total()
		}
	}
	return tree
}

// Tagged returns job_statistics_v2: a tree in which each statistic is a list of tags with their summary.
func (t Totals) Tagged() map[string]any {
	tree := map[string]any{}
	for _, g := range t.Groups {
		for name, summary := range g.Set {
			parent, key := place(tree, name)
			list, _ := parent[key].([]any)
			parent[key] = append(list, map[string]any{"tags": g.Tags, "summary": summary.total()})
		}
	}
	return tree
}

// Size returns about how many bytes the statistics take.
func (s Set) Size() (size int64) {
	const perSummary = 64
	for name := range s {
		size += perSummary + int64(len(name))
	}
	return size
}
