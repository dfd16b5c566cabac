package ytql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// maxComparedList is the longest list of a TRANSFORM that each row is compared with, value by value.
const maxComparedList = 32

func (b *Binder) transform(e *syntax.Transform) term {
	if len(e.From) != len(e.To) {
		return b.fail("Size mismatch for source and result arrays in TRANSFORM operator: %d vs %d", len(e.From), len(e.To))
	}
	tuple := b.tested(e.Operand, "TRANSFORM")
	results := make([]term, len(e.To), len(e.To)+1)
	for i, to := range e.To {
		if len(to) != 1 {
			return b.fail("Expected scalar expression among the results of %s", quote(e))
		}
		results[i] = b.literal(&to[0], literalTypes(to[0].Value.Kind()))
	}
	otherwise := term{types: anything, build: null}
	if e.Default != nil {
		otherwise = b.term(e.Default)
	}
	types := common(otherwise.types, results)
	if types == 0 {
		return b.fail("Types mismatch among the results of %s", quote(e))
	}
	list, last := b.alternatives(e.From, tuple, "TRANSFORM"), b.buildFirst(otherwise, types, e)
	var args []*expr.Expr
	if len(list) > maxComparedList {
		table := expr.Const(expr.String, row.String(b.transformTable(e, tuple, last.Type)))
		args = append(args, expr.In(expr.NullLeast, tuple, list), expr.Call(lookUp, last.Type, append([]*expr.Expr{table}, tuple...)...))
	} else {
		for i, from := range list {
			args = append(args, compareWith(expr.OpEq, tuple, from), b.buildFirst(results[i], types, e))
		}
	}
	return fixed(expr.New(expr.OpCase, last.Type, 0, append(args, last)...))
}

// transformTable encodes each tuple and its result. As one constant, the table costs a row nothing
// to pass, and equal TRANSFORMs stay equal expressions.
func (b *Binder) transformTable(e *syntax.Transform, tuple []*expr.Expr, result expr.Type) string {
	var table []byte
	for i, from := range e.From {
		to := b.convert(b.Params.Pin(&e.To[i][0]), result)
		key := row.String(string(row.AppendKey(nil, b.pinned(from, tuple)...)))
		table = row.AppendKey(table, key, row.Uint64(uint64(to.Kind())), row.Uint64(to.Bits()), row.String(to.Bytes()))
	}
	return string(table)
}

// lookUp takes a table of [Binder.transformTable] and a tuple, and gives the tuple's first result.
var lookUp = &expr.Function{Name: "transform", TakesNulls: true, New: func() expr.EvalFunc {
	var (
		results map[string]row.Value
		key     []byte
	)
	return func(args []row.Value) (row.Value, error) {
		if results == nil {
			results = map[string]row.Value{}
			for values := row.DecodeKey(args[0].Bytes()); len(values) > 0; values = values[:len(values)-4] {
				entry := values[len(values)-4:]
				to := row.FromBytes(row.Kind(entry[1].Bits()), entry[3].Bytes())
				if to.Kind().Fixed() {
					to = row.FromBits(to.Kind(), entry[2].Bits())
				}
				results[entry[0].Bytes()] = to
			}
		}
		key = row.AppendKey(key[:0], args[1:]...)
		return results[string(key)], nil
	}
}}
