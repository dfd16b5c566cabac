package command

import (
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// CheckOperationPermission asks whether a user has a permission on an operation.
type CheckOperationPermission struct {
	Call[yt.CheckPermissionResult] `yson:"-"`
	Operation
	Subject    string        `yson:"user"`
	Permission yt.Permission `yson:"permission"`
}

// PatchOperationSpec changes the spec of a running operation.
type PatchOperationSpec struct {
	Call[Empty] `yson:"-"`
	Operation
	Patches []yt.SpecPatch `yson:"patches"`
}

// GetJobSpec answers what a job was told to do.
type GetJobSpec struct {
	Call[yson.RawValue] `yson:"-"`
	JobID               yt.JobID `yson:"job_id"`
	yt.GetJobSpecOptions
}

func init() {
	declare[CheckOperationPermission](Info{Name: "check_operation_permission"})
	declare[PatchOperationSpec](Info{Name: "patch_operation_spec", V3Name: "patch_op_spec", Volatile: true})
	declare[GetJobSpec](Info{Name: "get_job_spec", Heavy: true, NoEffect: []string{"omit_node_directory", "job_spec_source"}})
}
