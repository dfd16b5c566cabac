package rowcodec

import (
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// In a SQL result, a part of a list, a struct or a map is scanned as a column of its type is.

// sqlColumn returns a column of a SQL result, or a part of one.
func sqlColumn(t schema.ComplexType) *column {
	c := *readColumn(t)
	c.sql = true
	types, names := typecheck.Parts(c.typ)
	_, isDict := c.typ.(schema.Dict)
	_, isVariant := c.typ.(schema.Variant)
	switch {
	case isDict:
		types = []schema.ComplexType{schema.Tuple{Elements: []schema.TupleElement{{Type: types[0]}, {Type: types[1]}}}}
	case isVariant, len(types) == 0:
		return &c
	}
	for _, part := range types {
		c.parts = append(c.parts, sqlColumn(part))
	}
	c.members = names
	return &c
}

// part returns the column of item i of a list, a tuple or a dict.
func (c *column) part(i int) *column { return c.parts[min(i, len(c.parts)-1)] }

// takesParts reports whether the type is made of parts that those of a column can go into, one by one.
func (c *cell) takesParts(from *column) bool {
	_, isDict := from.typ.(schema.Dict)
	switch kind := c.typ.Kind(); {
	case from.parts == nil, isCustom(c.typ):
		return false
	case from.members != nil:
		return kind == reflect.Struct || kind == reflect.Map && c.typ.Key().Kind() == reflect.String || c.form == formAny
	default:
		return kind == reflect.Slice || kind == reflect.Array || c.form == formAny || isDict && kind == reflect.Map
	}
}

func (c *cell) decodeParts(dst reflect.Value, v row.Value, from *column) error {
	if c.form == formAny {
		whole := reflect.New(reflect.TypeFor[[]any]()).Elem()
		if from.members != nil {
			whole = reflect.New(reflect.TypeFor[map[string]any]()).Elem()
		}
		err := cellOf(whole.Type()).decodeParts(whole, v, from)
		dst.Set(whole)
		return err
	}
	if from.members != nil {
		return c.decodeMembers(dst, v, from)
	}
	items, _ := row.AppendItems(nil, v)
	switch c.typ.Kind() {
	case reflect.Map:
		return c.decodePairs(dst, items, from.parts[0])
	case reflect.Slice:
		dst.Set(reflect.MakeSlice(c.typ, len(items), len(items)))
	}
	if len(items) != dst.Len() {
		return violation("A list of %d items does not fit a %v", len(items), c.typ)
	}
	for i, item := range items {
		if err := decodePart(dst.Index(i), item, from.part(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodePart(dst reflect.Value, v row.Value, from *column) error {
	c := cellOf(dst.Type())
	if c.form == formAny && from.unit() != 0 && isInteger(v) {
		dst.Set(reflect.ValueOf(temporalValue(v.Int64(), from)))
		return nil
	}
	return c.decode(dst, v, from)
}

func (c *cell) decodePairs(dst reflect.Value, pairs []row.Value, from *column) error {
	dst.Set(reflect.MakeMapWithSize(c.typ, len(pairs)))
	types, _ := typecheck.Parts(from.typ)
	keys, values := sqlColumn(types[0]), sqlColumn(types[1])
	for _, pair := range pairs {
		both, _ := row.AppendItems(nil, pair)
		if len(both) != 2 {
			return violation("An entry of a map is no pair")
		}
		if err := c.setEntry(dst, both[0], keys, both[1], values); err != nil {
			return err
		}
	}
	return nil
}

func (c *cell) setEntry(dst reflect.Value, key row.Value, keys *column, value row.Value, values *column) error {
	k, v := reflect.New(c.typ.Key()).Elem(), reflect.New(c.typ.Elem()).Elem()
	if err := decodePart(k, key, keys); err != nil {
		return err
	}
	if !k.Comparable() {
		return violation("A list or a struct cannot be the key of a %v", c.typ)
	}
	if err := decodePart(v, value, values); err != nil {
		return err
	}
	dst.SetMapIndex(k, v)
	return nil
}

func (c *cell) decodeMembers(dst reflect.Value, v row.Value, from *column) error {
	var cells row.Row
	if err := yson.Unmarshal(v.YSON(), &cells); err != nil {
		return err
	}
	if c.typ.Kind() == reflect.Struct {
		return c.decodeFields(dst, cells, from)
	}
	dst.Set(reflect.MakeMapWithSize(c.typ, len(cells)))
	for i, name := range from.members {
		value, _ := cells.Get(name)
		if err := c.setEntry(dst, row.String(name), untyped, value, from.parts[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *cell) decodeFields(dst reflect.Value, cells row.Row, from *column) error {
	fields := tags.Of(c.typ).Fields
	members, err := matchMembers(c.typ, fields, from.members)
	if err != nil {
		return err
	}
	for i, at := range members {
		if at < 0 {
			continue
		}
		field, err := fields[i].Alloc(dst)
		if err != nil {
			return err
		}
		value, _ := cells.Get(from.members[at])
		if err := decodePart(field, value, from.parts[at]); err != nil {
			return err
		}
	}
	return nil
}

// matchMembers returns the position of the member that fills each field, or -1. The rules are those for columns.
func matchMembers(t reflect.Type, fields []tags.Field, names []string) ([]int, error) {
	members := make([]int, len(fields))
	for i, f := range fields {
		members[i] = slices.Index(names, f.Name)
	}
	unread := ""
	for at, name := range names {
		if slices.Contains(members, at) {
			continue
		}
		i, loose := 0, loosen(name)
		for i < len(fields) && (members[i] >= 0 || loosen(fields[i].Name) != loose) {
			i++
		}
		if i < len(fields) {
			members[i] = at
		} else {
			unread = name
		}
	}
	if i := slices.Index(members, -1); i >= 0 && unread != "" {
		return nil, violation("No member fills the field %q of %v, and no field takes the member %.100q",
			fields[i].Name, t, unread)
	}
	return members, nil
}
