package crashtest

import (
	"encoding"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// addedFields lists the optional fields that have joined the current format version since its fixture was made.
const addedFields = "added_fields.txt"

// YSON passes over a field that it does not know, so a renamed one would lose its stored values in
// silence. The fixture shows that only for the fields that it happens to set.
func TestFixtureListsEveryStoredField(t *testing.T) {
	l := &listing{t: t}
	for _, held := range store.Census(store.New().View()) {
		l.add(held.Name+" key", held.Key)
		l.add(held.Name, held.Record)
	}
	for name, content := range tree.StoredTypes() {
		l.lines = append(l.lines, "node type "+name)
		l.add("content of "+name, content)
	}
	slices.Sort(l.lines)
	path := filepath.Join(fixtureOf(disk.Version), "records.txt")
	if *update {
		check(t, os.WriteFile(path, []byte(strings.Join(l.lines, "\n")+"\n"), 0o644))
	}
	text, err := os.ReadFile(path)
	check(t, err)
	added, err := os.ReadFile(addedFields)
	check(t, err)
	listed := strings.FieldsFunc(string(text)+string(added), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range listed {
		if !slices.Contains(l.lines, line) {
			t.Errorf("stored data has what the code no longer reads: %s", line)
		}
	}
	for _, line := range l.lines {
		if !slices.Contains(listed, line) {
			t.Errorf("%s lacks %s; add it if stored data is right without it, or else start a new format version", addedFields, line)
		}
	}
}

// listing has a line for each scalar of the stored records, under its YSON names.
type listing struct {
	t     *testing.T
	lines []string
}

// selfCoded are the interfaces by which a type takes over its encoding.
var selfCoded = []reflect.Type{
	reflect.TypeFor[yson.Unmarshaler](), reflect.TypeFor[yson.StreamUnmarshaler](), reflect.TypeFor[encoding.TextUnmarshaler](),
}

func (l *listing) add(at string, t reflect.Type) {
	switch {
	case t == nil:
	case t.Kind() == reflect.Pointer:
		l.add(at, t.Elem())
	case t == reflect.TypeFor[yterrors.Error]() || slices.ContainsFunc(selfCoded, reflect.PointerTo(t).Implements):
		l.lines = append(l.lines, at+": its own form")
	case t.Kind() == reflect.Map || t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		l.add(at+"/*", t.Elem())
	case t.Kind() == reflect.Struct && t.NumField() > 0:
		for _, field := range tags.Of(t).Fields {
			if name, _, _ := strings.Cut(field.Tag.Get("yson"), ","); name == "" {
				l.t.Errorf("%s/%s is stored under its Go name: give it a yson tag", at, field.Name)
			}
			l.add(at+"/"+field.Name, field.Type)
		}
	case t.Kind() == reflect.Slice:
		l.lines = append(l.lines, at+": string")
	default:
		l.lines = append(l.lines, fmt.Sprint(at, ": ", t.Kind()))
	}
}
