package expr

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
)

// EvalFunc computes a function for one row. It does not keep the slice.
type EvalFunc func(args []row.Value) (row.Value, error)

// Function is a scalar function. It has Eval, New or NewSlow.
type Function struct {
	Name string
	// Params and Result are the signature, for the front ends. The evaluator goes by the types of
	// the call's nodes, so one Function may serve many signatures.
	Params   []Type
	Variadic bool // the last parameter may repeat
	Result   Type

	// TakesNulls has the function called with null arguments. Otherwise they give null.
	TakesNulls bool
	// Volatile marks a result that depends on more than the arguments. The function is called once
	// for each row, in order, and New is called afresh for each run.
	Volatile bool
	// Instance marks a function that was made for the types of one call. Its name and those types
	// say all that it does, so two such calls can be equal.
	Instance bool
	// Variant is whatever else an instance was made for, such as the body of a lambda.
	Variant string

	// Eval is safe for concurrent use.
	Eval EvalFunc
	// New returns an EvalFunc for one goroutine and one call site, which may therefore keep state,
	// such as the pattern it last compiled.
	New func() EvalFunc
	// NewSlow is New for a function whose time is not linear in its arguments and result. Before it
	// has worked for long it looks at ctx, which is always that of the current run.
	NewSlow func(ctx context.Context) EvalFunc
	// Vector, if set, does the work of Eval for a batch. The arguments have no dictionaries, and
	// out has the result's kind and their length. Unless TakesNulls is set, the kernel may ignore
	// nulls: their slots hold anything, and the evaluator marks the results. After an error the
	// batch is evaluated again row by row, so an error over such a slot does no harm.
	Vector func(out *row.Vector, args []*row.Vector) error
}

// functionIdentity is equal for functions that do the same to arguments of the same types.
type functionIdentity struct {
	function      *Function
	name, variant string
}

func (f *Function) identity() functionIdentity {
	if f != nil && f.Instance {
		return functionIdentity{name: f.Name, variant: f.Variant}
	}
	return functionIdentity{function: f}
}
