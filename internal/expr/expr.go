// Package expr holds typed expressions and evaluates them, on column batches or on one row.
package expr

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Op is the operation at a node of an expression.
type Op uint8

// The operations. Nothing converts implicitly: the operands of arithmetic, and those of a
// comparison, have one kind, except that Any may be compared with every type, by [row.Compare].
const (
	OpColumn Op = iota
	OpConst
	OpParam
	OpCall
	// OpCast converts between int64, uint64, double and boolean as C does, and from any type to
	// Any. From Null it gives null; between types of one kind it changes nothing. Every other
	// conversion is a function.
	OpCast

	OpNeg
	OpBitNot
	OpAdd
	OpSub
	OpMul
	OpDiv
	OpMod
	OpShiftLeft
	OpShiftRight
	OpBitAnd
	OpBitOr

	OpEq
	OpNe
	OpLt
	OpLe
	OpGt
	OpGe
	// OpIn tests the tuple of its first Index arguments against the tuples that the other
	// arguments form, which use no columns.
	OpIn
	OpIsNull

	OpNot
	// OpAnd and OpOr are three-valued and take any number of arguments. An argument raises no
	// error for a row that those before it have decided.
	OpAnd
	OpOr
	// OpCase has the arguments when, then, ..., else. Only the chosen branch raises errors.
	OpCase
	// OpCoalesce gives its first argument that is not null, as lazily as OpCase.
	OpCoalesce
)

// Rules selects among the behaviours in which the query languages differ.
type Rules uint8

// Without rules, integers wrap, integer division by zero fails, a comparison with null is null,
// and NaN equals itself and follows every other double.
const (
	// NullLeast makes null equal to null and less than all else, in comparisons and OpIn.
	NullLeast Rules = 1 << iota
	// NaNFails makes a comparison with NaN an error.
	NaNFails
	// Checked makes integer overflow, in arithmetic, sums and casts, an error.
	Checked
	// ZeroDivisorIsNull makes division and remainder by zero null, for doubles too.
	ZeroDivisorIsNull
)

// Expr is a node of a typed expression. It is immutable once built, and nodes may be shared.
type Expr struct {
	Op    Op
	Type  Type
	Rules Rules
	Args  []*Expr
	Name  string    // of OpColumn, for messages only
	Value row.Value // of OpConst
	Index int       // of OpParam; the tuple width of OpIn
	Func  *Function // of OpCall
}

// Column is an OpColumn node. Its address is its identity: whoever produces a column makes one
// node for it, and every expression that reads the column holds that node.
type Column = Expr

// NewColumn returns a column distinct from all others.
func NewColumn(name string, t Type) *Column { return &Expr{Op: OpColumn, Type: t, Name: name} }

// Const returns a constant, which is null or of the type's kind.
func Const(t Type, v row.Value) *Expr { return &Expr{Op: OpConst, Type: t, Value: v} }

// Param returns the parameter at an index of the values given to each run.
func Param(t Type, index int) *Expr { return &Expr{Op: OpParam, Type: t, Index: index} }

// Call returns a call of f that gives type t.
func Call(f *Function, t Type, args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: t, Func: f, Args: args}
}

// New returns an operation that gives type t.
func New(op Op, t Type, rules Rules, args ...*Expr) *Expr {
	return &Expr{Op: op, Type: t, Rules: rules, Args: args}
}

// In returns the test of a tuple against a list of tuples of the same length.
func In(rules Rules, tuple []*Expr, list [][]*Expr) *Expr {
	args := append(slices.Clone(tuple), slices.Concat(list...)...)
	return &Expr{Op: OpIn, Type: Boolean, Rules: rules, Index: len(tuple), Args: args}
}

// And returns the conjunction of the conditions that are not nil, or nil if there are none.
func And(conditions ...*Expr) *Expr {
	var all []*Expr
	for _, c := range conditions {
		all = append(all, c.Conjuncts()...)
	}
	switch len(all) {
	case 0:
		return nil
	case 1:
		return all[0]
	}
	return New(OpAnd, Boolean, 0, all...)
}

// Conjuncts returns the conditions that must all hold for e, which may be nil, to hold.
func (e *Expr) Conjuncts() []*Expr {
	if e == nil {
		return nil
	}
	if e.Op != OpAnd {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, arg.Conjuncts()...)
	}
	return all
}

// Contains reports whether match holds for any node of e, which may be nil.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	return e != nil && (match(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(match) }))
}

// Invariant reports whether e has one value throughout a run.
func (e *Expr) Invariant() bool {
	return !e.Contains(func(n *Expr) bool { return n.Op == OpColumn || n.volatile() })
}

// Volatile reports whether e, which may be nil, calls a volatile function.
func (e *Expr) Volatile() bool { return e.Contains((*Expr).volatile) }

func (e *Expr) volatile() bool { return e.Op == OpCall && e.Func.Volatile }

// Replace returns e with each outermost node for which with gives an expression replaced by it.
func (e *Expr) Replace(with func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if other := with(e); other != nil {
		return other
	}
	result := e
	for i, arg := range e.Args {
		if changed := arg.Replace(with); changed != arg {
			if result == e {
				clone := *e
				clone.Args = slices.Clone(e.Args)
				result = &clone
			}
			result.Args[i] = changed
		}
	}
	return result
}

// Equal reports whether two expressions are the same operations over the same columns.
func Equal(a, b *Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Op == b.Op && a.Op != OpColumn && a.Type == b.Type && a.Rules == b.Rules &&
		a.Value == b.Value && a.Index == b.Index && a.Func.identity() == b.Func.identity() && slices.EqualFunc(a.Args, b.Args, Equal)
}
