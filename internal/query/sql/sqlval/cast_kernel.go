package sqlval

import (
	"strconv"
	"time"
	"unsafe"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// castKernel returns the kernel of a cast, or nil. Each leaves what it cannot convert to the rows.
func castKernel(from, to expr.Type) fn.Kernel {
	switch {
	case from.IsDecimal() || to.IsDecimal():
		return decimalCastKernel(from, to)
	case from == expr.Int64 && to == expr.String:
		return printKernel(func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) })
	case from == expr.Date && to == expr.String:
		return momentKernel(epoch.Day, time.DateOnly)
	case from == expr.Timestamp && to == expr.String:
		return momentKernel(epoch.Microsecond, time.DateTime+".999999")
	case from.IsMoment() && to.IsTemporal():
		return fn.Kernel1(func(count int64) (int64, error) { return convertMoment(count, from, to).Int64(), nil })
	case from == expr.Double && to == expr.Int64:
		return fn.Kernel1(func(d float64) (int64, error) { return orByRows(convertNumber(row.Double(d), to)) })
	case from == expr.String && to == expr.Int64:
		return fn.Kernel1(func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) })
	case from == expr.String && to == expr.Double:
		return fn.Kernel1(func(text string) (float64, error) { return strconv.ParseFloat(text, 64) })
	case from == expr.String && (to.IsMoment() || to == expr.Time):
		return fn.Kernel1(func(text string) (int64, error) { return orByRows(parse(text, to)) })
	}
	return nil
}

func orByRows(v row.Value, ok bool) (int64, error) {
	if !ok {
		return 0, fn.ErrByRows
	}
	return v.Int64(), nil
}

func momentKernel(unit int64, layout string) fn.Kernel {
	return printKernel(func(dst []byte, n int64) []byte { return epoch.Time(n, unit).AppendFormat(dst, layout) })
}

// printKernel cuts the short texts of a batch out of one buffer.
func printKernel(appendText func(dst []byte, n int64) []byte) fn.Kernel {
	const usualLength = 12
	return func(out *row.Vector, args []*row.Vector) error {
		texts := make([]byte, 0, usualLength*len(out.Strs)) // never changed where a string points to it
		for i, n := range row.As[int64](args[0].Bits) {
			start := len(texts)
			texts = appendText(texts, n)
			out.Strs[i] = unsafe.String(&texts[start], len(texts)-start)
		}
		return nil
	}
}
