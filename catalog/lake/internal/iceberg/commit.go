package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/blocksum"
)

// maxAttempts bounds the races for the next version that a commit may lose to other processes.
const maxAttempts = 100

// Commit adds the staged files as a snapshot, and returns its id. With no files it only brings the
// schema and the spec of existing metadata into line. The caller holds the folder's lock.
func (a *appender) Commit(stage storage.Stage, files []fileset.Written, now time.Time) (snapshotID int64, err error) {
	if len(files) > 0 {
		snapshotID, err = 1+rand.Int64N(math.MaxInt64), stage.Move()
	}
	for attempt := 1; err == nil; attempt++ {
		c := &commit{snapshotID: snapshotID, files: files, id: uuid.NewString()}
		if stage != nil {
			c.id = stage.ID() + "-" + strconv.Itoa(attempt) // so that what a crash leaves can be told by its name
		}
		if c.appender, err = a.table.plan(a.dir); err != nil {
			break
		}
		if !sameJSON(c.definition, a.definition) {
			err = errors.New("another writer changed the Iceberg schema or partitions meanwhile")
			break
		}
		err = c.run(now)
		if err == nil || c.visible {
			return snapshotID, err
		}
		c.remove(c.written...)
		if errors.Is(err, fs.ErrExist) && attempt < maxAttempts {
			err = nil
		}
	}
	for _, f := range files {
		a.remove(f.Name)
	}
	return 0, err
}

// Redefine implements [tableformat.Log].
func (t *Table) Redefine(dir storage.Dir, now time.Time) error {
	a, err := t.plan(dir)
	if err == nil {
		_, err = a.Commit(nil, nil, now)
	}
	if errors.Is(err, errForeign) {
		return nil
	}
	return err
}

// remove frees the space of files that no metadata names, so a failure harms nothing.
func (a *appender) remove(names ...string) {
	for _, name := range names {
		_ = a.dir.Remove(name)
	}
}

// commit is one attempt to write the version after base.
type commit struct {
	*appender
	id         string
	snapshotID int64
	files      []fileset.Written
	written    []string
	visible    bool
}

type object = map[string]any

func (c *commit) run(now time.Time) error {
	m := c.base
	if c.snapshotID == 0 && (m.file == "" || sameJSON(c.definition, m.definition)) {
		return nil
	}
	at := max(now.UnixMilli(), m.LastUpdated)
	if err := c.redefine(at); err != nil {
		return err
	}
	if c.snapshotID != 0 {
		if err := c.addSnapshot(at); err != nil {
			return err
		}
	}
	return c.publish()
}

// redefine puts the table's definition into the document.
func (c *commit) redefine(at int64) error {
	m := c.base
	if m.file == "" {
		m.Location, m.document = c.table.URI, map[string]json.RawMessage{}
		m.set(object{
			"format-version": 2, "table-uuid": uuid.NewString(), "location": m.Location, "last-sequence-number": 0,
			"sort-orders": []object{{"order-id": 0, "fields": []object{}}}, "default-sort-order-id": 0,
			"properties": object{ownerProperty: c.table.ID},
		})
	}
	lastPartitionID := max(m.LastPartitionID, firstPartitionID-1)
	for _, f := range c.spec.Fields {
		lastPartitionID = max(lastPartitionID, f.FieldID)
	}
	m.set(object{
		"last-updated-ms": at, "last-column-id": c.lastColumnID, "last-partition-id": lastPartitionID,
		"current-schema-id": c.schema.ID, "default-spec-id": c.defaultSpec,
	})
	err := setIn(m.document, string(toJSON(c.definition)), "properties", definitionProperty)
	if !slices.ContainsFunc(m.Schemas, func(s tableSchema) bool { return s.ID == c.schema.ID }) {
		err = errors.Join(err, m.add("schemas", c.schema))
	}
	if !slices.ContainsFunc(m.Specs, func(s spec) bool { return s.ID == c.spec.ID }) {
		err = errors.Join(err, m.add("partition-specs", c.spec))
	}
	return err
}

func (c *commit) addSnapshot(at int64) error {
	m := c.base
	s := Snapshot{ID: c.snapshotID, Sequence: m.LastSequence + 1, Time: at, SchemaID: c.schema.ID}
	parent, err := m.pick(tableformat.AsOf{})
	if err != nil {
		return err
	}
	if parent != nil {
		s.ParentID = parent.ID
	}
	if s.ManifestList, err = c.writeManifestList(s, parent); err != nil {
		return err
	}
	s.Summary = c.summary(parent)
	m.set(object{"last-sequence-number": s.Sequence, "current-snapshot-id": s.ID})
	return errors.Join(
		setIn(m.document, s.ID, "refs", "main", "snapshot-id"), setIn(m.document, "branch", "refs", "main", "type"),
		m.add("snapshots", s), m.add("snapshot-log", logEntry{s.ID, at}))
}

func (c *commit) totals() (rows, size int64) {
	for _, f := range c.files {
		rows, size = rows+f.Rows, size+f.Size
	}
	return rows, size
}

func (c *commit) summary(parent *Snapshot) map[string]string {
	rows, size := c.totals()
	summary := map[string]string{"operation": "append", engineName: "miniyt"}
	for name, added := range map[string]int64{"records": rows, "files-size": size, "data-files": int64(len(c.files))} {
		summary["added-"+name] = strconv.FormatInt(added, 10)
		if parent == nil {
			summary["total-"+name] = summary["added-"+name]
		} else if before, err := strconv.ParseInt(parent.Summary["total-"+name], 10, 64); err == nil {
			summary["total-"+name] = strconv.FormatInt(before+added, 10)
		}
	}
	return summary
}

// write creates a file beside the metadata, and returns its URI.
func (c *commit) write(name string, data []byte) (string, error) {
	name = path.Join(metadataDir, name)
	c.written = append(c.written, name)
	return c.uri(name), c.dir.WriteNew(name, data)
}

func (c *commit) uri(name string) string { return c.base.Location + "/" + name }

// publish creates the next version. A link, unlike a rename, fails if another writer was first.
func (c *commit) publish() error {
	version := c.base.version + 1
	c.base.set(object{checksumKey: path.Base(versionFile(version)) + " " + blocksum.Blank})
	data := toJSON(c.base.document)
	if len(data) > maxMetadata {
		return fmt.Errorf("the Iceberg metadata would grow past %d MiB; expire snapshots", maxMetadata>>20)
	}
	blocksum.Stamp(data)
	draft := "." + c.id
	if _, err := c.write(draft, data); err != nil {
		return err
	}
	draft = path.Join(metadataDir, draft)
	if err := c.dir.SyncDir(metadataDir); err != nil {
		return err
	}
	if c.base.file != "" && !c.dir.Has(c.base.file) {
		return fs.ErrExist // so many writers were first that the next version may be gone too
	}
	if err := c.dir.Link(draft, versionFile(version)); err != nil {
		return err
	}
	c.visible = true
	err := errors.Join(c.dir.Remove(draft), c.dir.WriteNew(draft, []byte(strconv.Itoa(version))))
	if err == nil {
		err = c.dir.Rename(draft, hintFile)
	}
	if err = errors.Join(err, c.dir.SyncDir(metadataDir)); err != nil {
		return fmt.Errorf("the rows are committed as version %d, but: %w", version, err)
	}
	removeVersions(c.dir, version-c.kept-1)
	return nil
}

// setIn sets a key of an object of the document, or of one that lies deeper, and keeps the other keys.
func setIn(document map[string]json.RawMessage, value any, keys ...string) error {
	if len(keys) > 1 {
		inner := map[string]json.RawMessage{}
		if known := document[keys[0]]; isSet(known) {
			if err := json.Unmarshal(known, &inner); err != nil {
				return err
			}
		}
		if err := setIn(inner, value, keys[1:]...); err != nil {
			return err
		}
		value = inner
	}
	document[keys[0]] = toJSON(value)
	return nil
}

func (m *metadata) set(values object) {
	for key, value := range values {
		m.document[key] = toJSON(value)
	}
}

// add appends an item to a list of the document.
func (m *metadata) add(key string, item any) error {
	var items []json.RawMessage
	if known := m.document[key]; known != nil {
		if err := json.Unmarshal(known, &items); err != nil {
			return err
		}
	}
	m.document[key] = toJSON(append(items, toJSON(item)))
	return nil
}

// toJSON encodes a value of this package, none of which can fail.
func toJSON(v any) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

func sameJSON(a, b any) bool { return bytes.Equal(toJSON(a), toJSON(b)) }
