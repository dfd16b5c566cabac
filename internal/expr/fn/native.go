package fn

import (
	"errors"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// Native lists the Go types that stand for the scalar types.
type Native interface {
	int64 | uint64 | float64 | bool | string
}

// converter moves values of one scalar type in and out of Go.
type converter[T Native] struct {
	typ expr.Type
	get func(row.Value) T
	put func(T) row.Value
	// view gives the content of a vector. For booleans it is a copy, which flush writes back.
	view  func(*row.Vector) []T
	flush func(*row.Vector, []T)
}

func converterOf[T Native]() converter[T] {
	var c any
	switch any(*new(T)).(type) {
	case int64:
		c = converter[int64]{expr.Int64, row.Value.Int64, row.Int64, viewNumbers[int64], nil}
	case uint64:
		c = converter[uint64]{expr.Uint64, row.Value.Uint64, row.Uint64, viewNumbers[uint64], nil}
	case float64:
		c = converter[float64]{expr.Double, row.Value.Double, row.Double, viewNumbers[float64], nil}
	case bool:
		c = converter[bool]{expr.Boolean, row.Value.Boolean, row.Boolean, viewBooleans, flushBooleans}
	default:
		c = converter[string]{expr.String, row.Value.Bytes, row.String, viewStrings, nil}
	}
	return c.(converter[T])
}

func viewNumbers[T row.Number](v *row.Vector) []T { return row.As[T](v.Bits) }

func viewStrings(v *row.Vector) []string { return v.Strs }

func viewBooleans(v *row.Vector) []bool {
	values := make([]bool, len(v.Bits))
	for i, bit := range v.Bits {
		values[i] = bit != 0
	}
	return values
}

func flushBooleans(v *row.Vector, values []bool) {
	for i, b := range values {
		v.Bits[i] = row.Boolean(b).Bits()
	}
}

// ErrByRows sends a batch from a kernel to the evaluation by rows, which finds the row that fails
// and the words for it, and counts the memory of long results.
var ErrByRows = errors.New("the batch must be taken row by row")

// Kernel is the type of [expr.Function.Vector].
type Kernel = func(out *row.Vector, args []*row.Vector) error

// kernel makes the Vector of a function from loop, which computes the rows from from up to to. They
// have no null argument.
func kernel[R Native](loop func(out []R, args []*row.Vector, from, to int) error) Kernel {
	r := converterOf[R]()
	return func(out *row.Vector, args []*row.Vector) error {
		results := r.view(out)
		for from := 0; from < len(results); from++ {
			to := nextNull(args, from, len(results))
			if from < to {
				if err := loop(results, args, from, to); err != nil {
					return err
				}
			}
			from = to
		}
		if r.flush != nil {
			r.flush(out, results)
		}
		return nil
	}
}

// nextNull returns the first row from from on in which an argument is null, or else n.
func nextNull(args []*row.Vector, from, n int) int {
	nullable := false
	for _, arg := range args {
		nullable = nullable || len(arg.Nulls) > 0
	}
	for i := from; nullable && i < n; i++ {
		for _, arg := range args {
			if arg.IsNull(i) {
				return i
			}
		}
	}
	return n
}

// native makes a function. One that gives strings gets no kernel, since the evaluator counts the
// bytes of results only row by row, unless it makes no new bytes, as those of [Cut1] do not.
func native(name string, result expr.Type, params []expr.Type, eval expr.EvalFunc, vector Kernel) *expr.Function {
	f := New(name, result, params, eval)
	if result != expr.String {
		f.Vector = vector
	}
	return f
}

// Of1 makes a function of a Go function of one argument that cannot fail.
func Of1[A, R Native](name string, f func(A) R) *expr.Function {
	a, r := converterOf[A](), converterOf[R]()
	eval := func(args []row.Value) (row.Value, error) { return r.put(f(a.get(args[0]))), nil }
	return native(name, r.typ, []expr.Type{a.typ}, eval, kernel(func(out []R, args []*row.Vector, from, to int) error {
		for i, x := range a.view(args[0])[from:to] {
			out[from+i] = f(x)
		}
		return nil
	}))
}

// Of2 makes a function of a Go function of two arguments that cannot fail.
func Of2[A, B, R Native](name string, f func(A, B) R) *expr.Function {
	return Try2(name, infallible(f))
}

func infallible[A, B, R Native](f func(A, B) R) func(A, B) (R, error) {
	return func(a A, b B) (R, error) { return f(a, b), nil }
}

// Try1 makes a function of a Go function of one argument.
func Try1[A, R Native](name string, f func(A) (R, error)) *expr.Function {
	a, r := converterOf[A](), converterOf[R]()
	eval := func(args []row.Value) (row.Value, error) {
		result, err := f(a.get(args[0]))
		return r.put(result), err
	}
	return native(name, r.typ, []expr.Type{a.typ}, eval, Kernel1(f))
}

// Try2 makes a function of a Go function of two arguments.
func Try2[A, B, R Native](name string, f func(A, B) (R, error)) *expr.Function {
	a, b, r := converterOf[A](), converterOf[B](), converterOf[R]()
	eval := func(args []row.Value) (row.Value, error) {
		result, err := f(a.get(args[0]), b.get(args[1]))
		return r.put(result), err
	}
	return native(name, r.typ, []expr.Type{a.typ, b.typ}, eval, kernel2(f))
}

// Try3 makes a function of a Go function of three arguments.
func Try3[A, B, C, R Native](name string, f func(A, B, C) (R, error)) *expr.Function {
	a, b, c, r := converterOf[A](), converterOf[B](), converterOf[C](), converterOf[R]()
	eval := func(args []row.Value) (row.Value, error) {
		result, err := f(a.get(args[0]), b.get(args[1]), c.get(args[2]))
		return r.put(result), err
	}
	return native(name, r.typ, []expr.Type{a.typ, b.typ, c.typ}, eval, kernel3(f))
}

// Cut1 is [Of1] for a function that gives a part of its argument, or a constant.
func Cut1[A Native](name string, f func(A) string) *expr.Function {
	function := Of1(name, f)
	function.Vector = Kernel1(func(a A) (string, error) { return f(a), nil })
	return function
}

// Cut2 is [Of2] for a function that gives a part of its first argument.
func Cut2[B Native](name string, f func(string, B) string) *expr.Function {
	function := Of2(name, f)
	function.Vector = kernel2(infallible(f))
	return function
}

// Cut3 is [Try3] for a function that gives a part of its first argument.
func Cut3[B, C Native](name string, f func(string, B, C) (string, error)) *expr.Function {
	function := Try3(name, f)
	function.Vector = kernel3(f)
	return function
}

// Kernel1 returns the kernel that applies f to each row.
func Kernel1[A, R Native](f func(A) (R, error)) Kernel {
	a := converterOf[A]()
	return kernel(func(out []R, args []*row.Vector, from, to int) (err error) {
		x := a.view(args[0])
		for i := from; i < to && err == nil; i++ {
			out[i], err = f(x[i])
		}
		return err
	})
}

func kernel2[A, B, R Native](f func(A, B) (R, error)) Kernel {
	a, b := converterOf[A](), converterOf[B]()
	return kernel(func(out []R, args []*row.Vector, from, to int) (err error) {
		x, y := a.view(args[0]), b.view(args[1])
		for i := from; i < to && err == nil; i++ {
			out[i], err = f(x[i], y[i])
		}
		return err
	})
}

func kernel3[A, B, C, R Native](f func(A, B, C) (R, error)) Kernel {
	a, b, c := converterOf[A](), converterOf[B](), converterOf[C]()
	return kernel(func(out []R, args []*row.Vector, from, to int) (err error) {
		x, y, z := a.view(args[0]), b.view(args[1]), c.view(args[2])
		for i := from; i < to && err == nil; i++ {
			out[i], err = f(x[i], y[i], z[i])
		}
		return err
	})
}
