package yqlval

import (
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/yt/schema"
)

// common returns the type that values of two types are converted to where they meet, or nil.
func common(a, b Type) Type {
	switch {
	case Same(a, b), b == Void:
		return a
	case a == Void:
		return b
	case a == Null:
		return OrNull(b)
	case b == Null:
		return OrNull(a)
	case MayBeNull(a) || MayBeNull(b):
		if item := common(Bare(a), Bare(b)); item != nil {
			return schema.Optional{Item: item}
		}
		return nil
	case IsNumber(a) && IsNumber(b):
		return ranked[max(rank(a), rank(b))]
	case IsText(a) && IsText(b):
		return String
	case IsTime(a) && IsTime(b), IsDecimal(a) && IsDecimal(b):
		return holderOf(a, b)
	}
	return commonParts(a, b)
}

// holderOf returns the one of two types that holds every value of the other, or nil.
func holderOf(a, b Type) Type {
	switch {
	case widens(a, b):
		return b
	case widens(b, a):
		return a
	}
	return nil
}

func commonParts(a, b Type) Type {
	left, leftNames := PartsOf(a)
	right, rightNames := PartsOf(b)
	if left == nil || reflect.TypeOf(a) != reflect.TypeOf(b) || len(left) != len(right) {
		return nil
	}
	parts := make([]Type, len(left))
	for i := range left {
		at := i
		if leftNames != nil {
			at = slices.Index(rightNames, leftNames[i])
		}
		if at < 0 {
			return nil
		}
		if parts[i] = common(left[i], right[at]); parts[i] == nil {
			return nil
		}
	}
	return WithParts(a, parts)
}

// Common returns the type that values which meet are converted to.
func (s Site) Common(values ...Value) Type {
	var t Type = Void
	for _, v := range values {
		wider := common(t, v.Type)
		if wider == nil {
			s.Failf("There is no common type for %.200s and %.200s: use CAST", NameOf(t), NameOf(v.Type))
		}
		t = wider
	}
	return t
}

// Unify returns values in their common type, and that.
func (s Site) Unify(values ...Value) ([]Value, Type) {
	t := s.Common(values...)
	unified := make([]Value, len(values))
	for i, v := range values {
		unified[i] = s.Convert(v, t, "This value")
	}
	return unified, t
}

// widens reports whether values of one type become those of another with no CAST.
func widens(from, to Type) bool {
	switch {
	case Same(from, to), from == Void:
		return true
	case from == Null:
		return MayBeNull(to)
	case MayBeNull(to):
		return widens(Bare(from), Bare(to))
	case IsInteger(from) && IsInteger(to):
		return bitsOf(from) <= bitsOf(to)
	case IsNumber(from) && IsNumber(to):
		return rank(from) < rank(to)
	case from == Utf8:
		return to == String
	case to == Moment:
		return IsMoment(from)
	case IsTime(from) && IsTime(to):
		return IsMoment(from) == IsMoment(to) && times[to].holds(times[from])
	case IsDecimal(from) && IsDecimal(to):
		return castOf(from, to).total
	}
	return widensParts(from, to)
}

func widensParts(from, to Type) bool {
	given, givenNames := PartsOf(from)
	wanted, wantedNames := PartsOf(to)
	if wanted == nil || reflect.TypeOf(from) != reflect.TypeOf(to) {
		return false
	}
	if wantedNames == nil {
		return slices.EqualFunc(given, wanted, widens)
	}
	found := 0
	for i, name := range wantedNames {
		var part Type = Null
		if at := slices.Index(givenNames, name); at >= 0 {
			part = given[at]
			found++
		}
		if !widens(part, wanted[i]) {
			return false
		}
	}
	return found == len(given)
}

// Convertible reports whether v becomes a t with no CAST. A constant also does if it fits.
func Convertible(v Value, to Type) bool {
	if widens(v.Type, to) {
		return true
	}
	if !v.IsConst() || !constantMayFit(v.Type, Bare(to)) {
		return false
	}
	_, fits := castOf(v.Type, to).strictly(v.Expr.Value)
	return fits
}

func constantMayFit(from, to Type) bool {
	return IsInteger(from) && IsInteger(to) || from == Double && to == Float || from == String && (to == Utf8 || to == JSON)
}

// Convert returns v in the type that a place needs.
func (s Site) Convert(v Value, to Type, place string) Value {
	if !Convertible(v, to) {
		s.Failf("%s must be %.200s, not %.200s", place, NameOf(to), NameOf(v.Type))
	}
	c := castOf(v.Type, to)
	switch {
	case c.same:
		return v.As(to)
	case v.Type == Null:
		return Const(to, row.Value{})
	case c.convert == nil:
		s.Unsupported("A conversion of " + NameOf(v.Type) + " to " + NameOf(to))
	}
	return Apply("Convert", to, func(args []row.Value) (row.Value, error) {
		converted, ok := c.strictly(args[0])
		if !ok {
			return converted, errs.Generic("The value %.100s does not fit %.200s: use CAST", row.Text(args[0]), NameOf(to))
		}
		return converted, nil
	}, v)
}

// Condition returns v, which must be a Bool that may be null.
func (s Site) Condition(v Value, place string) Value {
	return s.Convert(v, OrNullIf(Bool, v), place)
}

// Coalesce returns what left holds, or else right.
func (s Site) Coalesce(left, right Value) Value {
	switch {
	case left.Type == Null:
		return right
	case !MayBeNull(left.Type):
		s.Common(left, right)
		return left
	}
	inside := Inside(left)
	if t := OrNullIf(inside.Type, right); right.IsConst() && right.Type != Double && Convertible(right, t) {
		right = s.Convert(right, t, "This value") // a constant gives way
	}
	both, t := s.Unify(inside, right)
	if MayBeNull(inside.Type) {
		return Operate(expr.OpCase, t, IsNull(left), both[1], both[0])
	}
	return Operate(expr.OpCoalesce, t, both...)
}
