// Package iceberg keeps the metadata of Iceberg tables: it reads versions 1 to 3, and appends to 2.
//
// The catalog's definition says which columns a table has. In a table that it made, each commit
// applies the changes of the definition to the metadata, and keeps those of other writers. A table
// made by others is only read, and its columns are found by name. A commit of a REST client goes the
// other way: it edits the metadata, and the definition follows.
package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/blocksum"
	"github.com/miniyt/miniyt/internal/codec/field"
)

// Table is what the catalog knows of an Iceberg table. It is a [tableformat.Table] with a [tableformat.Log].
type Table struct {
	ID         string // in the catalog
	URI        string // of its folder
	Columns    []field.Field
	Partitions []Partition
	PrimaryKey []string
	Properties map[string]string // in the catalog
	// MetadataURI names the metadata file to read. If it is empty, the newest is.
	MetadataURI string
	// LossAccepted says to go on with the newest metadata that is left.
	LossAccepted bool
	// Tie may be nil in a table that is only looked at.
	Tie *Tie
}

// Partition is a transform of a column.
type Partition struct {
	Column    string
	Transform Transform
}

const (
	metadataDir   = "metadata"
	ownerProperty = "miniyt.table-id"
	maxMetadata   = 256 << 20
	newestFormat  = 3
	// checksumKey holds the name of its file and a [blocksum] seal. Other writers pass over it.
	checksumKey = "miniyt-checksum"

	// Keys of the summary of a snapshot.
	totalRecords = "total-records"
	engineName   = "engine-name"
)

// metadata is one metadata file. The fields are what is read of it; a commit edits document, so
// that it keeps what other writers have put there.
type metadata struct {
	FormatVersion    int               `json:"format-version"`
	UUID             string            `json:"table-uuid"`
	Location         string            `json:"location"`
	LastSequence     int64             `json:"last-sequence-number"`
	LastUpdated      int64             `json:"last-updated-ms"`
	LastColumnID     int               `json:"last-column-id"`
	OnlySchema       *tableSchema      `json:"schema"` // version 1
	Schemas          []tableSchema     `json:"schemas"`
	CurrentSchema    int               `json:"current-schema-id"`
	Specs            []spec            `json:"partition-specs"`
	DefaultSpec      int               `json:"default-spec-id"`
	LastPartitionID  int               `json:"last-partition-id"`
	Properties       map[string]string `json:"properties"`
	Snapshots        []Snapshot        `json:"snapshots"`
	CurrentSnapshot  int64             `json:"current-snapshot-id"`
	SnapshotLog      []logEntry        `json:"snapshot-log"`
	Refs             map[string]ref    `json:"refs"`
	SortOrders       []sortOrder       `json:"sort-orders"`
	DefaultSortOrder int               `json:"default-sort-order-id"`
	NextRowID        int64             `json:"next-row-id"` // version 3

	document   map[string]json.RawMessage
	text       []byte // as it was read
	file       string // empty before the first commit
	unwritten  bool   // it is pinned from before the first commit
	version    int
	sortedKeys bool       // as only miniyt writes them
	definition definition // empty in a table that another catalog made
}

type ref struct {
	SnapshotID int64  `json:"snapshot-id"`
	Type       string `json:"type"` // branch or tag
	// How long expiry keeps the ref and the snapshots of a branch, if not as the table's properties say.
	MaxRefAge      *int64 `json:"max-ref-age-ms,omitempty"`
	MaxSnapshotAge *int64 `json:"max-snapshot-age-ms,omitempty"`
	MinSnapshots   *int   `json:"min-snapshots-to-keep,omitempty"`
}

type sortOrder struct {
	ID     int         `json:"order-id"`
	Fields []specField `json:"fields"`
}

type spec struct {
	ID     int         `json:"spec-id"`
	Fields []specField `json:"fields"`
}

type specField struct {
	SourceID  int       `json:"source-id"`
	FieldID   int       `json:"field-id"`
	Name      string    `json:"name"`
	Transform Transform `json:"transform"`
}

// Snapshot is one state of a table's data.
type Snapshot struct {
	ID           int64             `json:"snapshot-id"`
	ParentID     int64             `json:"parent-snapshot-id,omitempty"`
	Sequence     int64             `json:"sequence-number"`
	Time         int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list"`
	Summary      map[string]string `json:"summary"`
	SchemaID     int               `json:"schema-id"`
	// From version 3, its rows have the ids from FirstRowID on.
	FirstRowID *int64 `json:"first-row-id,omitempty"`
	AddedRows  *int64 `json:"added-rows,omitempty"`
	KeyID      string `json:"key-id,omitempty"` // of an encrypted manifest list
}

type logEntry struct {
	SnapshotID int64 `json:"snapshot-id"`
	Time       int64 `json:"timestamp-ms"`
}

// load returns the current metadata, which is empty if there is none.
func (t *Table) load(dir storage.Dir) (*metadata, error) {
	if pin := t.pinned(); pin != nil {
		m := &metadata{file: cmp.Or(pin.file, versionFile(1)), version: pin.version, unwritten: pin.file == ""}
		if err := m.decode(pin.text); err != nil {
			return nil, err
		}
		return m, t.readDefinition(dir, m)
	}
	v, err := t.current(dir)
	if err != nil || v.newest == "" {
		return &metadata{}, err
	}
	m, err := readMetadata(dir, v.newest)
	if err != nil {
		return nil, err
	}
	m.version = v.number
	if err := t.readDefinition(dir, m); err != nil {
		return nil, err
	}
	return m, v.checkLineage(dir, m, !t.foreign(m))
}

func (t *Table) pinned() *Pin {
	if t.Tie == nil || t.Tie.Pinned == nil || t.MetadataURI != "" {
		return nil
	}
	return t.Tie.Pinned()
}

func (t *Table) readDefinition(dir storage.Dir, m *metadata) (err error) {
	if !t.foreign(m) {
		m.definition, err = lastDefinition(dir, m)
	}
	return err
}

func readMetadata(dir storage.Dir, name string) (*metadata, error) {
	m := &metadata{file: name}
	err := withMetadata(dir, name, func(in io.Reader) error {
		data, err := io.ReadAll(in)
		if err != nil {
			return err
		}
		return m.decode(data)
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return m, nil
}

func (m *metadata) decode(data []byte) error {
	if len(data) > maxMetadata {
		return fmt.Errorf("it is larger than %d MiB", maxMetadata>>20)
	}
	m.text = data
	m.sortedKeys = bytes.HasPrefix(data, []byte(`{"current-schema-id":`))
	err := cmp.Or(json.Unmarshal(data, m), json.Unmarshal(data, &m.document))
	if err == nil && bytes.HasPrefix(m.document[checksumKey], []byte(`"`+path.Base(m.file)+" ")) {
		if err := blocksum.Check(data); err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
	}
	if m.FormatVersion > newestFormat {
		return fmt.Errorf("Iceberg format version %d cannot be read", m.FormatVersion)
	}
	if err != nil {
		return err
	}
	return m.check()
}

// check finds the damage that shows without a checksum, and would pass for another table.
func (m *metadata) check() error {
	needed := []string{"format-version", "location", "last-column-id"}
	if m.FormatVersion >= 2 {
		needed = append(needed, "last-sequence-number", "current-schema-id", "partition-specs", "default-spec-id")
	}
	for _, key := range needed {
		if m.document[key] == nil {
			return fmt.Errorf("it is damaged: it has no %s", key)
		}
	}
	main, named := m.Refs[mainBranch]
	switch {
	case m.schema() == nil:
		return errors.New("it has no current schema")
	case named && main.SnapshotID != m.CurrentSnapshot:
		return errors.New("it is damaged: current-snapshot-id is not the snapshot of the branch main")
	case m.hasSnapshot() && m.snapshot(m.CurrentSnapshot) == nil:
		return errors.New("it is damaged: it lacks its current snapshot")
	case m.document["current-snapshot-id"] == nil && m.document["refs"] == nil && len(m.SnapshotLog) > 0:
		return errors.New("it is damaged: it has a snapshot-log, but no current-snapshot-id")
	}
	return nil
}

func (m *metadata) hasSnapshot() bool { return m.CurrentSnapshot != 0 && m.CurrentSnapshot != -1 }

// resolve returns the name in the table's folder of a file that metadata names. The folder may have
// moved since.
func (t *Table) resolve(m *metadata, uri string) (string, error) {
	name, ok := strings.CutPrefix(uri, strings.TrimSuffix(m.Location, "/")+"/")
	if ok && m.Location != "" && fs.ValidPath(name) {
		return name, nil
	}
	for _, folder := range []string{m.Location, t.URI} {
		if name, ok := storage.NameIn(folder, uri); ok {
			return name, nil
		}
	}
	return "", fmt.Errorf("%.256q is outside the table's folder", uri)
}

func (m *metadata) schema() *tableSchema {
	if i := slices.IndexFunc(m.Schemas, func(s tableSchema) bool { return s.ID == m.CurrentSchema }); i >= 0 {
		return &m.Schemas[i]
	}
	return m.OnlySchema
}

// fields returns the columns of the current schema, if there is one.
func (m *metadata) fields() []member {
	if s := m.schema(); s != nil {
		return s.Fields
	}
	return nil
}

// specFields returns the fields of a partition spec, if there is one.
func (m *metadata) specFields(id int) []specField {
	if i := slices.IndexFunc(m.Specs, func(s spec) bool { return s.ID == id }); i >= 0 {
		return m.Specs[i].Fields
	}
	return nil
}

func (m *metadata) snapshot(id int64) *Snapshot {
	if i := slices.IndexFunc(m.Snapshots, func(s Snapshot) bool { return s.ID == id }); i >= 0 {
		return &m.Snapshots[i]
	}
	return nil
}

func (t *Table) foreign(m *metadata) bool { return m.file != "" && m.Properties[ownerProperty] != t.ID }
