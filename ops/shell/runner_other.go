//go:build !unix

package shell

import (
	"context"
	"os"
	"runtime"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// Runner refuses every job: they need bash, process groups and inherited descriptors.
type Runner struct{}

// Check says why this system cannot run jobs.
func Check() error {
	return errs.Generic("Shell jobs need a Unix system, and this is %s; Go functions run everywhere", runtime.GOOS)
}

// Run fails as [Check] does.
func (*Runner) Run(context.Context, Job) error { return Check() }

// Close does nothing.
func (*Runner) Close() {}

// Signal fails as [Check] does.
func Signal(string) (os.Signal, error) { return nil, Check() }
