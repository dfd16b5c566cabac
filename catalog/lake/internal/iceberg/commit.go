package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/blocksum"
)

// maxAttempts bounds the races for the next version that a commit may lose to other processes.
const maxAttempts = 100

// errUnchanged is what a change returns if it has nothing to commit.
var errUnchanged = errors.New("nothing has changed")

// commit is one attempt at a commit of miniyt's own, planned on the newest metadata.
type commit struct {
	*appender
	*attempt
	files []fileset.Written
}

// commit writes the next version: the newest, with the table's definition and with what change does
// to it. If another writer is first, the files that change wrote are removed, and it runs again on
// that writer's version. visible says that the version stands, even if there is an error. The caller
// holds the folder's lock.
//
// id is that of the stage, or "". The files of the commit have it in their names, by which
// [Table.Collect] finds what a crash leaves.
func (t *Table) commit(dir storage.Dir, id string, now time.Time, change func(*commit) error) (visible bool, _ error) {
	return race(dir, id, func(try *attempt) error {
		plan, err := t.plan(dir)
		if err != nil {
			return err
		}
		try.begin(plan.base, now)
		c := &commit{appender: plan, attempt: try}
		if err := c.redefine(); err != nil {
			return err
		}
		if err := change(c); err != nil {
			return err
		}
		return try.publish(plan.kept)
	})
}

// Redefine implements [tableformat.Log].
func (t *Table) Redefine(dir storage.Dir, now time.Time) error {
	_, err := t.commit(dir, "", now, func(c *commit) error {
		if c.base.file == "" || sameJSON(c.definition, c.base.definition) {
			return errUnchanged
		}
		return nil
	})
	if errors.Is(err, errForeign) {
		return nil
	}
	return err
}

// redefine puts the table's definition into the document.
func (c *commit) redefine() error {
	m := c.base
	if m.file == "" {
		m.FormatVersion, m.Location, m.document = 2, c.table.URI, map[string]json.RawMessage{}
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
		"last-column-id": c.lastColumnID, "last-partition-id": lastPartitionID,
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

// addSnapshot adds a snapshot, and makes it the head of the branch main.
func (c *commit) addSnapshot(s Snapshot) error {
	m := c.base
	switch {
	case m.FormatVersion == 1:
		return errors.New("rows cannot be written to a table of Iceberg format version 1; upgrade it to 2")
	case m.FormatVersion > 2 && (s.FirstRowID == nil || s.AddedRows == nil):
		return fmt.Errorf("rows cannot be written to a table of Iceberg format version %d", m.FormatVersion)
	case m.FormatVersion > 2:
		m.set(object{"next-row-id": *s.FirstRowID + *s.AddedRows})
	}
	m.Snapshots = append(m.Snapshots, s)
	m.set(object{"last-sequence-number": s.Sequence})
	return errors.Join(
		setIn(m.document, s.ID, "refs", mainBranch, "snapshot-id"), setIn(m.document, "branch", "refs", mainBranch, "type"),
		m.add("snapshots", s), m.advance(s.ID, c.at))
}

// attempt is one try at the next version of the metadata.
type attempt struct {
	id      string // unique, and fit for a file name
	at      int64  // the time of the version, in milliseconds
	into    storage.Dir
	next    *metadata // the newest version, which is edited into the next
	written []string
	visible bool
}

// race runs try until it does not lose the race for the next version.
func race(dir storage.Dir, id string, try func(*attempt) error) (visible bool, _ error) {
	id = cmp.Or(id, uuid.NewString())
	for n := 1; ; n++ {
		a := &attempt{id: id + "-" + strconv.Itoa(n), into: dir}
		err := try(a)
		if a.visible {
			return true, err
		}
		for _, name := range a.written {
			_ = dir.Remove(name) // no metadata names it, so a failure harms nothing
		}
		if errors.Is(err, errUnchanged) {
			return false, nil
		}
		if !errors.Is(err, fs.ErrExist) || n == maxAttempts {
			return false, err
		}
	}
}

func (a *attempt) begin(newest *metadata, now time.Time) {
	a.next, a.at = newest, max(now.UnixMilli(), newest.LastUpdated)
}

// write creates a file beside the metadata, and returns its URI.
func (a *attempt) write(name string, data []byte) (string, error) {
	name = path.Join(metadataDir, name)
	a.written = append(a.written, name)
	return a.uri(name), a.into.WriteNew(name, data)
}

func (a *attempt) uri(name string) string { return a.next.Location + "/" + name }

// seal returns the text of the next version, whose log names the kept versions before it.
func (a *attempt) seal(kept int) ([]byte, error) {
	m := a.next
	if m.file != "" {
		before := object{"metadata-file": a.uri(m.file), "timestamp-ms": m.LastUpdated}
		if err := cmp.Or(m.add("metadata-log", before), m.keepLast("metadata-log", kept)); err != nil {
			return nil, err
		}
	}
	m.set(object{"last-updated-ms": a.at, checksumKey: path.Base(versionFile(m.version+1)) + " " + blocksum.Blank})
	data := toJSON(m.document)
	if len(data) > maxMetadata {
		return nil, fmt.Errorf("the Iceberg metadata would grow past %d MiB; expire snapshots", maxMetadata>>20)
	}
	blocksum.Stamp(data)
	return data, nil
}

// publish creates the next version. A link, unlike a rename, fails if another writer was first.
func (a *attempt) publish(kept int) error {
	dir, version := a.into, a.next.version+1
	data, err := a.seal(kept)
	if err != nil {
		return err
	}
	draft := "." + a.id
	if _, err := a.write(draft, data); err != nil {
		return err
	}
	draft = path.Join(metadataDir, draft)
	if err := dir.SyncDir(metadataDir); err != nil {
		return err
	}
	if a.next.file != "" && !dir.Has(a.next.file) {
		return fs.ErrExist // so many writers were first that the next version may be gone too
	}
	if err := dir.Link(draft, versionFile(version)); err != nil {
		return err
	}
	a.visible = true
	err = errors.Join(dir.Remove(draft), dir.WriteNew(draft, []byte(strconv.Itoa(version))))
	if err == nil {
		err = dir.Rename(draft, hintFile)
	}
	if err = errors.Join(err, dir.SyncDir(metadataDir)); err != nil {
		return fmt.Errorf("the rows are committed as version %d, but: %w", version, err)
	}
	removeVersions(dir, version-kept-1)
	return nil
}
