// Package fn is the library of scalar functions that the two query languages draw on.
//
// [Lookup] finds those of select_rows that have one fixed signature. The others are exported one by
// one, since each front end types them by its own rules.
package fn

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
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
