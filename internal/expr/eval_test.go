package expr

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func i64(v int64) *Expr   { return Const(Int64, row.Int64(v)) }
func f64(v float64) *Expr { return Const(Double, row.Double(v)) }

func TestOperators(t *testing.T) {
	null, unknown := Const(Int64, row.Value{}), Const(Boolean, row.Value{})
	yes, no := Const(Boolean, row.Boolean(true)), Const(Boolean, row.Boolean(false))
	bad := New(OpDiv, Int64, 0, i64(1), i64(0))
	for _, c := range []struct {
		e    *Expr
		want string
	}{
		{New(OpAdd, Int64, 0, i64(math.MaxInt64), i64(1)), "-9223372036854775808"},
		{New(OpAdd, Int64, Checked, i64(math.MaxInt64), i64(1)), "Integer overflow"},
		{New(OpMul, Int64, Checked, i64(-1<<32), i64(1<<31)), "-9223372036854775808"},
		{New(OpMul, Int64, Checked, i64(1<<32), i64(1<<31)), "Integer overflow"},
		{New(OpNeg, Int64, Checked, i64(math.MinInt64)), "Integer overflow"},
		{bad, "Division by zero"},
		{New(OpDiv, Int64, 0, i64(math.MinInt64), i64(-1)), "Division of INT_MIN by -1"},
		{New(OpDiv, Double, 0, f64(1), f64(0)), "inf"},
		{New(OpDiv, Double, ZeroDivisorIsNull, f64(1), f64(0)), "null"},
		{New(OpMod, Int64, 0, i64(-7), i64(2)), "-1"},
		{New(OpLt, Boolean, 0, null, i64(1)), "null"},
		{New(OpLt, Boolean, NullLeast, null, i64(1)), "true"},
		{New(OpEq, Boolean, NullLeast, null, null), "true"},
		{New(OpGt, Boolean, 0, f64(math.NaN()), f64(math.Inf(1))), "true"},
		{New(OpGt, Boolean, NaNFails, f64(math.NaN()), f64(1)), "Comparison with NaN"},
		{New(OpAnd, Boolean, 0, unknown, no), "false"},
		{New(OpAnd, Boolean, 0, unknown, yes), "null"},
		{New(OpOr, Boolean, 0, unknown, yes), "true"},
		{New(OpCase, Int64, 0, unknown, bad, yes, i64(2), bad), "2"},
		{New(OpCoalesce, Int64, 0, null, i64(3), bad), "3"},
		{New(OpCast, Int64, 0, f64(-2.7)), "-2"},
		{New(OpCast, Int64, Checked, f64(1e19)), "Value 10000000000000000000 is out of the range"},
		{In(0, []*Expr{i64(1)}, [][]*Expr{{i64(2)}, {null}}), "null"},
		{In(NullLeast, []*Expr{null}, [][]*Expr{{i64(2)}, {null}}), "true"},
		{In(0, []*Expr{i64(1), null}, [][]*Expr{{i64(2), i64(3)}}), "false"},
		{Param(Int64, 0), "Parameter 1 has no value"},
	} {
		v, err := EvalRow(c.e, nil, nil, nil)
		got := formatValue(v)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%v = %s, want %s", c.e, got, c.want)
		}
	}
}

// generator makes random well-typed expressions and batches.
type generator struct {
	*rand.Rand
	layout []*Column
	dict   *row.Dictionary
}

var (
	testTypes = []Type{Int64, Uint64, Double, Boolean, String, Any}
	reverse   = &Function{Name: "reverse", Eval: func(args []row.Value) (row.Value, error) {
		if args[0].Bytes() == "" {
			return row.Value{}, nil
		}
		b := []byte(args[0].Bytes())
		slices.Reverse(b)
		return row.String(string(b)), nil
	}}
)

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) value(t Type, wild bool) row.Value {
	n := int64(g.IntN(9) + 1)
	if wild && g.IntN(3) == 0 {
		if g.IntN(2) == 0 {
			return row.Value{}
		}
		n = pick[int64](g, 0, -1, -5, math.MinInt64, math.MaxInt64)
	}
	switch t {
	case Double:
		if n == math.MinInt64 {
			return row.Double(math.NaN())
		}
		return row.Double(float64(n) / 2)
	case Boolean:
		return row.Boolean(n%2 == 0)
	case String:
		return row.String(pick(g, g.dict.Strs...))
	case Any:
		return g.value(pick(g, Int64, String), wild)
	default:
		return row.FromBits(t.Kind(), uint64(n))
	}
}

func (g *generator) expr(t Type, depth int) *Expr {
	if depth == 0 || g.IntN(5) == 0 {
		if g.IntN(3) == 0 {
			return Const(t, g.value(t, true))
		}
		return g.layout[slices.Index(testTypes, t)]
	}
	rules, other := Rules(g.IntN(16)), pick(g, testTypes...)
	sub := func(t Type) *Expr { return g.expr(t, depth-1) }
	switch choice := g.IntN(10); {
	case choice == 0:
		return New(OpCase, t, 0, []*Expr{sub(Boolean), sub(t), sub(Boolean), sub(t), sub(t)}[:2+g.IntN(4)]...).withElse(sub(t))
	case choice == 1:
		return New(OpCoalesce, t, 0, sub(t), sub(t))
	case t == Any:
		return New(OpCast, t, 0, sub(other))
	case t == String:
		return Call(reverse, t, sub(t))
	case choice == 2:
		return New(OpCast, t, rules, sub(pick(g, Int64, Uint64, Double, Boolean)))
	case t == Double:
		return New(pick(g, OpAdd, OpSub, OpMul, OpDiv, OpMod), t, rules, sub(t), sub(t))
	case t != Boolean && choice == 3:
		return New(pick(g, OpNeg, OpBitNot), t, rules, sub(t))
	case t != Boolean:
		return New(OpAdd+Op(g.IntN(int(OpBitOr-OpAdd+1))), t, rules, sub(t), sub(t))
	case choice == 3:
		return pick(g, New(OpNot, t, 0, sub(t)), New(OpIsNull, t, 0, sub(other)))
	case choice == 4:
		return In(rules, []*Expr{sub(other)}, [][]*Expr{{Const(other, g.value(other, true))}, {Const(other, g.value(other, false))}})
	case choice <= 6:
		return New(pick(g, OpAnd, OpOr), t, 0, sub(t), sub(t), sub(t))
	default:
		return New(OpEq+Op(g.IntN(6)), t, rules, sub(other), sub(other))
	}
}

// withElse makes the last argument of a CASE of odd length a result rather than a condition.
func (e *Expr) withElse(otherwise *Expr) *Expr {
	if len(e.Args)%2 == 1 {
		e.Args[len(e.Args)-1] = otherwise
	}
	return e
}

func (g *generator) batch() *row.Batch {
	b, wild := &row.Batch{Len: 1 + g.IntN(12)}, g.IntN(2) == 0
	for _, t := range testTypes {
		v := row.Vector{Kind: t.Kind()}
		for range b.Len {
			v.Append(g.value(t, wild))
		}
		if t == String && g.IntN(2) == 0 {
			for _, s := range v.Strs {
				v.Codes = append(v.Codes, uint32(slices.Index(g.dict.Strs, s)))
			}
			v.Dict, v.Strs = g.dict, nil
		}
		b.Cols = append(b.Cols, v)
	}
	return b
}

func (g *generator) byRow(e *Expr, b *row.Batch) (results []row.Value, err error) {
	for at := range b.Len {
		values := make([]row.Value, len(b.Cols))
		for i := range values {
			values[i] = b.Cols[i].Value(at)
		}
		v, err := EvalRow(e, g.layout, values, nil)
		if err != nil {
			return nil, err
		}
		results = append(results, v)
	}
	return results, nil
}

func TestVectorsAgreeWithRows(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), dict: &row.Dictionary{Strs: []string{"", "ab", "ba", "c"}}}
	for _, typ := range testTypes {
		g.layout = append(g.layout, NewColumn(typ.String(), typ))
	}
	for range 4000 {
		e := g.expr(pick(g, Boolean, pick(g, testTypes...)), 1+g.IntN(3))
		ev := Compile(g.layout, e).Evaluator(Env{})
		for range 3 {
			b := g.batch()
			want, wantErr := g.byRow(e, b)
			got, _, err := ev.Eval(b, 0)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Fatalf("%v: error %v, want %v", e, err, wantErr)
			}
			var wantRows []uint32
			for i, v := range want {
				if x := got[0].Value(i); row.Compare(x, v) != 0 || got[0].Len() != b.Len {
					t.Fatalf("%v: row %d of %+v is %v, want %v", e, i, b, x, v)
				}
				if v.Boolean() {
					wantRows = append(wantRows, uint32(i))
				}
			}
			if e.Type == Boolean && err == nil {
				if rows, err := CompileFilter(g.layout, e).Selector(Env{}).Select(b, b.Len); err != nil || !slices.Equal(rows, wantRows) {
					t.Fatalf("%v selects %v, %v; want %v", e, rows, err, wantRows)
				}
			}
		}
	}
}

func TestVolatileStateLastsOneRun(t *testing.T) {
	counter := &Function{Name: "counter", Volatile: true, New: func() EvalFunc {
		var n int64
		return func([]row.Value) (row.Value, error) { n++; return row.Int64(n), nil }
	}}
	p := Compile(nil, New(OpAdd, Int64, 0, Call(counter, Int64), Param(Int64, 0)))
	for base := range int64(3) {
		ev := p.Evaluator(Env{Params: []row.Value{row.Int64(base)}})
		got, _, err := ev.Eval(&row.Batch{Len: 2}, 0)
		if err != nil || !slices.Equal(row.As[int64](got[0].Bits), []int64{base + 1, base + 2}) {
			t.Fatalf("run %d gave %v, %v", base, got[0].Bits, err)
		}
		ev.Release()
	}
}

func TestWideResultsComeAFewRowsAtATime(t *testing.T) {
	const rows, width = 100, row.BatchBytes / 10
	long, column := strings.Repeat("x", width+rows), NewColumn("n", Int64)
	f := &Function{Name: "long", Result: String, Eval: func(args []row.Value) (row.Value, error) {
		return row.String(long[:width+args[0].Int64()]), nil
	}}
	b := &row.Batch{Len: rows, Cols: []row.Vector{{Kind: row.KindInt64}}}
	for i := range rows {
		b.Cols[0].Append(row.Int64(int64(i)))
	}
	ev := Compile([]*Column{column}, Call(f, String, column)).Evaluator(Env{})
	for from := 0; from < rows; {
		got, n, err := ev.Eval(b, from)
		if err != nil || n > 10 || got[0].Len() != n || len(got[0].Str(0)) != width+from {
			t.Fatalf("from row %d: %d rows, %v", from, n, err)
		}
		from += n
	}

	var many []*Expr
	for i := range 20 {
		many = append(many, Call(f, String, New(OpAdd, Int64, 0, column, Const(Int64, row.Int64(int64(i))))))
	}
	ev = Compile([]*Column{column}, many...).Evaluator(Env{RowBytes: 15 * width})
	b.View(b, 0, 10)
	if _, _, err := ev.Eval(b, 0); !errors.Is(err, yterrors.CodeMemoryLimitExceeded) {
		t.Errorf("a row past its limit: %v", err)
	}
}
