package sqlval

import (
	"bytes"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// Compare orders two values of type ANY, as a number below, at or above zero: numbers by value, whatever
// their kinds, then booleans, strings, lists item by item, and maps member by member.
var Compare = &expr.Function{Name: "compare", Eval: func(args []row.Value) (row.Value, error) {
	a, b := args[0], args[1]
	if a.Kind() == b.Kind() && a.Kind() != row.KindAny {
		return row.Int64(int64(row.Compare(a, b))), nil
	}
	return row.Int64(int64(bytes.Compare(appendOrderKey(nil, a), appendOrderKey(nil, b)))), nil
}}

// OrderKey returns the function that gives [Shape.Key] for a type whose values are YSON.
func OrderKey(t expr.Type) *expr.Function {
	s := ShapeOf(t)
	eval := func(args []row.Value) (row.Value, error) { return s.Key(args[0]) }
	return &expr.Function{Name: "order_key", Instance: true, Eval: eval}
}

// Key returns what [row.Compare] orders as SQL orders v. Null stays null.
func (s *Shape) Key(v row.Value) (row.Value, error) {
	if v.IsNull() || !IsYSON(s.Type) {
		return v, nil
	}
	key, err := s.appendKey(nil, v)
	return row.String(string(key)), err
}

// Keys is [Shape.Key] for many values. It may return the slice that it was given.
func (s *Shape) Keys(values []row.Value) (keys []row.Value, err error) {
	if !IsYSON(s.Type) {
		return values, nil
	}
	keys = make([]row.Value, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		keys[i], err = s.Key(values[i])
	}
	return keys, err
}

func (s *Shape) appendKey(key []byte, v row.Value) ([]byte, error) {
	switch {
	case v.IsNull(), !IsYSON(s.Type):
		return row.AppendKey(key, v), nil
	case s.Form == Whole:
		return appendOrderKey(key, v), nil
	}
	items, err := s.Items(v)
	key = append(key, startList)
	for i := 0; i < len(items) && err == nil; i++ {
		key, err = s.Part(i).appendKey(key, items[i])
	}
	return append(key, endOfItems), err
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
	if cells, isMap := Members(v); isMap {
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

func toDouble(v row.Value) float64 {
	switch v.Kind() {
	case row.KindInt64:
		return float64(v.Int64())
	case row.KindDouble:
		return v.Double()
	}
	return float64(v.Uint64())
}
