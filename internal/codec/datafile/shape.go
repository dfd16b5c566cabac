package datafile

import (
	"strconv"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// shape follows a type through the JSON of its values, so that a date or a decimal is spelled alike
// at any depth. Nil is the shape of a value that has no type.
type shape struct {
	kind    row.Kind
	unit    int64 // of a date or a time, in microseconds
	decimal bool

	each         *shape            // the items of a list, or the pairs of a dict
	elements     []*shape          // of a tuple or a pair
	value        *shape            // of a dict that is spelled as an object
	members      map[string]*shape // of a struct
	alternatives map[string]*shape // of a variant, by name or number
}

func shapeOf(t schema.ComplexType) *shape {
	s := &shape{kind: typecheck.Kind(t)}
	switch t := typecheck.ValueType(t).(type) {
	case schema.Type:
		s.unit = epoch.Unit(t)
	case schema.Decimal:
		s.decimal = true
	case schema.Optional: // of something optional, which is a list of one
		s.each = shapeOf(t.Item)
	case schema.List:
		s.each = shapeOf(t.Item)
	case schema.Dict:
		s.value = shapeOf(t.Value)
		s.each = &shape{elements: []*shape{shapeOf(t.Key), s.value}}
	case schema.Struct:
		s.members = shapesByName(t.Members)
	case schema.Tuple:
		for _, e := range t.Elements {
			s.elements = append(s.elements, shapeOf(e.Type))
		}
	case schema.Variant:
		s.alternatives = shapesByName(t.Members)
		for i, e := range t.Elements {
			s.alternatives[strconv.Itoa(i)] = shapeOf(e.Type)
		}
	}
	return s
}

func shapesByName(members []schema.StructMember) map[string]*shape {
	shapes := make(map[string]*shape, len(members))
	for _, m := range members {
		shapes[m.Name] = shapeOf(m.Type)
	}
	return shapes
}

// member returns the shape of a value in an object.
func (s *shape) member(key string) *shape {
	switch {
	case s == nil:
		return nil
	case s.members != nil:
		return s.members[key]
	}
	return s.value
}

// item returns the shape of item i of an array. previous is the item before it, which in a variant is the tag.
func (s *shape) item(i int, previous row.Value) *shape {
	switch {
	case s == nil:
		return nil
	case s.alternatives != nil && i == 1:
		return s.alternatives[row.Text(previous)]
	case i < len(s.elements):
		return s.elements[i]
	}
	return s.each
}

// read gives a scalar of JSON the form that the checker of its column takes. word is the text of a
// number. What does not suit the shape stays as it is, for the checker to refuse.
func (s *shape) read(v row.Value, word string) row.Value {
	if s.unit != 0 && v.Kind() == row.KindString {
		moment, ok := epoch.Parse(v.Bytes())
		if ok && moment.Nanosecond()%1000 == 0 && moment.UnixMicro()%s.unit == 0 {
			v = row.Int64(moment.UnixMicro() / s.unit)
		}
	}
	switch kind := v.Kind(); {
	case s.decimal && word != "":
		return row.String(decimal.Plain(word))
	case s.kind == row.KindUint64 && kind == row.KindInt64 && v.Int64() >= 0:
		return row.Uint64(v.Uint64())
	case s.kind == row.KindDouble && (word != "" || kind == row.KindString):
		if f, err := strconv.ParseFloat(row.Text(v), 64); err == nil {
			return row.Double(f)
		}
	}
	return v
}

func shapesOf(s *schema.Schema) []*shape {
	shapes := make([]*shape, len(s.Columns))
	for i, c := range s.Columns {
		shapes[i] = shapeOf(c.LogicalType())
	}
	return shapes
}
