package iceberg

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
)

// This file carries the catalog's definition into the metadata. outline.go is the way back.

// Tie is what keeps a table's metadata in step with its definition, besides the fields of [Table].
type Tie struct {
	Version int // of the definition
	Comment string
	Docs    []string // of each column
	// Frozen says that the folder is that of a fork's parent, whose versions are counted apart.
	Frozen bool
	// Pinned, if not nil, is the metadata to read in place of the newest.
	Pinned func() *Pin
	// Replaced, if not nil, is told of the metadata that a commit is about to replace.
	Replaced func(*Pin)
}

// Pin is one version of the metadata, held in memory.
type Pin struct {
	file    string // empty for a table that had none
	version int
	text    []byte
}

// ErrBehind reports that the metadata follows a later version of the definition than the one given.
var ErrBehind error = &catalog.Error{Code: catalog.ErrVersionConflict, Detail: "the definition of the table has changed meanwhile"}

// commentProperty is the description of a table.
const commentProperty = "comment"

// ownProperties mean something to only one of the catalog and the metadata, and do not cross.
var ownProperties = []string{ownerProperty, definitionProperty, "format-version", "metadata_location"}

// pathProperties tell writers where to put files.
var pathProperties = []string{"write.data.path", "write.metadata.path", "write.folder-storage.path", "write.object-storage.path"}

func (t *Table) leadsOutside(key, value string) bool {
	if !slices.Contains(pathProperties, key) {
		return false
	}
	_, inside := storage.NameIn(t.URI, strings.TrimRight(value, "/")+"/file")
	return !inside
}

// shares reports whether a property of the catalog goes into the metadata.
func (t *Table) shares(key, value string) bool {
	return key != commentProperty && !slices.Contains(ownProperties, key) && !t.leadsOutside(key, value)
}

// asJSON returns a text as it comes back from JSON.
func asJSON(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (t *Table) sharedProperties() map[string]string {
	shared := map[string]string{}
	for key, value := range t.Properties {
		if t.shares(key, value) {
			shared[asJSON(key)] = asJSON(value)
		}
	}
	if t.Tie != nil && t.Tie.Comment != "" {
		shared[commentProperty] = asJSON(t.Tie.Comment)
	}
	return shared
}

func (t *Table) members(columns []field.Field) []member {
	members := membersOf(columns)
	for i := 0; t.Tie != nil && i < len(t.Tie.Docs); i++ {
		members[i].Doc = asJSON(t.Tie.Docs[i])
	}
	return members
}

// shape is a digest of what the definition says of columns and partitions.
func (t *Table) shape() string {
	sum := sha256.Sum256(toJSON([]any{t.members(t.Columns), t.Partitions, t.PrimaryKey}))
	return hex.EncodeToString(sum[:8])
}

// behind reports whether the metadata follows a later version of the definition.
func (t *Table) behind(m *metadata) bool {
	return t.Tie != nil && !t.Tie.Frozen && m.definition.Version > t.Tie.Version
}

// pending reports whether the definition has changes that the metadata lacks.
func (t *Table) pending(m *metadata) bool {
	if t.foreign(m) || t.MetadataURI != "" || t.behind(m) {
		return false
	}
	return m.definition.Shape != t.shape() || !maps.Equal(m.definition.Properties, t.sharedProperties())
}

// Behind reports whether a commit has reached the metadata, and not yet this definition.
func (t *Table) Behind(dir storage.Dir) (bool, error) {
	m, err := t.load(dir)
	return err == nil && t.behind(m), err
}

// Fits says why the definition cannot be written to metadata that clients of the REST catalog use.
func (t *Table) Fits(dir storage.Dir) error {
	m, err := t.load(dir)
	if err == nil && m.definition.Shared && t.MetadataURI == "" {
		_, err = t.plan(dir)
	}
	return err
}

// define returns the definition of the table, less its spec, given its columns as they are written.
func (t *Table) define(columns []field.Field, m *metadata) definition {
	d := definition{
		Schema: tableSchema{Type: "struct", Fields: t.members(columns)}, FieldIDs: map[int]int{},
		Properties: t.sharedProperties(), Shape: t.shape(), Shared: m.definition.Shared, Since: m.definition.Since,
	}
	for _, name := range t.PrimaryKey {
		d.Schema.IdentifierIDs = append(d.Schema.IdentifierIDs, columns[field.Index(columns, name)].ID)
	}
	for i, column := range t.Columns {
		d.FieldIDs[column.ID] = columns[i].ID
	}
	switch {
	case t.behind(m): // the shapes agree, or the columns would have got no ids
		d.Version, d.Properties = m.definition.Version, m.definition.Properties
	case t.Tie != nil:
		d.Version = t.Tie.Version
	}
	return d
}

// asWritten returns numbered columns as files must have them under the current schema.
func (m *metadata) asWritten(columns []field.Field) []field.Field {
	written := slices.Clone(columns)
	for i := range written {
		known := withID(m.fields(), written[i].ID)
		written[i] = narrowed(stored(written[i]), &known.Type)
	}
	return written
}

// narrowed gives a field what its type in the schema says, and the catalog cannot.
func narrowed(f field.Field, t *dataType) field.Field {
	if theirs, ok := t.primitive(); ok && theirs.Type == f.Type {
		f.Subtype = theirs.Subtype
	}
	f.Parts = slices.Clone(f.Parts)
	parts := t.parts()
	for i := range f.Parts {
		known := withID(parts, f.Parts[i].ID)
		f.Parts[i] = narrowed(f.Parts[i], &known.Type)
		f.Parts[i].Nullable = f.Parts[i].Nullable && !known.Required
	}
	return f
}

// knownField returns f with the id that its transform has had, or 0. If the default spec has it, it
// keeps its name too, unless that is another column's.
func (m *metadata) knownField(f specField, columns []field.Field) specField {
	for _, known := range m.Specs {
		if i := slices.IndexFunc(known.Fields, f.sameTransform); i >= 0 {
			f.FieldID = known.Fields[i].FieldID
		}
	}
	current := m.specFields(m.DefaultSpec)
	if i := slices.IndexFunc(current, f.sameTransform); i >= 0 {
		f.FieldID = current[i].FieldID
		if field.Index(columns, current[i].Name) < 0 {
			f.Name = current[i].Name
		}
	}
	return f
}

// checkTuple refuses partitions whose values manifests would hold in the wrong type.
func checkTuple(tuple []field.Field) error {
	for _, f := range tuple {
		if f.Subtype.Binary() {
			return fmt.Errorf("partition %s: values of the Iceberg type %s can be partitioned only by bucket", f.Name, f.Subtype)
		}
	}
	return nil
}

// setDefinition records d, and applies the changes of properties since the last definition.
func (m *metadata) setDefinition(d definition) {
	properties := map[string]string{}
	maps.Copy(properties, m.Properties)
	for key := range m.definition.Properties {
		if _, kept := d.Properties[key]; !kept {
			delete(properties, key)
		}
	}
	for key, value := range d.Properties {
		if was, known := m.definition.Properties[key]; !known || was != value {
			properties[key] = value
		}
	}
	properties[definitionProperty] = string(toJSON(d))
	m.Properties = properties
	m.set(object{"properties": properties})
}

// blank returns the metadata of a table that has nothing yet, not even a schema.
func blank(formatVersion int) *metadata {
	m := &metadata{FormatVersion: formatVersion, Properties: map[string]string{}, document: map[string]json.RawMessage{}}
	m.set(object{"last-column-id": 0, "last-partition-id": firstPartitionID - 1, "snapshots": []object{}})
	return m
}

// conform writes the keys that only some versions of the format have.
func (m *metadata) conform() {
	m.set(object{"format-version": m.FormatVersion})
	if m.FormatVersion == 1 {
		m.set(object{"schema": m.current(schemas), "partition-spec": m.current(specs)["fields"]})
		return
	}
	delete(m.document, "schema")
	delete(m.document, "partition-spec")
	m.set(object{"last-sequence-number": m.LastSequence})
	if m.FormatVersion > 2 && !isSet(m.document["next-row-id"]) {
		m.set(object{"next-row-id": 0})
	}
}
