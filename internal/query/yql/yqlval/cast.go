package yqlval

import (
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// cast converts between two types. The zero value says that nothing does.
type cast struct {
	// convert takes a value that is not null. If it is lenient, a part that fails becomes null or is dropped.
	convert func(v row.Value, lenient bool) (_ row.Value, ok bool)
	total   bool // it never fails
	same    bool // it changes nothing
}

var unchanged = cast{total: true, same: true, convert: func(v row.Value, _ bool) (row.Value, bool) { return v, true }}

func partial(convert func(row.Value) (row.Value, bool)) cast {
	return cast{convert: func(v row.Value, _ bool) (row.Value, bool) { return convert(v) }}
}

func total(convert func(row.Value) row.Value) cast {
	return cast{total: true, convert: func(v row.Value, _ bool) (row.Value, bool) { return convert(v), true }}
}

func (c cast) strictly(v row.Value) (row.Value, bool) { return c.convert(v, false) }

// Cast converts v as CAST does: the result is null where that fails.
func (s Site) Cast(v Value, to Type) Value {
	if v.Type == Null {
		return Const(OrNull(to), row.Value{})
	}
	c := castOf(v.Type, to)
	if c.convert == nil && Bare(v.Type) == YSON {
		s.Unsupported("CAST of Yson, for which there is Yson::ConvertTo,")
	}
	if c.convert == nil {
		s.Failf("Cannot cast type %.200s into %.200s", NameOf(v.Type), NameOf(to))
	}
	result := OrNullIf(to, v)
	if _, isList := Bare(to).(schema.List); !c.total && !isList {
		result = OrNull(to)
	}
	if c.same {
		return v.As(result)
	}
	return Apply("Cast", result, func(args []row.Value) (row.Value, error) {
		if converted, ok := c.convert(args[0], true); ok {
			return converted, nil
		}
		return row.Value{}, nil
	}, v)
}

// castOf returns the cast of the values that are not null.
func castOf(from, to Type) cast {
	if Same(Bare(from), Bare(to)) {
		return unchanged
	}
	from, to = Bare(from), Bare(to)
	switch {
	case from == Null || from == Void:
		return total(func(row.Value) row.Value { return row.Value{} })
	case MayBeNull(from):
		return cast{}
	case MayBeNull(to):
		return wrapping(castOf(from, to))
	case reflect.TypeOf(from) != reflect.TypeOf(to):
		return scalarCast(from, to)
	}
	switch to := to.(type) {
	case schema.List:
		return listCast(from.(schema.List).Item, to.Item)
	case schema.Dict:
		pair, _ := PartsOf(from)
		return listCast(TupleOf(pair...), TupleOf(to.Key, to.Value))
	case schema.Struct, schema.Tuple:
		return recordCast(from, to)
	}
	return scalarCast(from, to)
}

// wrapping returns c with its result inside one more optional.
func wrapping(c cast) cast {
	if c.convert == nil {
		return c
	}
	return cast{total: c.total, convert: func(v row.Value, lenient bool) (row.Value, bool) {
		inner, ok := c.convert(v, lenient)
		wrapped, err := Pack([]row.Value{inner})
		return wrapped, ok && err == nil
	}}
}

// partCast is castOf for a part of a container, which may be null.
func partCast(from, to Type) cast {
	c := castOf(from, to)
	if c.convert == nil {
		return c
	}
	takesNull := schema.Nullable(to)
	keepsNull := takesNull || !MayBeNull(from)
	part := cast{total: c.total && keepsNull, same: c.same && keepsNull}
	part.convert = func(v row.Value, lenient bool) (row.Value, bool) {
		if v.IsNull() {
			return v, takesNull || to == YSON
		}
		if converted, ok := c.convert(v, lenient); ok {
			return converted, true
		}
		return row.Value{}, lenient && takesNull
	}
	return part
}

func listCast(from, to Type) cast {
	item := partCast(from, to)
	if item.convert == nil || item.same {
		return item
	}
	return cast{total: item.total, convert: func(v row.Value, lenient bool) (row.Value, bool) {
		var kept []row.Value
		for _, given := range Items(v) {
			converted, ok := item.convert(given, lenient)
			if ok {
				kept = append(kept, converted)
			} else if !lenient {
				return v, false
			}
		}
		list, err := Pack(kept)
		return list, err == nil
	}}
}

func recordCast(from, to Type) cast {
	given, givenNames := PartsOf(from)
	wanted, wantedNames := PartsOf(to)
	given = append(slices.Clone(given), Null) // for what it lacks
	c := cast{total: true}
	casts, sources := make([]cast, len(wanted)), make([]int, len(wanted))
	for i := range wanted {
		sources[i] = i
		if wantedNames != nil {
			sources[i] = slices.Index(givenNames, wantedNames[i])
		}
		if sources[i] < 0 || sources[i] >= len(given) {
			sources[i] = len(given) - 1
		}
		casts[i] = partCast(given[sources[i]], wanted[i])
		if casts[i].convert == nil {
			return cast{}
		}
		c.total = c.total && casts[i].total
	}
	c.convert = func(v row.Value, lenient bool) (_ row.Value, ok bool) {
		items := append(Items(v), make([]row.Value, len(given))...)
		parts := make([]row.Value, len(casts))
		for i, part := range casts {
			if parts[i], ok = part.convert(items[sources[i]], lenient); !ok {
				return v, false
			}
		}
		record, err := Pack(parts)
		return record, err == nil
	}
	return c
}
