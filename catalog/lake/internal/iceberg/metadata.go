// Package iceberg keeps the metadata of Iceberg tables: it reads versions 1 and 2, and appends to 2.
//
// The catalog's definition says which columns a table has. In a table that it made, the columns have
// the catalog's ids, and each commit brings the metadata into line. A table made by others is only
// read, and its columns are found by name.
package iceberg

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/internal/field"
)

// Table is what the catalog knows of an Iceberg table.
type Table struct {
	ID         string // in the catalog
	URI        string // of its folder
	Columns    []field.Field
	Partitions []Partition
	PrimaryKey []string
	// MetadataURI names the metadata file to read. If it is empty, the newest is.
	MetadataURI string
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
)

// metadata is one metadata file. The fields are what is read of it; a commit edits document, so
// that it keeps what other writers have put there.
type metadata struct {
	FormatVersion   int               `json:"format-version"`
	Location        string            `json:"location"`
	LastSequence    int64             `json:"last-sequence-number"`
	LastUpdated     int64             `json:"last-updated-ms"`
	LastColumnID    int               `json:"last-column-id"`
	OnlySchema      *tableSchema      `json:"schema"` // version 1
	Schemas         []tableSchema     `json:"schemas"`
	CurrentSchema   int               `json:"current-schema-id"`
	Specs           []spec            `json:"partition-specs"`
	DefaultSpec     int               `json:"default-spec-id"`
	LastPartitionID int               `json:"last-partition-id"`
	Properties      map[string]string `json:"properties"`
	Snapshots       []Snapshot        `json:"snapshots"`
	CurrentSnapshot int64             `json:"current-snapshot-id"`
	SnapshotLog     []logEntry        `json:"snapshot-log"`

	document map[string]json.RawMessage
	file     string // empty before the first commit
	version  int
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
}

type logEntry struct {
	SnapshotID int64 `json:"snapshot-id"`
	Time       int64 `json:"timestamp-ms"`
}

// File systems number their metadata vN, and metastores N-UUID.
var metadataName = regexp.MustCompile(`^(?:v(\d+)|(\d+)-[^.]*)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// newest returns the metadata file with the highest number, or "". It does not trust
// version-hint.text, which a crash can leave behind.
func newest(dir *disk.Dir) (file string, version int, err error) {
	entries, err := dir.List(metadataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, nil
	}
	var rival string
	for _, e := range entries {
		if match := metadataName.FindStringSubmatch(e.Name()); match != nil {
			if n, _ := strconv.Atoi(match[1] + match[2]); n > version || file == "" {
				file, version, rival = path.Join(metadataDir, e.Name()), n, ""
			} else if n == version {
				rival = e.Name()
			}
		}
	}
	if rival != "" {
		err = fmt.Errorf("both %s and %s may be the current metadata; name one in the table property metadata_location", path.Base(file), rival)
	}
	return file, version, err
}

// load returns the current metadata, which is empty if there is none.
func (t *Table) load(dir *disk.Dir) (m *metadata, err error) {
	m = &metadata{}
	if t.MetadataURI != "" {
		m.file, err = t.resolve(m, t.MetadataURI)
	} else {
		m.file, m.version, err = newest(dir)
	}
	if err != nil || m.file == "" {
		return m, err
	}
	data, err := readMetadata(dir, m.file)
	if err == nil {
		err = cmp.Or(json.Unmarshal(data, m), json.Unmarshal(data, &m.document))
	}
	switch {
	case m.FormatVersion > 2:
		return nil, fmt.Errorf("Iceberg format version %d cannot be read", m.FormatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", m.file, err)
	case m.schema() == nil:
		return nil, fmt.Errorf("%s has no current schema", m.file)
	}
	return m, nil
}

func readMetadata(dir *disk.Dir, name string) ([]byte, error) {
	file, _, err := dir.OpenRegular(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var in io.Reader = file
	if strings.Contains(path.Base(name), ".gz") {
		if in, err = gzip.NewReader(in); err != nil {
			return nil, err
		}
	}
	data, err := io.ReadAll(io.LimitReader(in, maxMetadata+1))
	if len(data) > maxMetadata {
		return nil, fmt.Errorf("it is larger than %d MiB", maxMetadata>>20)
	}
	return data, err
}

// resolve returns the name in the table's folder of a file that metadata names. The folder may have
// moved since.
func (t *Table) resolve(m *metadata, uri string) (string, error) {
	if name, ok := strings.CutPrefix(uri, strings.TrimSuffix(m.Location, "/")+"/"); ok && m.Location != "" {
		return name, nil
	}
	folder, _ := disk.HostPath(t.URI)
	if file, local := disk.HostPath(uri); local {
		if name, ok := disk.Below(folder, file); ok {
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

func (m *metadata) snapshot(id int64) *Snapshot {
	if i := slices.IndexFunc(m.Snapshots, func(s Snapshot) bool { return s.ID == id }); i >= 0 {
		return &m.Snapshots[i]
	}
	return nil
}

func (t *Table) foreign(m *metadata) bool { return m.file != "" && m.Properties[ownerProperty] != t.ID }

// columns returns the table's columns with their ids, and the highest id then in use.
func (t *Table) columns(m *metadata) ([]field.Field, int, error) {
	n := numberer{foreign: t.foreign(m), last: m.LastColumnID}
	var known []member
	if s := m.schema(); s != nil {
		known = s.Fields
	}
	columns, err := n.number(t.Columns, known)
	return columns, n.last, err
}

// Snapshots returns the snapshots of the table, oldest first, and the id of the current one.
func (t *Table) Snapshots(dir *disk.Dir) ([]Snapshot, int64, error) {
	m, err := t.load(dir)
	if err != nil {
		return nil, 0, err
	}
	slices.SortStableFunc(m.Snapshots, func(a, b Snapshot) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), cmp.Compare(a.Time, b.Time))
	})
	return m.Snapshots, m.CurrentSnapshot, nil
}
