package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

const (
	mappingProperty = "schema.name-mapping.default"
	unmapped        = -1 // an id that no field has
)

// mapped gives an id to the fields of these names in files that have no ids.
type mapped struct {
	ID     int      `json:"field-id"`
	Names  []string `json:"names"`
	Fields []mapped `json:"fields"`
}

// labeller says which fields of the schema the columns of data files hold.
type labeller struct {
	mapping []mapped
	broken  error // of the mapping
	uuids   map[int]bool
}

// newLabeller takes the table's name mapping, or else the names that its fields have ever had.
func newLabeller(m *metadata) *labeller {
	l := &labeller{uuids: map[int]bool{}}
	eachMember(m.fields(), func(f member) { l.uuids[f.ID] = f.Type.name == "uuid" })
	if text, given := m.Properties[mappingProperty]; given {
		l.broken = json.Unmarshal([]byte(text), &l.mapping)
		return l
	}
	l.mapping = mappingOf(m.fields())
	for _, s := range m.Schemas {
		l.mapping = append(l.mapping, mappingOf(s.Fields)...)
	}
	return l
}

func mappingOf(members []member) []mapped {
	mapping := make([]mapped, len(members))
	for i, m := range members {
		mapping[i] = mapped{ID: m.ID, Names: []string{m.Name}, Fields: mappingOf(m.Type.parts())}
	}
	return mapping
}

// label is for [fileset.Relabel].
func (l *labeller) label(_ string, columns []field.Field) (_ []field.Field, err error) {
	if !slices.ContainsFunc(columns, func(f field.Field) bool { return f.ID != 0 }) {
		if l.broken != nil {
			return nil, fmt.Errorf("the Iceberg property %s: %w", mappingProperty, l.broken)
		}
		if columns, err = applyMapping(columns, l.mapping); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(columns, func(f field.Field) bool { return f.ID != unmapped }) {
			return nil, fmt.Errorf("it has no field ids, and the Iceberg property %s names none of its columns", mappingProperty)
		}
	}
	return field.Rewrite(columns, func(f *field.Field) {
		if l.uuids[f.ID] && f.Type == schema.TypeBytes { // not every writer marks them in the file
			f.Type = field.UUID
		}
	}), nil
}

func applyMapping(fields []field.Field, mapping []mapped) ([]field.Field, error) {
	exact, folded := map[string][]mapped{}, map[string][]mapped{}
	for _, m := range mapping {
		for _, name := range m.Names {
			lower := strings.ToLower(name)
			exact[name] = append(exact[name], m)
			folded[lower] = append(folded[lower], m)
		}
	}
	for _, f := range fields { // a name that is spelt the same comes first
		if exact[f.Name] != nil {
			delete(folded, strings.ToLower(f.Name))
		}
	}
	fields = slices.Clone(fields)
	for i := range fields {
		f := &fields[i]
		if err := mapField(f, slices.Concat(exact[f.Name], folded[strings.ToLower(f.Name)])); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// mapField takes the entries that have the field's name.
func mapField(f *field.Field, entries []mapped) (err error) {
	f.ID = unmapped
	var inner []mapped
	for _, entry := range entries {
		if entry.ID != entries[0].ID {
			return fmt.Errorf("it has no field ids, and two fields have been named %s; set the Iceberg property %s",
				f.Name, mappingProperty)
		}
		if entry.ID != 0 {
			f.ID = entry.ID
		}
		inner = append(inner, entry.Fields...)
	}
	if f.Type == field.Struct {
		f.Parts, err = applyMapping(f.Parts, inner)
		return err
	}
	// Writers have their own names for the parts of a list or a map.
	names := []string{"key", "value"}
	if f.Type == field.List {
		names = []string{"element"}
	}
	f.Parts = slices.Clone(f.Parts)
	for i := 0; err == nil && i < len(f.Parts); i++ {
		named := slices.DeleteFunc(slices.Clone(inner), func(m mapped) bool { return !slices.Contains(m.Names, names[i]) })
		if len(named) == 0 && f.Type == field.List { // Avro has a map as a list of pairs
			named = []mapped{{Fields: inner}}
		}
		err = mapField(&f.Parts[i], named)
	}
	return err
}
