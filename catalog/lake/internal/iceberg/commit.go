package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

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
}

// commit writes the next version: the newest, with the table's definition and with what change does
// to it. If another writer is first, the files that change wrote are removed, and it runs again on
// that writer's version. visible says that the version may stand, even if there is an error. The caller
// holds the folder's lock.
//
// id is that of the stage, or "". The files of the commit have it in their names, by which
// [Table.Collect] finds what a crash leaves.
func (t *Table) commit(dir storage.Dir, id string, now time.Time, change func(*commit) error) (visible bool, _ error) {
	return race(dir, id, func(try *attempt) error {
		c, err := t.begin(dir, try, now)
		if err != nil {
			return err
		}
		if err := change(c); err != nil {
			return err
		}
		return try.publish(c.kept)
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
	if errors.Is(err, errForeign) || errors.Is(err, ErrBehind) {
		return nil
	}
	return err
}

// begin plans an attempt, and puts the table's definition into its document.
func (t *Table) begin(dir storage.Dir, try *attempt, now time.Time) (*commit, error) {
	plan, err := t.plan(dir)
	if err != nil {
		return nil, err
	}
	if plan.base.file == "" {
		plan.base = t.firstMetadata()
	}
	m := plan.base
	try.tie, try.next, try.at = t.Tie, m, max(now.UnixMilli(), m.LastUpdated)
	c := &commit{appender: plan, attempt: try}
	if err := c.redefine(); err != nil {
		return nil, err
	}
	if m.file == "" { // a fork may go on seeing it so
		m.text = toJSON(m.document)
	}
	return c, nil
}

func (t *Table) firstMetadata() *metadata {
	m := blank(usualFormat)
	m.Location, m.Properties[ownerProperty] = t.URI, t.ID
	// The UUID is the same before the metadata is written, as a fork may never write it.
	m.set(object{"table-uuid": uuid.NewSHA1(uuid.NameSpaceOID, []byte(t.ID)).String(), "location": t.URI})
	return m
}

func (c *commit) redefine() (err error) {
	m := c.base
	lastPartitionID := max(m.LastPartitionID, firstPartitionID-1)
	for _, f := range c.spec.Fields {
		lastPartitionID = max(lastPartitionID, f.FieldID)
	}
	m.set(object{
		"last-updated-ms": c.at, "last-column-id": c.lastColumnID, "last-partition-id": lastPartitionID,
		schemas.current: c.schema.ID, specs.current: c.defaultSpec,
	})
	m.setDefinition(c.definition)
	if !slices.ContainsFunc(m.Schemas, func(s tableSchema) bool { return s.ID == c.schema.ID }) {
		err = m.add(schemas.list, c.schema)
	}
	if !slices.ContainsFunc(m.Specs, func(s spec) bool { return s.ID == c.spec.ID }) {
		err = errors.Join(err, m.add(specs.list, c.spec))
	}
	if m.file == "" {
		err = errors.Join(err, m.fillDefaults())
	}
	m.conform()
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
	tie     *Tie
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
	if m := a.next; a.tie != nil && a.tie.Replaced != nil && m.text != nil {
		a.tie.Replaced(&Pin{file: m.file, version: m.version, text: m.text})
	}
	if err := dir.Link(draft, versionFile(version)); err != nil {
		a.visible = errors.Is(err, storage.ErrUncertain) // so its files must stay
		return err
	}
	a.visible = true
	err = errors.Join(dir.Remove(draft), dir.WriteNew(draft, []byte(strconv.Itoa(version))))
	if err == nil {
		err = dir.Rename(draft, hintFile)
	}
	if err = errors.Join(err, dir.SyncDir(metadataDir)); err != nil {
		return fmt.Errorf("the change is committed as version %d, but: %w", version, err)
	}
	if !strings.EqualFold(a.next.Properties["write.metadata.delete-after-commit.enabled"], "false") {
		removeVersions(dir, version-kept-1)
	}
	return nil
}
