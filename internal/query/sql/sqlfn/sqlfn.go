// Package sqlfn holds the scalar functions and the casts of SQL, where they differ from those of
// select_rows or are missing there.
package sqlfn

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// Lookup returns the overloads of a lower-case name: SQL's own, or else that of select_rows.
func Lookup(name string) []*expr.Function {
	if overloads := library().Lookup(name); overloads != nil {
		return overloads
	}
	if f := fn.Lookup(name); f != nil {
		return []*expr.Function{f}
	}
	return nil
}

var library = sync.OnceValue(func() expr.Registry {
	r := expr.Registry{}
	r.Add(slices.Concat(stringFunctions(), mathFunctions(), timeFunctions())...)
	for _, f := range []*expr.Function{fn.FarmHash, fn.MakeList, fn.MakeMap} {
		r.Add(variadic(retyped(f, expr.Any, expr.Any)))
	}
	r["farm_hash"][0].Result = expr.Uint64
	r.Add(retyped(Contains, expr.Boolean, expr.Any, expr.Any))
	for alias, name := range map[string]string{
		"len": "length", "char_length": "length", "character_length": "length", "substring": "substr", "instr": "strpos",
		"ceiling": "ceil", "power": "pow", "datediff": "date_diff",
		"dayofweek": "dow", "dayofyear": "doy", "dayofmonth": "day", "weekofyear": "week",
	} {
		r[alias] = r[name]
	}
	return r
})

// retyped returns f with another signature, of the same kinds.
func retyped(f *expr.Function, result expr.Type, params ...expr.Type) *expr.Function {
	other := *f
	other.Result, other.Params = result, params
	return &other
}

func variadic(f *expr.Function) *expr.Function {
	f.Variadic = true
	return f
}

func toDouble(v row.Value) float64 {
	switch v.Kind() {
	case row.KindInt64:
		return float64(v.Int64())
	case row.KindDouble:
		return v.Double()
	}
	return float64(v.Uint64())
}
