package spec

import (
	"math"
	"strconv"
)

// Tolerance is job_fails_tolerance: how many failed jobs of each kind fail the operation.
// A kind is one of the exit codes that the spec lists, [OtherExitCode] or [NoExitCode].
type Tolerance map[int]int64

// The kinds of failure besides the listed exit codes.
const (
	OtherExitCode = -1
	NoExitCode    = -2
)

// KindOf returns the kind of a failure with an exit code, which is not positive if there was none.
func (t Tolerance) KindOf(exitCode int) int {
	if exitCode <= 0 {
		return NoExitCode
	}
	if _, listed := t[exitCode]; listed {
		return exitCode
	}
	return OtherExitCode
}

func (r *reader) tolerance() Tolerance {
	if !r.has("job_fails_tolerance") {
		return nil
	}
	s := r.child("job_fails_tolerance")
	t := Tolerance{
		OtherExitCode: s.bounded(1, 0, math.MaxInt32, "max_fails_unknown_exit_code"),
		NoExitCode:    s.bounded(math.MaxInt32, 0, math.MaxInt32, "max_fails_no_exit_code"),
	}
	const byCode = "max_fails_per_known_exit_code"
	for text, limit := range optional[map[string]int64](s, byCode) {
		code, err := strconv.Atoi(text)
		s.check(byCode, err == nil && code >= 0 && limit >= 0, "exit codes and counts that are not negative")
		t[code] = limit
	}
	return t
}
