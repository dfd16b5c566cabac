package rowcodec

import (
	"reflect"
	"slices"
	"time"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// countUnits has the Go types that count time, and what each counts inside a list, a map or a struct.
// There a value is written as it is, whatever type its column declares.
var countUnits = map[reflect.Type]time.Duration{
	durationType:                        time.Nanosecond,
	reflect.TypeFor[yson.Duration]():    time.Millisecond,
	reflect.TypeFor[schema.Date]():      time.Duration(epoch.Day) * time.Microsecond,
	reflect.TypeFor[schema.Datetime]():  time.Second,
	reflect.TypeFor[schema.Timestamp](): time.Microsecond,
	reflect.TypeFor[schema.Interval]():  time.Microsecond,
}

// holdsCounts reports whether a value of t may have a count of time inside it.
func holdsCounts(t reflect.Type, within []reflect.Type) bool {
	if slices.Contains(within, t) {
		return false
	}
	within = append(within, t)
	holds := func(part reflect.Type) bool { return countUnits[part] != 0 || holdsCounts(part, within) }
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holds(t.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(tags.Of(t).Fields, func(f tags.Field) bool { return holds(f.Type) })
	}
	return false
}

// checkCounts refuses a Go type that counts some part of a declared type in another unit.
func checkCounts(t reflect.Type, declared schema.ComplexType) error {
	for depth := 0; t.Kind() == reflect.Pointer && depth < yson.MaxDepth; depth++ {
		t = t.Elem()
	}
	declared = typecheck.ValueType(declared)
	unit := time.Duration(typecheck.TimeUnit(declared)) * time.Microsecond
	if own := countUnits[t]; own != 0 && unit != 0 && own != unit {
		return violation("Inside a list or a struct, a %v and a %v count in different units: "+
			"use the type of package schema that has the unit, such as schema.Interval", t, declared)
	}
	parts, names := typecheck.Parts(declared)
	for i, part := range parts {
		if inner := partOf(t, names, i); inner != nil {
			if err := checkCounts(inner, part); err != nil {
				return err
			}
		}
	}
	return nil
}

// partOf returns the type in t that takes part i of a declared type, or nil.
func partOf(t reflect.Type, names []string, i int) reflect.Type {
	switch kind := t.Kind(); {
	case kind == reflect.Slice, kind == reflect.Array, kind == reflect.Map:
		return t.Elem()
	case kind == reflect.Struct && names != nil:
		for _, f := range tags.Of(t).Fields {
			if f.Name == names[i] {
				return f.Type
			}
		}
	}
	return nil
}
