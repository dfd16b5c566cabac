package sqlval

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqljson"
)

// castableParts is [Castable] where the target is composite. Structs go by the names of their members,
// of which they must share one.
func castableParts(from, to *Shape) bool {
	castable := func(a, b *Shape) bool { return Castable(a.Type, b.Type) }
	switch {
	case to.Form == Whole:
		return false
	case isOpen(from.Type):
		return true
	case from.Form == Struct && to.Form == Map:
		return !slices.ContainsFunc(from.Parts, func(part *Shape) bool { return !castable(part, to.Parts[1]) })
	case from.Form != Struct || to.Form != Struct:
		return (from.Form == to.Form || from.IsRecord() && to.IsRecord()) && slices.EqualFunc(from.Parts, to.Parts, castable)
	}
	shared := false
	for i, name := range to.Names {
		if j := from.Find(name); j >= 0 {
			if !castable(from.Parts[j], to.Parts[i]) {
				return false
			}
			shared = true
		}
	}
	return shared
}

// SameBytes reports whether a cast between two types that are YSON leaves every value as it is.
func SameBytes(from, to expr.Type) bool { return ShapeOf(from).sameBytes(ShapeOf(to)) }

func (s *Shape) sameBytes(to *Shape) bool {
	switch {
	case s.Type == expr.Null:
		return true
	case to.Type == expr.Any && s.Form == Whole:
		return s.Type.IsPlain() || s.Type.IsComposite() && !typecheck.NeedsType(s.Type.Declared())
	case to.Type == expr.Any:
		return !slices.ContainsFunc(s.Parts, func(part *Shape) bool { return !part.sameBytes(to) })
	case s.Form == Whole:
		return s.Type == to.Type && s.unsigned == to.unsigned && s.seconds == to.seconds
	}
	return s.Form == to.Form && slices.Equal(s.Names, to.Names) && slices.EqualFunc(s.Parts, to.Parts, (*Shape).sameBytes)
}

// convert converts a value of any type. With try, a part that cannot be converted becomes null.
func (s *Shape) convert(v row.Value, to *Shape, try bool) (_ row.Value, ok bool) {
	switch {
	case v.IsNull(), s.Type == to.Type:
		return v, true
	case s.Form == Whole && s.Type.IsComposite():
		return anyShape.convert(s.untypedWhole(v), to, try)
	case s.Form == Whole && to.Form == Whole:
		return convert(v, s.Type, to.Type)
	case to.Type == expr.String:
		return row.String(s.Text(v)), true
	case to.Type == expr.JSON:
		text, err := s.AppendJSON(nil, v)
		return row.String(string(text)), err == nil
	case to.Type == expr.Any:
		to = s.untyped()
	case s.Type == expr.JSON && sqljson.Trim(v.Bytes()) == "null", v == row.Any("#"):
		return row.Value{}, true
	}
	parts, ok := s.split(v, to)
	b := to.Builder()
	for i := 0; ok && i < len(parts); i++ {
		item, converted := parts[i].convert(to.Part(i), try)
		if !converted {
			item = row.Value{}
		}
		ok = (converted || try) && b.Add(item)
	}
	if !ok {
		return row.Value{}, false
	}
	v, err := b.Finish()
	return v, err == nil
}

// untypedWhole returns a variant or a nested optional as an ANY. Either is a list that ends with its value.
func (s *Shape) untypedWhole(v row.Value) row.Value {
	items, _ := row.AppendItems(nil, v)
	types, names := typecheck.Parts(s.Type.Declared())
	for i, declared := range types {
		if len(items) == 1 || len(items) == 2 && (items[0] == row.Int64(int64(i)) || names != nil && items[0] == row.String(names[i])) {
			held, shape := &items[len(items)-1], PartShape(declared)
			if value, err := shape.Load(*held); err == nil {
				*held, _ = shape.convert(value, anyShape, true)
			}
			v, _ = fn.MakeList.Eval(items) // it is about as long as it was
			break
		}
	}
	return v
}

// untyped returns the shape of the same form whose parts are of type ANY.
func (s *Shape) untyped() *Shape {
	return &Shape{Type: expr.Any, Form: s.Form, Names: s.Names, Parts: slices.Repeat([]*Shape{anyShape}, len(s.Parts))}
}

// part is a piece of a value that is being converted.
type part struct {
	value row.Value
	shape *Shape
}

func (p part) convert(to *Shape, try bool) (_ row.Value, ok bool) {
	if p.shape == jsonShape && to.Type == expr.String {
		return JSONText(p.value.Bytes()), true
	}
	switch isCount := expr.Plain(p.value.Kind()).IsInteger() && to.Type.IsTemporal() && to.Type != expr.Time; {
	case p.shape != anyShape:
	case isCount: // as a table holds it
		v, err := to.Load(row.Int64(p.value.Int64()))
		return v, err == nil
	case to.Form == Whole && to.Type.IsComposite(): // the table's writer checks it
		return p.value, true
	}
	return p.shape.convert(p.value, to, try)
}

// split returns the pieces of v that make the items of a value of another shape.
func (s *Shape) split(v row.Value, to *Shape) (parts []part, ok bool) {
	parts, keyed, ok := s.pieces(v, to.Form)
	switch {
	case !ok:
		return nil, false
	case to.Form == Map && !keyed && s.Type == expr.Any:
		return pairs(parts)
	case to.Form == Struct && keyed:
		return to.byName(parts), true
	case to.IsRecord():
		return parts, !keyed && len(parts) == len(to.Parts)
	}
	return parts, keyed == (to.Form == Map)
}

// pieces takes v apart. If it is keyed, they are names and values in turn.
func (s *Shape) pieces(v row.Value, wanted Form) (parts []part, keyed, ok bool) {
	add := func(name string, p part) { parts = append(parts, part{row.String(name), textShape}, p) }
	switch {
	case s.Type == expr.JSON:
		text := sqljson.Trim(v.Bytes())
		for item := range sqljson.Items(text) {
			parts = append(parts, part{row.String(sqljson.Compact(item)), jsonShape})
		}
		for name, member := range sqljson.Members(text) {
			add(name, part{row.String(sqljson.Compact(member)), jsonShape})
		}
		return parts, sqljson.IsObject(text), sqljson.IsObject(text) || sqljson.IsArray(text)
	case v.Kind() == row.KindString:
		if wanted == Struct && strings.HasPrefix(strings.TrimSpace(v.Bytes()), "(") {
			wanted = Tuple
		}
		texts, ok := splitText(v.Bytes(), wanted)
		return partsOf(texts, textShape), wanted == Struct || wanted == Map, ok
	case s.Form == Whole:
		cells, isMap := Members(v)
		for _, cell := range cells {
			add(cell.Name, part{cell.Value, anyShape})
		}
		items, isList := row.AppendItems(nil, v)
		return append(parts, partsOf(items, anyShape)...), isMap, isMap || isList
	}
	items, err := s.Items(v)
	named := s.Form == Struct && wanted != Tuple
	for i, item := range items {
		if named {
			add(s.Names[i], part{item, s.Parts[i]})
		} else {
			parts = append(parts, part{item, s.Part(i)})
		}
	}
	return parts, named || s.Form == Map, err == nil
}

func partsOf(values []row.Value, shape *Shape) []part {
	parts := make([]part, len(values))
	for i, v := range values {
		parts[i] = part{v, shape}
	}
	return parts
}

// pairs turns untyped pairs into keys and values in turn.
func pairs(list []part) (parts []part, ok bool) {
	for _, pair := range list {
		both, err := fn.Items(pair.value)
		if err != nil || len(both) != 2 {
			return nil, false
		}
		parts = append(parts, partsOf(both, anyShape)...)
	}
	return parts, true
}

// byName puts named pieces in the order of a struct. A member that has none is null.
func (s *Shape) byName(named []part) []part {
	members := partsOf(make([]row.Value, len(s.Parts)), anyShape)
	for pair := range slices.Chunk(named, 2) {
		if i := s.Find(pair[0].value.Bytes()); i >= 0 {
			members[i] = pair[1]
		}
	}
	return members
}
