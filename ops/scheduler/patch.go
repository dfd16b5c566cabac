package scheduler

import (
	"errors"
	"math"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const failureLimitKey = "max_failed_job_count"

// Patch changes the spec of a running operation. Only its limit on failed jobs can change.
func (s *Scheduler) Patch(session *tree.Session, ref Ref, patches []yt.SpecPatch) error {
	if len(patches) == 0 {
		return errs.MissingParameter("patches")
	}
	var limit *int64
	for _, patch := range patches {
		if patch.Path != "/"+failureLimitKey {
			return errs.Generic("miniyt does not support a patch of %.256q: only /%s can change", patch.Path, failureLimitKey)
		}
		if rowcodec.Convert(patch.Value, &limit) != nil || limit == nil || *limit < 0 || *limit > math.MaxInt32 {
			return errs.Generic("The value of /%s must be an integer in range [0, %d]", failureLimitKey, math.MaxInt32)
		}
	}
	_, err := s.manage(session, ref, func(op *operation) error { return op.limitFailuresLocked(*limit) })
	return err
}

func (op *operation) limitFailuresLocked(limit int64) error {
	if op.verdict != "" {
		return op.wrongStateLocked("cannot be patched")
	}
	var full map[string]any
	decodeErr := yson.Unmarshal(op.record.Spec.Full, &full)
	if full == nil {
		return op.wrongStateLocked("has no valid spec")
	}
	full[failureLimitKey] = limit
	shown, encodeErr := yson.MarshalFormat(full, yson.FormatBinary)
	if err := errors.Join(decodeErr, encodeErr); err != nil {
		return err
	}
	op.record.Spec.Full, op.spec.MaxFailedJobCount = shown, limit
	if failed := op.record.Counter.Failed; failed > 0 && failed >= limit {
		cause := yterrors.Errorf(yterrors.CodeMaxFailedJobsLimitExceeded, "Failed jobs limit exceeded")
		op.stopLocked(yt.StateFailing, cause.With(failureLimitKey, limit))
	}
	return nil
}
