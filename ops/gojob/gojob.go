// Package gojob is the seam between the typed Go jobs of package ops and the scheduler that runs them.
//
// This package is miniyt's own, and may change in any release.
package gojob

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/ops/flow"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// Func is the body of a job. Run is called once for each job, and for several at once.
type Func interface {
	Run(*Call) error
}

// Funcs are the Go jobs of an operation, by their place in its spec: "/mapper" or "/tasks/NAME".
type Funcs map[string]Func

// Spec is a spec with Go jobs. StartOperation takes it apart: only Wire is ever encoded or stored.
type Spec struct {
	Wire  any
	Funcs Funcs
}

// Output takes the rows of one output of a job.
type Output interface {
	WriteRow(row.Row) error
}

// Call is one run of a [Func].
type Call struct {
	Context   context.Context
	Operation yt.OperationID
	Job       yt.JobID
	Cookie    int
	Vault     map[string]any
	Stderr    io.Writer

	In  *flow.Reader // with no rows in a vanilla job
	Out []Output
	// OutSchemas are those that the rows of each output must follow.
	OutSchemas []*schema.Schema

	// Combiner is set for a mapper whose output 0 is shuffled. The mapper may apply it to any rows
	// that agree in the columns SortBy, and hold about Memory bytes to do so.
	Combiner Func
	SortBy   []string
	Memory   int64
}
