package field

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/yt/schema"
)

// Merge returns a field that takes the values of both a and b through [Convert], if there is one.
// It has the name of a.
func Merge(a, b Field) (merged Field, ok bool) {
	merged, ok = widen(a, b)
	if !ok && !a.Composite() {
		merged, ok = widen(b, a)
	}
	merged.Name = a.Name
	merged.Nullable = a.Nullable || b.Nullable || a.Type == schema.TypeNull || b.Type == schema.TypeNull
	return merged, ok
}

// integerDigits is how many digits a 64-bit integer can have.
const integerDigits = 20

// widen knows each pair of types in one order only.
func widen(a, b Field) (Field, bool) {
	plainInteger := func(f Field) bool {
		return f.integer() && f.Type != schema.TypeInterval64 && f.Type != schema.TypeInterval
	}
	float := func(f Field) bool { return f.Type == schema.TypeFloat32 || f.Type == schema.TypeFloat64 }
	switch {
	case b.Type == schema.TypeNull:
		return a, true
	case a.Composite():
		return mergeParts(a, b)
	case a.Type == schema.TypeNull:
		return b, true
	case a.Type == Decimal && plainInteger(b):
		return widen(a, Field{Type: Decimal, Precision: integerDigits})
	case a.Type == Decimal && b.Type == Decimal:
		whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
		a.Scale = max(a.Scale, b.Scale)
		a.Precision = whole + a.Scale
		return a, a.Precision <= MaxPrecision
	case a.Type == b.Type,
		a.Type == schema.TypeBytes && b.Type == schema.TypeString,
		a.Type == schema.TypeString && b.Type == schema.TypeJSON,
		a.Type == FineTimestamp && b.Unit() != 0,
		a.Unit() == epoch.Microsecond && b.Unit() != 0:
		return a, true
	case float(a) && (float(b) || plainInteger(b)):
		return Field{Type: schema.TypeFloat64}, true
	case !plainInteger(a) || !plainInteger(b):
		return a, false
	case a.Type != schema.TypeUint64 && b.Type != schema.TypeUint64:
		return Field{Type: schema.TypeInt64}, true
	case a.Kind() == b.Kind():
		return Field{Type: schema.TypeUint64}, true
	}
	return Field{Type: Decimal, Precision: integerDigits}, true
}

// mergeParts merges two lists, maps or structs. A member that only one of the structs has becomes nullable.
func mergeParts(a, b Field) (_ Field, ok bool) {
	if a.Type != b.Type {
		return a, false
	}
	parts := Optional(a.Parts)
	for i, part := range b.Parts {
		at := i
		if a.Type == Struct {
			at = Find(a.Parts, &part)
		}
		if at < 0 {
			part.Nullable = true
			parts = append(parts, part)
		} else if parts[at], ok = Merge(a.Parts[at], part); !ok {
			return a, false
		}
	}
	a.Parts = slices.Clip(parts)
	return a, true
}
