package sqlfn

import (
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/yt/schema"
)

// A composite value holds a time as a count, and a decimal as text. Only its type tells them from
// integers and strings, so a value that loses its type has them converted as they would be on their own.

// untyped returns a value of a declared type, which may be nil, in the form that needs none.
func untyped(v row.Value, declared schema.ComplexType) (row.Value, error) {
	if declared == nil || v.IsNull() || !typecheck.NeedsType(declared) {
		return v, nil
	}
	parts, names := typecheck.Parts(declared)
	switch t := declared.(type) {
	case schema.Type:
		return untypedTime(v, t), nil
	case schema.Decimal:
		return untypedDecimal(v.Bytes()), nil
	case schema.Optional:
		if !schema.Nullable(t.Item) {
			return untyped(v, t.Item)
		}
	case schema.Tagged:
		return untyped(v, t.Item)
	case schema.Dict:
		parts = []schema.ComplexType{schema.Tuple{Elements: []schema.TupleElement{{Type: t.Key}, {Type: t.Value}}}}
	case schema.Struct:
		return untypedStruct(v, parts, names)
	case schema.Variant:
		parts = []schema.ComplexType{schema.TypeAny, alternative(v, parts, names)}
	}
	return untypedList(v, parts)
}

func untypedTime(v row.Value, t schema.Type) row.Value {
	if unit := epoch.Unit(t); unit != 0 {
		return row.String(epoch.Text(v.Int64(), unit))
	}
	return row.String(epoch.IntervalText(v.Int64()))
}

// untypedList converts items of these types. The last type holds for all further items.
func untypedList(v row.Value, types []schema.ComplexType) (row.Value, error) {
	items, err := fn.Items(v)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = untyped(items[i], types[min(i, len(types)-1)])
	}
	if err != nil {
		return v, err
	}
	return fn.MakeList.Eval(items)
}

func untypedStruct(v row.Value, types []schema.ComplexType, names []string) (row.Value, error) {
	cells, _ := members(v)
	var pairs []row.Value
	for i, name := range names {
		member, _ := cells.Get(name)
		member, err := untyped(member, types[i])
		if err != nil {
			return v, err
		}
		pairs = append(pairs, row.String(name), member)
	}
	return fn.MakeMap.Eval(pairs)
}

// alternative returns the type of what a variant holds, which its first item names or numbers.
func alternative(v row.Value, types []schema.ComplexType, names []string) schema.ComplexType {
	pair, _ := row.AppendItems(nil, v)
	for i, t := range types {
		if len(pair) == 2 && (pair[0] == row.Int64(int64(i)) || names != nil && pair[0] == row.String(names[i])) {
			return t
		}
	}
	return schema.TypeAny
}
