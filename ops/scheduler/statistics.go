package scheduler

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/ops/jobstats"
)

// statistics returns those of a job that has run for so long.
func (j *jobRecord) statistics(duration time.Duration) jobstats.Set {
	all := jobstats.Set{}
	maps.Copy(all, j.Custom)
	total := duration.Milliseconds()
	prepare := min(total, j.PrepareMillis)
	all.Add(jobstats.Name("time", "total"), total)
	all.Add(jobstats.Name("time", "prepare"), prepare)
	all.Add(jobstats.Name("time", "exec"), total-prepare)
	for name, value := range j.Input.named() {
		all.Add(jobstats.Name("data", "input", name), value)
	}
	all.Add(jobstats.Name("data", "input", "unmerged_row_count"), j.Input.Rows)
	all.Add(jobstats.Name("data", "input", "unmerged_data_weight"), j.Input.Weight)
	for i, output := range j.Outputs {
		for name, value := range output.named() {
			all.Add(jobstats.Name("data", "output", strconv.Itoa(i), name), value)
		}
	}
	return all
}

// poolTree returns the tree that the operation's jobs are said to run in.
func (op *operation) poolTree() string {
	return slices.Min(slices.Collect(maps.Keys(op.spec.Runtime.Trees)))
}

// count adds the statistics of a job, as they are at some time, to those of its operation.
func (op *operation) count(to *jobstats.Counter, r *jobRecord, at time.Time) {
	tags := jobstats.Tags{State: string(r.State), Type: r.Task, PoolTree: op.poolTree()}
	to.Add(tags, r.statistics(at.Sub(time.Time(r.StartTime))))
}

// liveStatistics returns the totals of the jobs that have ended and of those that run.
func (op *operation) liveStatistics() jobstats.Totals {
	op.mu.Lock()
	counter, running := op.statistics.Clone(), slices.Clone(op.running)
	op.mu.Unlock()
	for _, j := range running {
		op.count(counter, j.record(), op.now())
	}
	return counter.Totals()
}

// statistics are summed on demand while the operation is live, since most of its readers only poll its state.
func (r *record) statistics() jobstats.Totals {
	if r.live != nil {
		return r.live.liveStatistics()
	}
	return r.Statistics
}

func statisticsAlerts(totals jobstats.Totals) Attributes {
	alerts := Attributes{}
	if totals.TooMany {
		alerts["custom_statistics_limit_exceeded"] = errs.Generic(
			"The operation has over %d custom statistics, and the others are left out", jobstats.MaxNames)
	}
	if totals.Incompatible {
		alerts["incompatible_statistics"] = errs.Generic(
			"A custom statistic is a number in one job and a map in another, and the later is left out")
	}
	return alerts
}
