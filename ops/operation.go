package ops

import (
	"context"
	"fmt"
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	// miniyt holds a request for up to longPoll. A cluster answers at once, and is asked ever more rarely.
	longPoll             = 10 * time.Second
	firstPause, maxPause = 50 * time.Millisecond, 5 * time.Second

	abortTimeout = 30 * time.Second
	maxStderr    = 4 << 10 // in an error
)

// Operation is a handle of a started operation. It is safe for concurrent use.
type Operation struct {
	client yt.LowLevelSchedulerClient
	id     yt.OperationID
}

// Attach returns a handle of an operation that has been started elsewhere.
func Attach(c yt.LowLevelSchedulerClient, id yt.OperationID) *Operation { return &Operation{c, id} }

// ID returns the id that the client's other commands take.
func (o *Operation) ID() yt.OperationID { return o.id }

// Progress is the state of an operation and the counts of its jobs.
type Progress struct {
	State yt.OperationState
	Jobs  yt.TotalJobCounter
}

// String prints a line such as "running: 3 of 8 jobs completed, 2 running, 0 failed".
func (p Progress) String() string {
	return fmt.Sprintf("%s: %d of %d jobs completed, %d running, %d failed", p.State, p.Jobs.Completed, p.Jobs.Total, p.Jobs.Running, p.Jobs.Failed)
}

// Progress returns how far the operation has come.
func (o *Operation) Progress(ctx context.Context) (Progress, error) {
	status, err := o.client.GetOperation(ctx, o.id, &yt.GetOperationOptions{Attributes: []string{"state", "brief_progress"}})
	if err != nil {
		return Progress{}, err
	}
	return Progress{status.State, status.BriefProgress.Jobs}, nil
}

// Abort ends the operation, and leaves its outputs as they were.
func (o *Operation) Abort(ctx context.Context) error { return o.client.AbortOperation(ctx, o.id, nil) }

// Wait returns when the operation has finished or ctx ends. If it has failed or been aborted, the
// error holds the operation's own, and the end of a failed job's stderr as the attribute "stderr".
func (o *Operation) Wait(ctx context.Context) error {
	options := &yt.GetOperationOptions{Attributes: []string{"state", "result"}, WaitTimeout: yson.Duration(longPoll)}
	for pause := firstPause; ; pause = min(pause*3/2, maxPause) {
		next := time.Now().Add(pause)
		status, err := o.client.GetOperation(ctx, o.id, options)
		switch {
		case err != nil:
			return err
		case status.State == yt.StateCompleted:
			return nil
		case status.State.IsFinished():
			return o.failure(ctx, status)
		}
		if err := clock.Sleep(ctx, time.Until(next)); err != nil {
			return yterrors.Convert(err)
		}
	}
}

func (o *Operation) failure(ctx context.Context, status *yt.OperationStatus) error {
	failure := errs.Generic("Operation %v %s", o.id, status.State)
	if status.Result != nil && status.Result.Error != nil {
		failure = errs.Generic("Operation %v %s: %w", o.id, status.State, status.Result.Error)
	}
	// The stderr is an aid, and the failure stands without it.
	jobs, err := o.client.ListJobs(ctx, o.id, &yt.ListJobsOptions{JobState: new(yt.JobFailed), WithStderr: new(true), Limit: new(1)})
	if err != nil || len(jobs.Jobs) == 0 {
		return failure
	}
	stderr, err := o.client.GetJobStderr(ctx, o.id, jobs.Jobs[0].ID, nil)
	if err != nil {
		return failure
	}
	return failure.With("stderr", string(stderr[max(0, len(stderr)-maxStderr):]))
}
