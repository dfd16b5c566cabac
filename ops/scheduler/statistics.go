package scheduler

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/ops/jobstats"
	"github.com/miniyt/miniyt/ops/shell"
)

// statistics returns those of a job that has run for so long.
func (j *jobRecord) statistics(duration time.Duration) jobstats.Set {
	all := jobstats.Set{}
	maps.Copy(all, j.Custom)
	maps.Copy(all, j.Process)
	total := duration.Milliseconds()
	prepare := min(total, j.PrepareMillis)
	all.Add(jobstats.Name("time", "total"), total)
	all.Add(jobstats.Name("time", "prepare"), prepare)
	all.Add(jobstats.Name("time", "exec"), total-prepare)
	for name, value := range j.Input.named() {
		all.Add(jobstats.Name("data", "input", name), value)
	}
	all.Add(jobstats.Name("data", "input", "chunk_count"), j.Input.Chunks)
	all.Add(jobstats.Name("data", "input", "unmerged_row_count"), j.Input.Rows)
	all.Add(jobstats.Name("data", "input", "unmerged_data_weight"), j.Input.Weight)
	for i, output := range j.Outputs {
		all.Add(jobstats.Name("data", "output", strconv.Itoa(i), "chunk_count"), output.Chunks)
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

// counting passes bytes on, and counts them.
type counting struct {
	io.Reader
	io.Writer
	bytes int64
}

func (c *counting) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.bytes += int64(n)
	return n, err
}

func (c *counting) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.bytes += int64(n)
	return n, err
}

// processStatistics returns those of a shell job whose pipes have closed.
func processStatistics(ended shell.Outcome, input *counting, outputs []counting) jobstats.Set {
	all := jobstats.Set{}
	var unread, written int64
	if ended.Unread {
		unread = 1
	}
	all.Add(jobstats.Name("data", "input", "not_fully_consumed"), unread)
	all.Add(jobstats.Name("user_job", "cpu", "user"), ended.User.Milliseconds())
	all.Add(jobstats.Name("user_job", "cpu", "system"), ended.System.Milliseconds())
	all.Add(jobstats.Name("user_job", "pipes", "input", "bytes"), input.bytes)
	for i, output := range outputs {
		all.Add(jobstats.Name("user_job", "pipes", "output", strconv.Itoa(i), "bytes"), output.bytes)
		written += output.bytes
	}
	all.Add(jobstats.Name("user_job", "pipes", "total_output", "bytes"), written)
	return all
}
