package yqlfn

import (
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

func mathModule() section {
	number := mapped(yqlval.Double)
	s := section{
		"Math::Pi": typed(yqlval.Double, pure(func([]row.Value) row.Value { return row.Double(math.Pi) })),
		"Math::E":  typed(yqlval.Double, pure(func([]row.Value) row.Value { return row.Double(math.E) })),
		"Math::Round": typed(yqlval.Double, pure(func(args []row.Value) row.Value {
			unit := math.Pow(10, float64(args[1].Int64()))
			if args[1].Int64() < 0 { // a power of ten is exact only above 1
				unit = math.Pow(10, -float64(args[1].Int64()))
				return row.Double(math.Round(args[0].Double()*unit) / unit)
			}
			return row.Double(math.Round(args[0].Double()/unit) * unit)
		}), number, named("Precision", yqlval.Int32)),
	}
	s["Math::Rem"] = ofRemainder(func(remainder, _ int64) int64 { return remainder })
	s["Math::Mod"] = ofRemainder(func(remainder, divisor int64) int64 {
		if remainder != 0 && (remainder < 0) != (divisor < 0) {
			return remainder + divisor
		}
		return remainder
	})
	for name, f := range map[string]func(float64) float64{
		"Abs": math.Abs, "Fabs": math.Abs, "Ceil": math.Ceil, "Floor": math.Floor, "Trunc": math.Trunc, "Rint": math.RoundToEven,
		"Sqrt": math.Sqrt, "Cbrt": math.Cbrt, "Exp": math.Exp, "Exp2": math.Exp2, "Log": math.Log, "Log2": math.Log2,
		"Log10": math.Log10, "Sin": math.Sin, "Cos": math.Cos, "Tan": math.Tan, "Asin": math.Asin, "Acos": math.Acos,
		"Atan": math.Atan, "Sinh": math.Sinh, "Cosh": math.Cosh, "Tanh": math.Tanh,
	} {
		s["Math::"+name] = typed(yqlval.Double, pure(func(args []row.Value) row.Value { return row.Double(f(args[0].Double())) }), number)
	}
	for name, f := range map[string]func(a, b float64) float64{"Pow": math.Pow, "Atan2": math.Atan2, "Fmod": math.Mod, "Hypot": math.Hypot} {
		eval := pure(func(args []row.Value) row.Value { return row.Double(f(args[0].Double(), args[1].Double())) })
		s["Math::"+name] = typed(yqlval.Double, eval, number, number)
	}
	for name, f := range map[string]func(float64) bool{
		"IsNaN": math.IsNaN, "IsInf": func(d float64) bool { return math.IsInf(d, 0) },
		"IsFinite": func(d float64) bool { return !math.IsInf(d, 0) && !math.IsNaN(d) },
	} {
		s["Math::"+name] = typed(yqlval.Bool, pure(func(args []row.Value) row.Value { return row.Boolean(f(args[0].Double())) }), number)
	}
	return s
}

// ofRemainder gives null for a divisor of zero.
func ofRemainder(f func(remainder, divisor int64) int64) Entry {
	return typed(yqlval.OrNull(yqlval.Int64), pure(func(args []row.Value) row.Value {
		divisor := args[1].Int64()
		if divisor == 0 {
			return row.Value{}
		}
		return row.Int64(f(args[0].Int64()%divisor, divisor))
	}), mapped(yqlval.Int64), exact(yqlval.Int64))
}
