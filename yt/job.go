package yt

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// JobClient debugs and controls single jobs. Their data takes the permission read on the operation,
// and changing them takes manage.
type JobClient interface {
	sealed

	// GetJobInput streams the whole standard input of a user job, while its tables still hold it.
	GetJobInput(ctx context.Context, job JobID, options *GetJobInputOptions) (io.ReadCloser, error)
	// GetJobInputPaths returns the ranges of the tables that a job reads.
	GetJobInputPaths(ctx context.Context, job JobID, options *GetJobInputPathsOptions) ([]ypath.Rich, error)
	// GetJobFailContext returns the last input that a failed job was sent.
	GetJobFailContext(ctx context.Context, id OperationID, job JobID, options *GetJobFailContextOptions) ([]byte, error)
	// DumpJobContext writes the last input that a running job was sent to a new file.
	DumpJobContext(ctx context.Context, job JobID, path ypath.YPath, options *DumpJobContextOptions) error
	// AbortJob kills a running job. Its work runs again.
	AbortJob(ctx context.Context, job JobID, options *AbortJobOptions) error
	// AbandonJob kills a running user job and counts it as completed, with no output.
	AbandonJob(ctx context.Context, job JobID, options *AbandonJobOptions) error
	// SignalJob sends a signal, such as "SIGUSR1", to the processes of a running job.
	SignalJob(ctx context.Context, job JobID, signal string, options *SignalJobOptions) error
}

// JobState is a step in the life of a job.
type JobState string

// The states of a job.
const (
	JobWaiting   JobState = "waiting"
	JobRunning   JobState = "running"
	JobCompleted JobState = "completed"
	JobFailed    JobState = "failed"
	JobAborted   JobState = "aborted"
)

// JobStatus describes a job.
type JobStatus struct {
	ID         JobID     `yson:"id"`
	Type       string    `yson:"type"`
	State      string    `yson:"state"`
	Address    string    `yson:"address"`
	TaskName   string    `yson:"task_name"`
	StartTime  yson.Time `yson:"start_time"`
	FinishTime yson.Time `yson:"finish_time"`
	// Progress is the share of its input that the job has been sent, from 0 to 1.
	Progress        float64 `yson:"progress"`
	StderrSize      int     `yson:"stderr_size"`
	FailContextSize int     `yson:"fail_context_size"`
	// Error has the code 0 unless the job failed or was aborted.
	Error yterrors.Error `yson:"error"`
}

// ListJobsResult is a page of jobs. The counts cover all pages.
type ListJobsResult struct {
	Jobs        []JobStatus    `yson:"jobs"`
	TypeCounts  map[string]int `yson:"type_counts"`
	StateCounts map[string]int `yson:"state_counts"`
}

// ListJobsOptions are the options of ListJobs. A filter that is nil passes every job.
type ListJobsOptions struct {
	JobType  *string   `yson:"job_type,omitempty"`
	JobState *JobState `yson:"job_state,omitempty"`
	// Address is a prefix of the job's.
	Address                  *string `yson:"address,omitempty"`
	TaskName                 *string `yson:"task_name,omitempty"`
	WithStderr               *bool   `yson:"with_stderr,omitempty"`
	WithFailContext          *bool   `yson:"with_fail_context,omitempty"`
	WithSpec                 *bool   `yson:"with_spec,omitempty"`
	WithCompetitors          *bool   `yson:"with_competitors,omitempty"`
	WithMonitoringDescriptor *bool   `yson:"with_monitoring_descriptor,omitempty"`
	WithInterruptionInfo     *bool   `yson:"with_interruption_info,omitempty"`
	// FromTime and ToTime, both inclusive, bound the start time.
	FromTime *yson.Time `yson:"from_time,omitempty"`
	ToTime   *yson.Time `yson:"to_time,omitempty"`

	// SortField is id, type, state, start_time, finish_time, address, duration, progress or
	// task_name, and SortOrder "ascending" (the default) or "descending".
	SortField *string `yson:"sort_field,omitempty"`
	SortOrder *string `yson:"sort_order,omitempty"`
	// Limit is 1000 by default.
	Limit  *int `yson:"limit,omitempty"`
	Offset *int `yson:"offset,omitempty"`
	// Attributes are those to return. Nil means all but statistics and events.
	Attributes []string `yson:"attributes,omitzero"`
	// DataSource is "runtime", "archive" or "auto" (the default).
	DataSource *string `yson:"data_source,omitempty"`
}

// GetJobOptions are the options of GetJob.
type GetJobOptions struct {
	// Attributes are those to return. Nil means all.
	Attributes []string `yson:"attributes,omitzero"`
}

// GetJobStderrOptions are the options of GetJobStderr.
type GetJobStderrOptions struct{}

// AbortJobOptions are the options of AbortJob.
type AbortJobOptions struct {
	// InterruptTimeout is how long a job that has an interruption_signal may take to wind up. Any other is killed at once.
	InterruptTimeout *yson.Duration `yson:"interrupt_timeout,omitempty"`
}

// GetJobInputOptions are the options of GetJobInput.
type GetJobInputOptions struct{}

// GetJobInputPathsOptions are the options of GetJobInputPaths.
type GetJobInputPathsOptions struct{}

// GetJobFailContextOptions are the options of GetJobFailContext.
type GetJobFailContextOptions struct{}

// DumpJobContextOptions are the options of DumpJobContext.
type DumpJobContextOptions struct{}

// AbandonJobOptions are the options of AbandonJob.
type AbandonJobOptions struct{}

// SignalJobOptions are the options of SignalJob.
type SignalJobOptions struct{}
