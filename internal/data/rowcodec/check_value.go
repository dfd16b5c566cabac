package rowcodec

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/yt/yson"
)

// hiddenFields returns the fields of a struct that may hold data, and are left out with no tag to say so.
func hiddenFields(t reflect.Type) (hidden []reflect.StructField) {
	for _, f := range tags.Declared(t) {
		owner := t
		if depth := len(f.Index) - 1; depth > 0 {
			owner = indirect(t.FieldByIndex(f.Index[:depth]).Type)
		}
		skipped := f.Name == "_" || f.Tag.Get("yson") == "-" || f.Type.Size() == 0 || tags.Flattened(f) != nil
		if !f.IsExported() && !skipped && !isBookkeeping(owner) && indirect(f.Type).PkgPath() != "sync" {
			hidden = append(hidden, f)
		}
	}
	return hidden
}

// needsWatching reports whether only [checkValue] can tell that a value of t is stored whole.
func needsWatching(t reflect.Type, outer []reflect.Type) bool {
	if slices.Contains(outer, t) || marshalMethod(t) != "" {
		return false
	}
	outer = append(outer, t)
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return needsWatching(t.Elem(), outer)
	case reflect.Struct:
		watch := func(f tags.Field) bool { return needsWatching(f.Type, outer) }
		return len(hiddenFields(t)) > 0 || tags.Check(t) != nil || slices.ContainsFunc(storedFields(t), watch)
	}
	return false
}

// watch is what [checkValue] looks at in the values of a type.
type watch struct {
	needed bool
	err    error
	hidden []reflect.StructField
	stored []tags.Field
}

var watches sync.Map // reflect.Type to *watch

func watchOf(t reflect.Type) *watch {
	if w, ok := watches.Load(t); ok {
		return w.(*watch)
	}
	w := &watch{needed: needsWatching(t, nil)}
	if w.needed && t.Kind() == reflect.Struct {
		w.err, w.hidden, w.stored = checkStruct(t), hiddenFields(t), storedFields(t)
	}
	watches.Store(t, w)
	return w
}

// checkValue refuses a value that has something in an unexported field, at any depth.
func checkValue(v reflect.Value, depth int) error {
	const maxDepth = 8 * yson.MaxDepth // pointers and interfaces count too
	if depth > maxDepth {
		return errors.New("the value is nested too deep, or holds itself")
	}
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() < reflect.Array || v.Kind() == reflect.String {
		return nil
	}
	w := watchOf(v.Type())
	if !w.needed || w.err != nil {
		return w.err
	}
	var err error
	switch v.Kind() {
	case reflect.Pointer:
		err = checkValue(v.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && err == nil; i++ {
			err = checkValue(v.Index(i), depth+1)
		}
	case reflect.Map:
		for items := v.MapRange(); err == nil && items.Next(); {
			err = checkValue(items.Value(), depth+1)
		}
	case reflect.Struct:
		err = w.checkFields(v, depth+1)
	}
	return err
}

func (w *watch) checkFields(v reflect.Value, depth int) error {
	for _, f := range w.hidden {
		if member, err := v.FieldByIndexErr(f.Index); err == nil && !member.IsZero() {
			return fmt.Errorf("%v would lose its unexported field %s: export it, or tag it `yson:\"-\"`", v.Type(), f.Name)
		}
	}
	for i := range w.stored {
		if member, ok := w.stored[i].Get(v); ok {
			if err := checkValue(member, depth); err != nil {
				return err
			}
		}
	}
	return nil
}
