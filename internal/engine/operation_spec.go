package engine

import (
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/ops/scheduler"
	"github.com/miniyt/miniyt/yt/guid"
)

func init() {
	schedule(func(s scheduling, cmd *command.CheckOperationPermission) (err error) {
		cmd.Result, err = s.CheckPermission(s.session, refOf(cmd.Operation), cmd.Subject, cmd.Permission)
		return err
	})
	schedule(func(s scheduling, cmd *command.PatchOperationSpec) error {
		return s.Patch(s.session, refOf(cmd.Operation), cmd.Patches)
	})
	describe(func(s scheduling, cmd *command.GetJobSpec) (scheduler.Attributes, error) {
		return s.JobSpec(s.session, guid.GUID(cmd.JobID), cmd.GetJobSpecOptions)
	})
}
