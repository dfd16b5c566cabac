package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// OperationClient runs operations and inspects their jobs. Package ops is a shorter way to use it.
type OperationClient interface {
	sealed
	LowLevelSchedulerClient
	JobClient
	OperationSpecClient
}

// OperationStartClient starts operations. A transaction is one too.
type OperationStartClient interface {
	sealed

	// StartOperation returns once the operation is registered. The spec is anything that encodes as
	// a YSON map. What is wrong with the tables fails the operation, and not this call.
	StartOperation(ctx context.Context, opType OperationType, spec any, options *StartOperationOptions) (OperationID, error)
}

// LowLevelSchedulerClient controls operations. Changing one takes the permission manage, and fails
// with yterrors.CodeNoSuchOperation once it has finished.
type LowLevelSchedulerClient interface {
	OperationStartClient

	// AbortOperation kills the jobs, drops their output and returns when the operation has ended.
	AbortOperation(ctx context.Context, id OperationID, options *AbortOperationOptions) error
	// CompleteOperation kills the running jobs and commits the output of the completed ones.
	CompleteOperation(ctx context.Context, id OperationID, options *CompleteOperationOptions) error
	// SuspendOperation keeps new jobs from starting. The state stays running.
	SuspendOperation(ctx context.Context, id OperationID, options *SuspendOperationOptions) error
	// ResumeOperation undoes SuspendOperation.
	ResumeOperation(ctx context.Context, id OperationID, options *ResumeOperationOptions) error
	// UpdateOperationParameters takes a map of pool, weight, acl, annotations and
	// scheduling_options_per_pool_tree.
	UpdateOperationParameters(ctx context.Context, id OperationID, params any, options *UpdateOperationParametersOptions) error
	// GetOperation describes a running or finished operation.
	GetOperation(ctx context.Context, id OperationID, options *GetOperationOptions) (*OperationStatus, error)
	// GetOperationByAlias describes the latest operation with this alias. It needs IncludeRuntime.
	GetOperationByAlias(ctx context.Context, alias string, options *GetOperationOptions) (*OperationStatus, error)
	// ListOperations lists operations, newest first.
	ListOperations(ctx context.Context, options *ListOperationsOptions) (*ListOperationsResult, error)

	// ListJobs lists the jobs of an operation.
	ListJobs(ctx context.Context, id OperationID, options *ListJobsOptions) (*ListJobsResult, error)
	// GetJob describes a job.
	GetJob(ctx context.Context, id OperationID, job JobID, options *GetJobOptions) (*JobStatus, error)
	// GetJobStderr returns what a running or finished job has written to its standard error.
	GetJobStderr(ctx context.Context, id OperationID, job JobID, options *GetJobStderrOptions) ([]byte, error)
}

// OperationType is the kind of an operation.
type OperationType string

// The kinds of operation.
const (
	OperationMap        OperationType = "map"
	OperationReduce     OperationType = "reduce"
	OperationJoinReduce OperationType = "join_reduce"
	OperationMapReduce  OperationType = "map_reduce"
	OperationSort       OperationType = "sort"
	OperationMerge      OperationType = "merge"
	OperationErase      OperationType = "erase"
	OperationVanilla    OperationType = "vanilla"
	OperationRemoteCopy OperationType = "remote_copy"
)

// OperationState is a step in the life of an operation.
type OperationState string

// The states of an operation, in the order in which it passes them.
const (
	StateStarting        OperationState = "starting"
	StateWaitingForAgent OperationState = "waiting_for_agent"
	StateInitializing    OperationState = "initializing"
	StatePreparing       OperationState = "preparing"
	StatePending         OperationState = "pending"
	StateMaterializing   OperationState = "materializing"
	StateRunning         OperationState = "running"
	StateCompleting      OperationState = "completing"
	StateCompleted       OperationState = "completed"
	StateFailing         OperationState = "failing"
	StateFailed          OperationState = "failed"
	StateAborting        OperationState = "aborting"
	StateAborted         OperationState = "aborted"
)

// IsFinished reports whether the state is final.
func (s OperationState) IsFinished() bool {
	return s == StateCompleted || s == StateFailed || s == StateAborted
}

// OperationStatus describes an operation. Attributes that were not asked for are zero.
type OperationStatus struct {
	ID                OperationID    `yson:"id"`
	Type              OperationType  `yson:"type"`
	State             OperationState `yson:"state"`
	Suspended         bool           `yson:"suspended"`
	AuthenticatedUser string         `yson:"authenticated_user"`
	StartTime         yson.Time      `yson:"start_time"`
	FinishTime        yson.Time      `yson:"finish_time"`
	// Result is set once the operation has finished.
	Result        *OperationResult       `yson:"result"`
	BriefProgress OperationBriefProgress `yson:"brief_progress"`
	BriefSpec     map[string]any         `yson:"brief_spec"`
	// Spec is as it was given and FullSpec has the defaults too. Neither holds the secure vault.
	Spec              yson.RawValue              `yson:"spec"`
	FullSpec          yson.RawValue              `yson:"full_spec"`
	UnrecognizedSpec  map[string]any             `yson:"unrecognized_spec"`
	RuntimeParameters OperationRuntimeParameters `yson:"runtime_parameters"`
}

// OperationResult is the outcome of an operation. The code of its error is 0 after a success.
type OperationResult struct {
	Error *yterrors.Error `yson:"error"`
}

// OperationBriefProgress counts the jobs of an operation. The two fields agree.
type OperationBriefProgress struct {
	Jobs            TotalJobCounter  `yson:"jobs"`
	TotalJobCounter *TotalJobCounter `yson:"total_job_counter"`
}

// TotalJobCounter counts jobs. Total is Pending, Running and Completed together, since the work of a
// failed or aborted job is pending again. It grows as an operation reaches its later phases.
type TotalJobCounter struct {
	Total     int64 `yson:"total"`
	Pending   int64 `yson:"pending"`
	Running   int64 `yson:"running"`
	Completed int64 `yson:"completed"`
	Failed    int64 `yson:"failed"`
	Aborted   int64 `yson:"aborted"`
	Lost      int64 `yson:"lost"`
}

// OperationRuntimeParameters are the settings that can change while an operation runs.
type OperationRuntimeParameters struct {
	ACL                          []ACE          `yson:"acl"`
	SchedulingOptionsPerPoolTree map[string]any `yson:"scheduling_options_per_pool_tree"`
	Annotations                  map[string]any `yson:"annotations"`
}

// ListOperationsResult is a page of operations. The counts cover all pages, and each ignores its
// own filter and those of the counts after it.
type ListOperationsResult struct {
	Operations      []OperationStatus `yson:"operations"`
	Incomplete      bool              `yson:"incomplete"`
	PoolTreeCounts  map[string]int    `yson:"pool_tree_counts"`
	UserCounts      map[string]int    `yson:"user_counts"`
	PoolCounts      map[string]int    `yson:"pool_counts"`
	StateCounts     map[string]int    `yson:"state_counts"`
	TypeCounts      map[string]int    `yson:"type_counts"`
	FailedJobsCount int               `yson:"failed_jobs_count"`
}

// StartOperationOptions are the options of StartOperation.
type StartOperationOptions struct {
	*TransactionOptions
	*MutatingOptions
}

// AbortOperationOptions are the options of AbortOperation.
type AbortOperationOptions struct {
	// AbortMessage becomes the inner error of the operation's result.
	AbortMessage *string `yson:"abort_message,omitempty"`
}

// CompleteOperationOptions are the options of CompleteOperation.
type CompleteOperationOptions struct{}

// SuspendOperationOptions are the options of SuspendOperation.
type SuspendOperationOptions struct {
	// AbortRunningJobs aborts the jobs under way, to run again after ResumeOperation.
	AbortRunningJobs bool `yson:"abort_running_jobs,omitempty"`
	// Reason shows in the operation's alerts.
	Reason string `yson:"reason,omitempty"`
}

// ResumeOperationOptions are the options of ResumeOperation.
type ResumeOperationOptions struct{}

// UpdateOperationParametersOptions are the options of UpdateOperationParameters.
type UpdateOperationParametersOptions struct{}

// GetOperationOptions are the options of GetOperation.
type GetOperationOptions struct {
	// Attributes are those to return. Nil means all.
	Attributes []string `yson:"attributes,omitzero"`
	// IncludeRuntime must be true to find an operation by its alias.
	IncludeRuntime *bool `yson:"include_runtime,omitempty"`
	// WaitTimeout lets miniyt hold the answer for this long, until the operation has finished. A
	// real cluster ignores it and answers at once.
	WaitTimeout yson.Duration `yson:"wait_timeout,omitempty"`

	*MasterReadOptions
}

// ListOperationsOptions are the options of ListOperations.
type ListOperationsOptions struct {
	// FromTime, inclusive, and ToTime bound the start time.
	FromTime *yson.Time `yson:"from_time,omitempty"`
	ToTime   *yson.Time `yson:"to_time,omitempty"`
	// Cursor is the start time beyond which the page begins, and CursorDirection "past" (the
	// default) or "future".
	Cursor          *yson.Time `yson:"cursor_time,omitempty"`
	CursorDirection *string    `yson:"cursor_direction,omitempty"`

	User           *string         `yson:"user,omitempty"`
	State          *OperationState `yson:"state,omitempty"`
	Type           *OperationType  `yson:"type,omitempty"`
	Pool           *string         `yson:"pool,omitempty"`
	PoolTree       *string         `yson:"pool_tree,omitempty"`
	WithFailedJobs *bool           `yson:"with_failed_jobs,omitempty"`
	// Filter is sought, in any case, in the id, user, state, type, pool, title, paths and annotations.
	Filter *string `yson:"filter,omitempty"`

	// Limit is 100 by default.
	Limit *int `yson:"limit,omitempty"`
	// Attributes are those to return. Nil means the brief ones.
	Attributes []string `yson:"attributes,omitzero"`
	// IncludeArchive makes a cluster search old operations too. miniyt always does.
	IncludeArchive *bool `yson:"include_archive,omitempty"`
	// IncludeCounters is true by default.
	IncludeCounters *bool `yson:"include_counters,omitempty"`

	*MasterReadOptions
}
