package keyrange

import (
	"math"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// inference turns a condition into a set of keys. Every set that it gives holds all the keys that
// it must, and may hold more. It reads null as the least value, which takes in the rows of SQL's
// reading too, since there a comparison with null is neither true nor false.
type inference struct {
	key    *Key
	params []row.Value
	work   int
}

func setIf(holds bool) *set {
	if holds {
		return all
	}
	return none
}

// where returns the keys of the rows for which e may have the given truth.
func (in *inference) where(e *expr.Expr, truth bool) *set {
	switch e.Op {
	case expr.OpNot:
		return in.where(e.Args[0], !truth)
	case expr.OpAnd, expr.OpOr:
		return in.each(e.Args, truth, truth == (e.Op == expr.OpAnd))
	case expr.OpEq, expr.OpNe, expr.OpLt, expr.OpLe, expr.OpGt, expr.OpGe:
		return in.comparison(e, truth)
	case expr.OpIn:
		return in.membership(e, truth)
	case expr.OpIsNull:
		return in.equal(e.Args[0], row.Value{}, truth)
	case expr.OpColumn:
		return in.equal(e, row.Boolean(truth), true)
	case expr.OpConst:
		return setIf(e.Value == row.Boolean(truth))
	case expr.OpCall:
		if e.Func == fn.IsPrefix {
			return in.prefix(e, truth)
		}
	}
	return all
}

// each combines by halves, so that a long list costs n log n.
func (in *inference) each(conditions []*expr.Expr, truth, intersect bool) *set {
	if len(conditions) == 1 {
		return in.where(conditions[0], truth)
	}
	half := len(conditions) / 2
	return in.combine(in.each(conditions[:half], truth, intersect), in.each(conditions[half:], truth, intersect), intersect)
}

// column returns the position in the key of the column that e is, or -1.
func (in *inference) column(e *expr.Expr) int {
	if e.Op == expr.OpCall && e.Func == fn.ComparableWith {
		e = e.Args[0]
	}
	return slices.Index(in.key.columns, e)
}

// constant returns the value of e as a key column stores it, if it has one value that keys can be
// compared with.
func (in *inference) constant(e *expr.Expr, column int) (row.Value, bool) {
	if column < 0 || !e.Invariant() {
		return row.Value{}, false
	}
	v, err := expr.EvalCheap(e, in.params)
	if v.Kind() == row.KindInt64 && v.Int64() >= 0 && in.key.parts[column].unsigned {
		v = row.Uint64(v.Bits())
	}
	if t := in.key.columns[column].Type; t.IsDecimal() && v.Kind() == row.KindInt64 {
		digits := expr.Digits(v)
		return row.String(string(digits.AppendStored(nil, t.Precision()))), digits.Fits(t.Precision())
	}
	return v, err == nil && v.Kind() != row.KindAny && (v.Kind() != row.KindDouble || !math.IsNaN(v.Double()))
}

func (in *inference) equal(e *expr.Expr, v row.Value, truth bool) *set {
	column := in.column(e)
	if column < 0 {
		return all
	}
	return between(column, setIf(!truth), cut{v, false}, setIf(truth), cut{v, true}, setIf(!truth))
}

func (in *inference) comparison(e *expr.Expr, truth bool) *set {
	below := setIf(truth == (e.Op == expr.OpLt || e.Op == expr.OpLe || e.Op == expr.OpNe))
	equal := setIf(truth == (e.Op == expr.OpEq || e.Op == expr.OpLe || e.Op == expr.OpGe))
	above := setIf(truth == (e.Op == expr.OpGt || e.Op == expr.OpGe || e.Op == expr.OpNe))
	column, other := in.column(e.Args[0]), e.Args[1]
	if column < 0 {
		column, other, below, above = in.column(e.Args[1]), e.Args[0], above, below
	}
	v, ok := in.constant(other, column)
	if !ok {
		return all
	}
	return between(column, below, cut{v, false}, equal, cut{v, true}, above)
}

func (in *inference) prefix(e *expr.Expr, truth bool) *set {
	column := in.column(e.Args[1])
	v, ok := in.constant(e.Args[0], column)
	if !ok || v.IsNull() {
		return all
	}
	// The strings with the prefix end where its last byte that can grow has grown.
	stem := v.Bytes()
	for strings.HasSuffix(stem, "\xff") {
		stem = stem[:len(stem)-1]
	}
	inside, outside := setIf(truth), setIf(!truth)
	if stem == "" {
		return between(column, outside, cut{value: v}, inside, cut{value: v}, inside)
	}
	end := []byte(stem)
	end[len(end)-1]++
	return between(column, outside, cut{value: v}, inside, cut{value: row.String(string(end))}, outside)
}

func (in *inference) membership(e *expr.Expr, truth bool) *set {
	width := e.Index
	var columns, places []int // the key columns in the tuple, in key order, and where they stand in it
	for column := range in.key.columns {
		if place := slices.Index(e.Args[:width], in.key.columns[column]); place >= 0 {
			columns, places = append(columns, column), append(places, place)
		}
	}
	if len(columns) == 0 || !truth && len(columns) < width {
		return all
	}
	count := len(e.Args)/width - 1
	tuples, values := make([][]row.Value, 0, count), make([]row.Value, 0, count*len(columns))
	for listed := range slices.Chunk(e.Args[width:], width) {
		for i, place := range places {
			v, ok := in.constant(listed[place], columns[i])
			if !ok {
				return all
			}
			values = append(values, v)
		}
		tuples = append(tuples, values[len(values)-len(columns):])
	}
	slices.SortFunc(tuples, func(a, b []row.Value) int { return slices.CompareFunc(a, b, row.Compare) })
	return points(columns, tuples, 0, truth)
}

// points returns the set of sorted tuples that agree before depth, or else its complement.
func points(columns []int, tuples [][]row.Value, depth int, truth bool) *set {
	if depth == len(columns) {
		return setIf(truth)
	}
	s := &set{column: columns[depth]}
	s.add(bottom, setIf(!truth))
	for len(tuples) > 0 {
		v, same := tuples[0][depth], 1
		for same < len(tuples) && row.Compare(tuples[same][depth], v) == 0 {
			same++
		}
		s.add(cut{v, false}, points(columns, tuples[:same], depth+1, truth))
		s.add(cut{v, true}, setIf(!truth))
		tuples = tuples[same:]
	}
	return s.finish()
}
