package command

import (
	"reflect"
	"slices"
)

// findGroups records the embedded pointers of t, which is how options hold their shared groups.
func findGroups(t reflect.Type, at []int, found map[reflect.Type][]int) map[reflect.Type][]int {
	for i := range t.NumField() {
		field := t.Field(i)
		if !field.Anonymous || field.Tag != "" {
			continue
		}
		index := append(slices.Clip(at), i)
		switch field.Type.Kind() {
		case reflect.Pointer:
			found[field.Type] = index
		case reflect.Struct:
			findGroups(field.Type, index, found)
		}
	}
	return found
}

// slot returns the address of the group G in cmd, or nil if the command has none.
func slot[G any](cmd Command) **G {
	index := InfoOf(cmd).groups[reflect.TypeFor[*G]()]
	if index == nil {
		return nil
	}
	return reflect.ValueOf(cmd).Elem().FieldByIndex(index).Addr().Interface().(**G)
}

// Group returns the shared options G of cmd, such as yt.TransactionOptions. They are zero if the
// command lacks them or the caller gave none.
func Group[G any](cmd Command) (group G) {
	if at := slot[G](cmd); at != nil && *at != nil {
		group = **at
	}
	return group
}

// SetGroup replaces the shared options G of cmd, and reports whether the command takes them.
func SetGroup[G any](cmd Command, group *G) bool {
	at := slot[G](cmd)
	if at != nil {
		*at = group
	}
	return at != nil
}
