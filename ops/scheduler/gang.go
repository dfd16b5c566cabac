package scheduler

import (
	"math/rand/v2"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
)

// incarnationLocked names the present run of all the jobs of a gang operation. It is zero in any other.
func (op *operation) incarnationLocked() guid.GUID {
	if op.incarnation.IsZero() && op.spec.HasGang() {
		op.incarnation = store.MakeID(rand.Uint64(), operationType)
	}
	return op.incarnation
}

// restartGangLocked has every job run again, if j, whose unit is queued once more, is of a gang.
func (op *operation) restartGangLocked(j *job) {
	if user := j.unit.task.user; user == nil || !user.Gang || j.incarnation != op.incarnation || op.verdict != "" {
		return
	}
	op.incarnation = guid.GUID{}
	unfinished := map[*unit]bool{}
	for _, u := range op.queue {
		unfinished[u] = true
	}
	for _, other := range op.running {
		unfinished[other.unit] = true
		other.stopLocked(yt.JobAborted, errs.Generic("Job aborted: its gang starts again").With("abort_reason", "operation_incarnation_changed"))
	}
	for _, u := range op.plan {
		if unfinished[u] {
			continue
		}
		op.queue = append(op.queue, u)
		for _, counter := range []*yt.TotalJobCounter{&op.record.Counter, &u.task.counter} {
			counter.Completed--
			counter.Lost++
		}
	}
}

// gangVariables returns what tells a job of a gang operation its place. Ranks run through the gang tasks by name.
func (j *job) gangVariables() map[string]string {
	if j.incarnation.IsZero() {
		return nil
	}
	own, cookie := j.unit.task.user, int64(j.unit.cookie)
	numbers := map[string]int64{"YT_TASK_JOB_COUNT": own.Count}
	for _, task := range j.op.spec.Tasks {
		numbers["YT_JOB_COUNT"] += task.Count
		if !task.Gang {
			continue
		}
		if task == own {
			numbers["YT_GANG_RANK"] = numbers["YT_GANG_SIZE"] + cookie
			numbers["YT_TASK_GANG_RANK"], numbers["YT_TASK_GANG_SIZE"] = cookie, own.Count
		}
		numbers["YT_GANG_SIZE"] += task.Count
	}
	all := map[string]string{"YT_OPERATION_INCARNATION": j.incarnation.String()}
	for name, n := range numbers {
		all[name] = strconv.FormatInt(n, 10)
	}
	return all
}
