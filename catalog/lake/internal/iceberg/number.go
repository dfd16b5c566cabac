package iceberg

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
)

// definitionProperty holds a [definition] in JSON. Other writers carry properties over.
const definitionProperty = "miniyt.definition"

// definition is the catalog's definition of a table as of miniyt's last commit to it. Where the
// metadata differs from it, another writer has made a change; where the catalog does, a user has.
type definition struct {
	Schema tableSchema `json:"schema"`
	Spec   []specField `json:"spec"`
	// FieldIDs are the ids of the columns, by their ids in the catalog.
	FieldIDs map[int]int `json:"field-ids"`
	// Properties are those that the catalog shares with the metadata.
	Properties map[string]string `json:"properties,omitempty"`
	// Version and Shape tell this definition from the catalog's earlier and later ones.
	Version int    `json:"version,omitempty"`
	Shape   string `json:"shape,omitempty"`
	// Shared says that clients of the REST catalog have given out ids of fields.
	Shared bool `json:"shared,omitempty"`
	// Since is the version of the metadata with which the table was registered, or 0.
	Since int `json:"since,omitempty"`
}

// lastDefinition returns an empty definition if none is known, under which every field goes by name.
func lastDefinition(dir storage.Dir, m *metadata) (definition, error) {
	var d definition
	// The property is optional. Without it, the last file that miniyt wrote has the definition as it is.
	for version := m.version - 1; m.Properties[definitionProperty] == "" && !m.sortedKeys; version-- {
		var err error
		if m, err = readMetadata(dir, versionFile(version)); err != nil {
			return d, nil
		}
	}
	if text := m.Properties[definitionProperty]; text != "" {
		if err := json.Unmarshal([]byte(text), &d); err != nil {
			return d, fmt.Errorf("%s: property %s: %w", m.file, definitionProperty, err)
		}
		return d, nil
	}
	d = definition{Schema: *m.schema(), Spec: m.specFields(m.DefaultSpec), FieldIDs: map[int]int{}}
	d.Schema.ID = 0
	for _, column := range d.Schema.Fields {
		d.FieldIDs[column.ID] = column.ID
	}
	return d, nil
}

// columns returns the table's columns with their ids and defaults, and the highest id then in use.
func (t *Table) columns(m *metadata) ([]field.Field, int, error) {
	if t.behind(m) && m.definition.Shape != t.shape() {
		return nil, 0, ErrBehind
	}
	n := numberer{m: m, foreign: t.foreign(m), last: m.LastColumnID, used: map[int]bool{}}
	for _, s := range m.Schemas {
		eachMember(s.Fields, func(known member) {
			n.used[known.ID] = true
			n.last = max(n.last, known.ID)
		})
	}
	n.counted = n.last
	columns, err := n.number(t.Columns, m.definition.Schema.Fields, m.fields())
	return columns, n.last, err
}

// numberer gives the catalog's fields their ids in the metadata.
type numberer struct {
	m *metadata
	// foreign says that another catalog made the table, so every field goes by name and must exist.
	foreign bool
	used    map[int]bool // the ids of every schema that the metadata has
	counted int          // the highest id that the metadata has given out
	last    int          // the same, with those given here
}

// firstNestedID leaves the ids below it to the catalog, which numbers only whole columns.
const firstNestedID = 1_000_000

// number returns the fields with the ids of their counterparts in the current schema, or with new
// ones. defined are the same fields as last defined.
func (n *numberer) number(fields []field.Field, defined, current []member) ([]field.Field, error) {
	numbered := slices.Clone(fields)
	holders := map[int]string{}
	for i := range numbered {
		f := &numbered[i]
		was, is, err := n.counterparts(f, defined, current)
		if err != nil {
			return nil, err
		}
		if is.Name == "" {
			is.ID = n.newID(f.ID)
		}
		if other, taken := holders[is.ID]; taken {
			return nil, fmt.Errorf("%s and %s are one field in the Iceberg schema", other, f.Name)
		}
		f.ID, holders[is.ID] = is.ID, f.Name
		if f.Parts, err = n.number(f.Parts, was.Type.parts(), is.Type.parts()); err != nil {
			return nil, err
		}
		if f.Default, err = valueOfJSON(f, &is.Type, is.InitialDefault); err != nil {
			return nil, fmt.Errorf("the initial-default of %s: %w", f.Name, err)
		}
	}
	return numbered, nil
}

// counterparts returns a field as it was last defined, and as it is in the current schema. Either may be zero.
func (n *numberer) counterparts(f *field.Field, defined, current []member) (was, is member, _ error) {
	was = withName(defined, f.Name)
	if f.ID != 0 { // a column, which may have been renamed
		was = withID(defined, n.m.definition.FieldIDs[f.ID])
	}
	if was.ID != 0 && !was.Type.promotes(typeOf(narrowed(stored(*f), &was.Type))) {
		return was, is, fmt.Errorf("Iceberg does not let %s change its type to %v", f.Name, f)
	}
	is = withID(current, was.ID)
	if is.ID != 0 {
		return was, is, nil
	}
	// A field takes over one to which another writer has given its name.
	if named := withName(current, f.Name); named.Name != "" && !knownAs(withID(defined, named.ID), named) {
		return member{}, named, nil
	}
	if n.foreign || was.ID != 0 {
		return was, is, fmt.Errorf("the Iceberg schema has no field %s; take it out of the table's definition", f.Name)
	}
	return was, is, nil
}

// knownAs reports whether a field was defined, and under the name that it now has in the schema.
func knownAs(defined, current member) bool {
	return defined.ID != 0 && standsFor(defined.Name, current)
}

// newID returns the catalog's id of a new field, unless it has none or another writer may have used it.
func (n *numberer) newID(id int) int {
	if n.m.definition.Shared { // clients may have removed the schemas that tell which ids are used
		id = n.last + 1
	} else if id == 0 || n.used[id] || id <= n.counted && n.counted < firstNestedID {
		id = max(n.last+1, firstNestedID)
	}
	n.last = max(n.last, id)
	return id
}

// withID returns the zero member if there is none.
func withID(members []member, id int) member {
	if i := slices.IndexFunc(members, func(m member) bool { return m.ID == id }); i >= 0 && id != 0 {
		return members[i]
	}
	return member{}
}

// withName matches in any case if no member is spelt the same, and returns the zero member if there is none.
func withName(members []member, name string) (found member) {
	for _, m := range members {
		if m.Name == name {
			return m
		}
		if found.Name == "" && strings.EqualFold(m.Name, name) {
			found = m
		}
	}
	return found
}
