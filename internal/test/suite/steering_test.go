//go:build unix

package suite

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestSteeringAnOperation(t *testing.T) {
	const input = ypath.Path("//tmp/in")
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		Check(t, miniyt.WriteRows(ctx, c, input, slices.Values([]event{{"needle"}})))
		// start returns once the job has read its input.
		start := func() (*ops.Operation, yt.JobID) {
			op, err := ops.Map(ops.Shell("cat >/dev/null; echo read >&2; exec sleep 600")).From(input).To(ypath.Path("//tmp/out")).Start(ctx, c)
			Check(t, err)
			for ; ; time.Sleep(time.Millisecond) {
				listed, err := c.ListJobs(ctx, op.ID(), nil)
				Check(t, err)
				for _, job := range listed.Jobs {
					if said, _ := c.GetJobStderr(ctx, op.ID(), job.ID, nil); len(said) > 0 {
						return op, job.ID
					}
				}
			}
		}
		wantState := func(op *ops.Operation, want yt.OperationState) *yt.OperationStatus {
			_ = op.Wait(ctx) // the state says how it ended
			status, err := c.GetOperation(ctx, op.ID(), nil)
			if err != nil || status.State != want {
				t.Fatalf("status = %+v, %v, want %s", status, err, want)
			}
			return status
		}
		op, job := start()
		Check(t, c.DumpJobContext(ctx, job, ypath.Path("//tmp/context"), nil))
		file, err := c.ReadFile(ctx, ypath.Path("//tmp/context"), nil)
		Check(t, err)
		dumped, err := io.ReadAll(file)
		Check(t, errors.Join(err, file.Close()))
		if !strings.Contains(string(dumped), "needle") {
			t.Errorf("the context is %q", dumped)
		}
		Check(t, c.UpdateOperationParameters(ctx, op.ID(), map[string]any{"annotations": map[string]any{"by": "ann"}}, nil))
		Check(t, c.AbandonJob(ctx, job, nil))
		if status := wantState(op, yt.StateCompleted); status.RuntimeParameters.Annotations["by"] != "ann" {
			t.Errorf("parameters = %+v", status.RuntimeParameters)
		}
		op, _ = start()
		Check(t, c.CompleteOperation(ctx, op.ID(), nil))
		wantState(op, yt.StateCompleted)
		op, _ = start()
		Check(t, c.AbortOperation(ctx, op.ID(), nil))
		wantState(op, yt.StateAborted)
	}, miniyt.ShellJobs())
}
