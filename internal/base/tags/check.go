package tags

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

var options = []string{"", "omitempty", "omitzero", "key", "attr", "attrs", "value"}

// Check refuses the tags of a struct that [Of] would pass over in silence: a misspelt one, one on an
// unexported field, and two of one name.
func Check(t reflect.Type) error {
	for _, f := range Declared(t) {
		if err := checkTag(f); err != nil {
			return fmt.Errorf("field %s of %v %w", f.Name, t, err)
		}
	}
	all := collect(t, nil, nil)
	for i, f := range all {
		for j, rival := range all {
			if i == j || !hides(&rival, &f) {
				continue
			}
			name, rivalName := t.FieldByIndex(f.Index).Name, t.FieldByIndex(rival.Index).Name
			// Go itself hides a deeper field of the same name, so that one is hidden on purpose.
			if name != rivalName || len(f.Index) == len(rival.Index) && !hiddenByShallower(all, i) {
				return fmt.Errorf("fields %s and %s of %v are both named %q", name, rivalName, t, f.Name)
			}
		}
	}
	return nil
}

func hiddenByShallower(all []Field, i int) bool {
	return slices.ContainsFunc(all, func(g Field) bool { return hides(&g, &all[i]) && len(g.Index) < len(all[i].Index) })
}

func checkTag(f reflect.StructField) error {
	for _, key := range []string{"yson", "miniyt"} {
		value, found := f.Tag.Lookup(key)
		if !found && strings.Contains(string(f.Tag), key+":") {
			return fmt.Errorf("has a malformed tag: spell it as in `%s:\"...\"`", key)
		}
		if value != "" && value != "-" && !f.IsExported() {
			return fmt.Errorf("has a %s tag, so it must be exported", key)
		}
	}
	for _, option := range strings.Split(f.Tag.Get("yson"), ",")[1:] {
		if !slices.Contains(options, option) {
			return fmt.Errorf("has the unknown tag option %q: a key column is tagged as in `yson:\"id,key\"`", option)
		}
	}
	return nil
}

// Declared lists every field of a struct, exported or not. An embedded struct that is flattened is
// followed by its own fields, whose Index starts from t.
func Declared(t reflect.Type) []reflect.StructField { return declared(t, nil, nil) }

func declared(t reflect.Type, index []int, outer []reflect.Type) (fields []reflect.StructField) {
	if slices.Contains(outer, t) {
		return nil
	}
	for i := range t.NumField() {
		f := t.Field(i)
		f.Index = append(slices.Clip(index), i)
		fields = append(fields, f)
		if inner := Flattened(f); inner != nil {
			fields = append(fields, declared(inner, f.Index, append(outer, t))...)
		}
	}
	return fields
}
