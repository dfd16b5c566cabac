// Package fn is the library of scalar functions that the two query languages draw on.
//
// [Lookup] finds those of select_rows that have one fixed signature. The others are exported one by
// one, since each front end types them by its own rules.
package fn

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// MaxStringLength bounds the strings that functions build, as it bounds a value in a table.
const MaxStringLength = 16 << 20

// Lookup returns the function of a lower-case name, or nil.
func Lookup(name string) *expr.Function { return library()[name] }

var library = sync.OnceValue(func() map[string]*expr.Function {
	byName := map[string]*expr.Function{}
	for _, f := range slices.Concat(stringFunctions(), regexFunctions(), mathFunctions(), timeFunctions(), ysonFunctions()) {
		byName[f.Name] = f
	}
	return byName
})

// Native lists the Go types that stand for the scalar types.
type Native interface {
	int64 | uint64 | float64 | bool | string
}

// converter moves values of one scalar type in and out of Go.
type converter[T Native] struct {
	typ expr.Type
	get func(row.Value) T
	put func(T) row.Value
}

func converterOf[T Native]() converter[T] {
	var c any
	switch any(*new(T)).(type) {
	case int64:
		c = converter[int64]{expr.Int64, row.Value.Int64, row.Int64}
	case uint64:
		c = converter[uint64]{expr.Uint64, row.Value.Uint64, row.Uint64}
	case float64:
		c = converter[float64]{expr.Double, row.Value.Double, row.Double}
	case bool:
		c = converter[bool]{expr.Boolean, row.Value.Boolean, row.Boolean}
	default:
		c = converter[string]{expr.String, row.Value.Bytes, row.String}
	}
	return c.(converter[T])
}

// Of1 makes a function of a Go function of one argument that cannot fail.
func Of1[A, R Native](name string, f func(A) R) *expr.Function {
	a, r := converterOf[A](), converterOf[R]()
	function := New(name, r.typ, []expr.Type{a.typ}, func(args []row.Value) (row.Value, error) {
		return r.put(f(a.get(args[0]))), nil
	})
	switch f := any(f).(type) {
	case func(int64) int64:
		function.Vector = kernel(f)
	case func(float64) float64:
		function.Vector = kernel(f)
	}
	return function
}

func kernel[T row.Number](f func(T) T) func(*row.Vector, []*row.Vector) error {
	return func(out *row.Vector, args []*row.Vector) error {
		results := row.As[T](out.Bits)
		for i, x := range row.As[T](args[0].Bits) {
			results[i] = f(x)
		}
		return nil
	}
}

// Of2 makes a function of a Go function of two arguments that cannot fail.
func Of2[A, B, R Native](name string, f func(A, B) R) *expr.Function {
	return Try2(name, func(a A, b B) (R, error) { return f(a, b), nil })
}

// Try1 makes a function of a Go function of one argument.
func Try1[A, R Native](name string, f func(A) (R, error)) *expr.Function {
	a, r := converterOf[A](), converterOf[R]()
	return New(name, r.typ, []expr.Type{a.typ}, func(args []row.Value) (row.Value, error) {
		result, err := f(a.get(args[0]))
		return r.put(result), err
	})
}

// Try2 makes a function of a Go function of two arguments.
func Try2[A, B, R Native](name string, f func(A, B) (R, error)) *expr.Function {
	a, b, r := converterOf[A](), converterOf[B](), converterOf[R]()
	return New(name, r.typ, []expr.Type{a.typ, b.typ}, func(args []row.Value) (row.Value, error) {
		result, err := f(a.get(args[0]), b.get(args[1]))
		return r.put(result), err
	})
}

// Try3 makes a function of a Go function of three arguments.
func Try3[A, B, C, R Native](name string, f func(A, B, C) (R, error)) *expr.Function {
	a, b, c, r := converterOf[A](), converterOf[B](), converterOf[C](), converterOf[R]()
	return New(name, r.typ, []expr.Type{a.typ, b.typ, c.typ}, func(args []row.Value) (row.Value, error) {
		result, err := f(a.get(args[0]), b.get(args[1]), c.get(args[2]))
		return r.put(result), err
	})
}

// New makes a function that gives null for a null argument.
func New(name string, result expr.Type, params []expr.Type, eval expr.EvalFunc) *expr.Function {
	return &expr.Function{Name: name, Params: params, Result: result, Eval: eval}
}

// CheckLength refuses to build a string of n bytes if that is over [MaxStringLength].
func CheckLength(n int64) error {
	if n > MaxStringLength {
		return errs.Generic("The resulting string is too long: the limit is %d bytes", MaxStringLength)
	}
	return nil
}
