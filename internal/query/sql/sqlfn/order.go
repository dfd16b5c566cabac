package sqlfn

import (
	"bytes"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// The order of values of type any: numbers by value, whatever their kinds, then booleans, strings,
// lists item by item, and maps member by member.
var (
	// Compare orders two values, as a number below, at or above zero.
	Compare = &expr.Function{Name: "compare", Eval: func(args []row.Value) (row.Value, error) {
		return row.Int64(int64(order(args[0], args[1]))), nil
	}}
	// OrderKey gives a string that sorts as its argument does.
	OrderKey = &expr.Function{Name: "order_key", Eval: func(args []row.Value) (row.Value, error) {
		return row.String(string(appendOrderKey(nil, args[0]))), nil
	}}
	// Greatest picks among values of one type, skipping nulls.
	Greatest = &expr.Function{Name: "greatest", TakesNulls: true, Eval: func(args []row.Value) (row.Value, error) {
		return slices.MaxFunc(args, order), nil
	}}
	// Least is the opposite of Greatest.
	Least = &expr.Function{Name: "least", TakesNulls: true, Eval: func(args []row.Value) (least row.Value, _ error) {
		for _, v := range args {
			if least.IsNull() || !v.IsNull() && order(v, least) < 0 {
				least = v
			}
		}
		return least, nil
	}}
)

func order(a, b row.Value) int {
	if a.Kind() == b.Kind() && a.Kind() != row.KindAny {
		return row.Compare(a, b)
	}
	return bytes.Compare(appendOrderKey(nil, a), appendOrderKey(nil, b))
}

// The key of a list or a map lies between these bytes, which row.AppendKey starts no value with.
const (
	endOfItems = 0
	startList  = 0xF0
	startMap   = 0xF1
)

func appendOrderKey(key []byte, v row.Value) []byte {
	if expr.Plain(v.Kind()).IsNumber() {
		return row.AppendKey(key, row.Double(toDouble(v)), row.Int64(lostInDouble(v)))
	}
	if items, isList := row.AppendItems(nil, v); isList {
		key = append(key, startList)
		for _, item := range items {
			key = appendOrderKey(key, item)
		}
		return append(key, endOfItems)
	}
	if cells, isMap := members(v); isMap {
		key = append(key, startMap)
		for _, cell := range cells {
			key = appendOrderKey(row.AppendKey(key, row.String(cell.Name)), cell.Value)
		}
		return append(key, endOfItems)
	}
	return row.AppendKey(key, v)
}

// lostInDouble returns by how much a number is above the double nearest to it.
func lostInDouble(v row.Value) int64 {
	switch d := toDouble(v); {
	case v.Kind() == row.KindDouble:
		return 0
	case d < 0:
		return v.Int64() - int64(d)
	case d < 1<<64:
		return int64(v.Bits() - uint64(d))
	}
	return v.Int64()
}
