package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/ypath"
)

// OperationSpecClient asks about what the spec of an operation says, and changes it.
type OperationSpecClient interface {
	sealed
	// CheckOperationPermission asks whether a user may read or manage an operation.
	CheckOperationPermission(
		ctx context.Context, id OperationID, user string, permission Permission, options *CheckOperationPermissionOptions,
	) (*CheckPermissionResult, error)
	// PatchOperationSpec changes a running operation. miniyt takes only the path /max_failed_job_count.
	PatchOperationSpec(ctx context.Context, id OperationID, patches []SpecPatch, options *PatchOperationSpecOptions) error
	// GetJobSpec decodes into result a map that describes a job: its type, its inputs and its outputs.
	GetJobSpec(ctx context.Context, job JobID, result any, options *GetJobSpecOptions) error
}

// SpecPatch is a new value for a path inside a spec.
type SpecPatch struct {
	Path  ypath.Path `yson:"path"`
	Value any        `yson:"value"`
}

// CheckOperationPermissionOptions are the options of [OperationSpecClient.CheckOperationPermission].
type CheckOperationPermissionOptions struct{}

// PatchOperationSpecOptions are the options of [OperationSpecClient.PatchOperationSpec].
type PatchOperationSpecOptions struct{}

// GetJobSpecOptions are the options of [OperationSpecClient.GetJobSpec].
type GetJobSpecOptions struct {
	OmitInputTableSpecs  bool `yson:"omit_input_table_specs,omitempty"`
	OmitOutputTableSpecs bool `yson:"omit_output_table_specs,omitempty"`
}
