package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// CheckOperationPermission implements [yt.OperationSpecClient].
func (c *Calls) CheckOperationPermission(
	ctx context.Context, id yt.OperationID, user string, permission yt.Permission, _ *yt.CheckOperationPermissionOptions,
) (*yt.CheckPermissionResult, error) {
	cmd := &command.CheckOperationPermission{Operation: command.Operation{OperationID: id}, Subject: user, Permission: permission}
	return resultOrNil(&cmd.Result, c.do(ctx, cmd))
}

// PatchOperationSpec implements [yt.OperationSpecClient].
func (c *Calls) PatchOperationSpec(ctx context.Context, id yt.OperationID, patches []yt.SpecPatch, _ *yt.PatchOperationSpecOptions) error {
	return c.do(ctx, &command.PatchOperationSpec{Operation: command.Operation{OperationID: id}, Patches: patches})
}

// GetJobSpec implements [yt.OperationSpecClient].
func (c *Calls) GetJobSpec(ctx context.Context, job yt.JobID, result any, options *yt.GetJobSpecOptions) error {
	cmd := &command.GetJobSpec{JobID: job, GetJobSpecOptions: ptr.Value(options)}
	if err := c.do(ctx, cmd); err != nil {
		return err
	}
	return yson.Unmarshal(cmd.Result, result)
}
