package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { parts["operations"] = part{operationSteps, dumpOperations} }

const operationOutput = ypath.Path("//tmp/operation")

func operationSteps(rng *rand.Rand) []step {
	noise := make([]byte, 2*blob.MaxInline) // so that the rows take a file
	for i := range noise {
		noise[i] = byte(rng.Uint32())
	}
	generate := ops.Task(func(job *ops.Job) error {
		job.Emit(0, staticRow{2, noise})
		job.Emit(0, staticRow{1, nil})
		_, err := job.Stderr().Write(noise[:100])
		return err
	})
	run := func(spec *ops.Spec) step {
		return func(ctx context.Context, c yt.Client) error {
			err := spec.Set("max_failed_job_count", 1).Run(ctx, c)
			// The result of an operation is stored, so it holds its cause as text.
			if strings.Contains(fmt.Sprintf("%+v", err), syscall.ENOSPC.Error()) {
				return errors.Join(err, syscall.ENOSPC)
			}
			return err
		}
	}
	return []step{
		run(ops.Vanilla().Task("generate", 1, generate, operationOutput)),
		run(ops.Sort("key").From(operationOutput).To(operationOutput)),
	}
}

// dumpOperations shows the completed operations beside their output, since one commit makes both.
func dumpOperations(ctx context.Context, c yt.Client) (text string, err error) {
	list, err := c.ListOperations(ctx, nil)
	if err != nil {
		return "", err
	}
	for _, op := range list.Operations {
		if !op.State.IsFinished() {
			return "", errs.Generic("Operation %v is still %s", op.ID, op.State)
		}
		if op.State != yt.StateCompleted {
			continue
		}
		jobs, err := c.ListJobs(ctx, op.ID, nil)
		if err != nil {
			return "", err
		}
		stderr, err := c.GetJobStderr(ctx, op.ID, jobs.Jobs[0].ID, nil)
		if err != nil {
			return "", err
		}
		text += fmt.Sprintf("%s with %d bytes of stderr;", op.Type, len(stderr))
	}
	for r, err := range miniyt.ReadRows[staticRow](ctx, c, operationOutput) {
		if err != nil {
			return text, err
		}
		text += fmt.Sprintf(" %d=%d;", r.Key, len(r.Data))
	}
	return text, nil
}
