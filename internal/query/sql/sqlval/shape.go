package sqlval

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
)

// Form is the way in which a value has parts.
type Form uint8

// The forms. A value is binary YSON: a struct is a map, and a map a list of pairs.
const (
	// Whole values have no parts that SQL knows the types of. An ANY and a variant are among them.
	Whole Form = iota
	List
	Struct
	Tuple
	Map
)

// Shape is a type made ready for work on its values. It is immutable.
type Shape struct {
	Type  expr.Type
	Form  Form
	Parts []*Shape // the item of a list, the key and value of a map, or the members
	Names []string // of the members of a struct

	// These say how the composite around it holds a value, where that is not as SQL does.
	unsigned, seconds bool
}

// The shapes that the parts of untyped values have.
var (
	anyShape  = &Shape{Type: expr.Any}
	textShape = &Shape{Type: expr.String}
	jsonShape = &Shape{Type: expr.JSON}
)

// ShapeOf returns the shape of a type.
func ShapeOf(t expr.Type) *Shape {
	if !t.IsComposite() {
		return &Shape{Type: t}
	}
	return PartShape(t.Declared())
}

// PartShape returns the shape of a part that a composite declares.
func PartShape(declared schema.ComplexType) *Shape {
	s := &Shape{Type: TypeOf(declared), seconds: InSeconds(declared)}
	s.unsigned = typecheck.Kind(declared) == row.KindUint64 && s.Type != expr.Uint64
	switch declared = typecheck.ValueType(declared); declared.(type) {
	case schema.List:
		s.Form = List
	case schema.Struct:
		s.Form = Struct
	case schema.Tuple:
		s.Form = Tuple
	case schema.Dict:
		s.Form = Map
	default:
		return s
	}
	parts, names := typecheck.Parts(declared)
	s.Names = names
	for _, part := range parts {
		s.Parts = append(s.Parts, PartShape(part))
	}
	return s
}

// Part returns the shape of item i of those that [Shape.Items] gives.
func (s *Shape) Part(i int) *Shape { return s.Parts[i%len(s.Parts)] }

// PartTypes returns the types of the parts.
func (s *Shape) PartTypes() []expr.Type {
	types := make([]expr.Type, len(s.Parts))
	for i, part := range s.Parts {
		types[i] = part.Type
	}
	return types
}

// IsRecord reports whether the shape is that of a struct or a tuple.
func (s *Shape) IsRecord() bool { return s.Form == Struct || s.Form == Tuple }

// Find returns the position of a member, or -1. An exact match beats one in another case.
func (s *Shape) Find(name string) int {
	if i := slices.Index(s.Names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.Names, func(other string) bool { return strings.EqualFold(name, other) })
}

// Depth returns how many levels of parts there are.
func (s *Shape) Depth() (depth int) {
	for _, part := range s.Parts {
		depth = max(depth, 1+part.Depth())
	}
	return depth
}

// Size counts the type and its parts at all levels.
func (s *Shape) Size() int {
	size := 1
	for _, part := range s.Parts {
		size += part.Size()
	}
	return size
}

// Load returns the value of a part, given the form in which its composite holds it.
func (s *Shape) Load(held row.Value) (row.Value, error) {
	switch {
	case held.IsNull():
	case s.seconds:
		return row.Int64(held.Int64() * epoch.Second), nil
	case s.unsigned:
		return row.Int64(held.Int64()), nil
	case SpeltAsText(s.Type):
		v, ok := convert(held, expr.String, s.Type)
		if !ok {
			return v, errs.Generic("Cannot cast %.100q to %s", held.Bytes(), s.Type)
		}
		return v, nil
	}
	return held, nil
}

// Hold undoes [Shape.Load].
func (s *Shape) Hold(v row.Value) row.Value {
	switch {
	case v.IsNull():
		return v
	case SpeltAsText(s.Type):
		return row.String(scalarText(v, s.Type))
	case s.seconds:
		v = row.Int64(epoch.FloorDiv(v.Int64(), epoch.Second))
	}
	if s.unsigned && v.Int64() >= 0 { // a negative one is left for the table to refuse
		return row.Uint64(v.Uint64())
	}
	return v
}
