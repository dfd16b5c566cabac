package yqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

// param is a parameter of a function whose types are fixed.
type param struct {
	t      yqlval.Type
	name   string // if it has one, it may be left out, and is then null
	mapped bool   // it also takes null, and the result is then null
}

func exact(t yqlval.Type) param  { return param{t: t} }
func mapped(t yqlval.Type) param { return param{t: t, mapped: true} }
func orNull(t yqlval.Type) param { return param{t: yqlval.OrNull(t)} }

func named(name string, t yqlval.Type) param { return param{t: yqlval.OrNull(t), name: name} }

// typed makes a function whose eval gets a value for each parameter.
func typed(result yqlval.Type, eval expr.EvalFunc, params ...param) Entry {
	return Entry{most: len(params), takesNames: true, bind: func(c *Call) value {
		args, t := c.matched(params), result
		for i, p := range params {
			if p.mapped {
				t = yqlval.OrNullIf(t, args[i])
			}
		}
		return yqlval.ApplyToNulls(c.Name, t, func(args []row.Value) (row.Value, error) {
			for i, p := range params {
				if p.mapped && args[i].IsNull() {
					return row.Value{}, nil
				}
			}
			return eval(args)
		}, args...)
	}}
}

// matched returns an argument for each parameter, in its type.
func (c *Call) matched(params []param) []value {
	args := make([]value, len(params))
	for i, arg := range c.Args {
		at := i
		if name := c.Names[i]; name != "" {
			at = slices.IndexFunc(params, func(p param) bool { return p.name == name })
		}
		if at < 0 || args[at].Type != nil {
			c.Unsupported("The argument " + c.Names[i] + " of " + c.Name)
		}
		t := params[at].t
		if params[at].mapped {
			t = yqlval.OrNullIf(t, arg)
		}
		args[at] = c.Convert(arg, t, "This argument of "+c.Name)
	}
	for i, p := range params {
		if args[i].Type == nil && p.name == "" {
			c.Failf("Function %s cannot take %d arguments", c.Name, len(c.Args))
		}
		if args[i].Type == nil {
			args[i] = null(p.t)
		}
	}
	return args
}

// pure adapts a function that cannot fail.
func pure(f func(args []row.Value) row.Value) expr.EvalFunc {
	return func(args []row.Value) (row.Value, error) { return f(args), nil }
}

// textOf makes a function from one text to another of the same type.
func textOf(t yqlval.Type, f func(string) string) Entry {
	return typed(t, func(args []row.Value) (row.Value, error) { return built(f(args[0].Bytes())) }, mapped(t))
}

// built returns a text that a function has made, unless it is too long.
func built(text string) (row.Value, error) { return row.String(text), fn.CheckLength(int64(len(text))) }

// countOr returns an optional unsigned argument, which no text or list could pass.
func countOr(v row.Value, otherwise int) int {
	const most = 1<<31 - 1
	if v.IsNull() {
		return otherwise
	}
	return int(min(v.Uint64(), most))
}
