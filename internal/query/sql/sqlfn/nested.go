package sqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/yt/yson"
)

// The functions of values that may be lists or maps.
var (
	// ScalarText is the conversion of an ANY to a string that no CAST asks for.
	ScalarText = &expr.Function{Name: "string", Eval: scalarText}
	// ExactDouble is the conversion of an ANY to a number where no digit may be lost.
	ExactDouble = &expr.Function{Name: "exact_double", Eval: exactDouble}
	// Length counts the items of a list or map, and the characters of anything else.
	Length = &expr.Function{Name: "length", Eval: anyLength}
	// Item gives the item of a list or the character of a string at a position, from 1, or the
	// member of a map that a string names.
	Item = &expr.Function{Name: "array_extract", Eval: item}
	// Contains reports whether a list has an item that equals a value.
	Contains = &expr.Function{Name: "list_contains", Eval: contains}
	// PairValue gives the value of a key in a dict, which is a list of pairs.
	PairValue = &expr.Function{Name: "dict_value", Eval: pairValue}
	// Slice gives the part of a list or a string between two positions, both included.
	Slice = &expr.Function{Name: "array_slice", Eval: slice}
)

func isContainer(v row.Value) bool {
	if v.Kind() != row.KindAny {
		return false
	}
	event, _ := yson.NewReaderFromBytes(v.YSON()).Next(true)
	return event == yson.EventBeginList || event == yson.EventBeginMap
}

// members returns the members of a map, and whether v is one.
func members(v row.Value) (cells row.Row, isMap bool) {
	return cells, v.Kind() == row.KindAny && v != row.Any("#") && yson.Unmarshal(v.YSON(), &cells) == nil
}

func scalarText(args []row.Value) (row.Value, error) {
	if isContainer(args[0]) {
		return row.Value{}, errs.Generic("A string is needed, and %.100s is a list or a map: take an item, or CAST it AS TEXT", fn.YSONText(args[0]))
	}
	v, _ := convert(args[0], expr.Any, expr.String) // every value converts to it
	return v, nil
}

var anyToDouble = Cast(expr.Any, expr.Double, false)

func exactDouble(args []row.Value) (row.Value, error) {
	if v := args[0]; expr.Plain(v.Kind()).IsInteger() && lostInDouble(v) != 0 {
		return v, errs.Generic("An ANY is computed as a double, which would round %s: CAST it AS BIGINT or DECIMAL", row.Text(v))
	}
	return anyToDouble.Eval(args)
}

func anyLength(args []row.Value) (row.Value, error) {
	if isContainer(args[0]) {
		return fn.Lookup("yson_length").Eval(args)
	}
	v, err := scalarText(args)
	if v.IsNull() {
		return v, err
	}
	return row.Int64(length(v.Bytes())), nil
}

// span turns two positions, which count from the end if negative, into the bounds of a slice.
func span(from, to, size int64) (start, end int64) {
	if from < 0 {
		from += size + 1
	}
	if to < 0 {
		to += size + 1
	}
	start = min(max(from, 1)-1, size)
	return start, min(max(to, start), size)
}

func sliceOfText(text string, from, to int64) row.Value {
	start, end := span(from, to, length(text))
	return row.String(text[offset(text, start):offset(text, end)])
}

func item(args []row.Value) (row.Value, error) {
	whole, key := args[0], args[1]
	if key.Kind() == row.KindString {
		cells, isMap := members(whole)
		if !isMap {
			return row.Value{}, errs.Generic("Cannot take the member %.100q of %.100s, which is not a map", key.Bytes(), fn.YSONText(whole))
		}
		v, _ := cells.Get(key.Bytes())
		return v, nil
	}
	if whole.Kind() == row.KindString {
		return sliceOfText(whole.Bytes(), key.Int64(), key.Int64()), nil
	}
	items, err := fn.Items(whole)
	if start, end := span(key.Int64(), key.Int64(), int64(len(items))); start < end {
		return items[start], nil
	}
	return row.Value{}, err
}

func contains(args []row.Value) (row.Value, error) {
	items, err := fn.Items(args[0])
	equals := func(item row.Value) bool { return order(fn.Bare(item), args[1]) == 0 }
	return row.Boolean(slices.ContainsFunc(items, equals)), err
}

func pairValue(args []row.Value) (row.Value, error) {
	pairs, err := fn.Items(args[0])
	for _, pair := range pairs {
		if both, _ := row.AppendItems(nil, pair); len(both) == 2 && order(both[0], args[1]) == 0 {
			return both[1], nil
		}
	}
	return row.Value{}, err
}

func slice(args []row.Value) (row.Value, error) {
	whole, from, to := args[0], args[1].Int64(), args[2].Int64()
	if whole.Kind() == row.KindString {
		return sliceOfText(whole.Bytes(), from, to), nil
	}
	items, err := fn.Items(whole)
	if err != nil {
		return row.Value{}, err
	}
	start, end := span(from, to, int64(len(items)))
	return fn.MakeList.Eval(slices.Clip(items[start:end]))
}
