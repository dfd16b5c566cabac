package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
)

// A client of the REST catalog writes its own files, and asks for changes to the metadata. Those are
// made to a [Draft]. The catalog takes the draft's [Outline] for the table's definition, and the draft
// is then published under that definition.

// The reasons for refusing a client's request.
var (
	// ErrInvalid reports a request that no state of the table would allow.
	ErrInvalid = errors.New("invalid request")
	// ErrOutdated reports a request that was made for another state of the table.
	ErrOutdated = errors.New("the table has changed")
	// ErrUnsettled reports a commit that failed, but may stand.
	ErrUnsettled = errors.New("the commit may have been made")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

func outdated(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrOutdated, fmt.Errorf(format, args...))
}

// Loaded is a table as the REST catalog answers it.
type Loaded struct {
	// Location is the URI of the metadata file. It is empty if no file has this metadata.
	Location string                     `json:"metadata-location,omitempty"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

// loaded leaves out what only miniyt reads.
func (t *Table) loaded(m *metadata, file string) *Loaded {
	l := &Loaded{Metadata: maps.Clone(m.document)}
	if file != "" {
		l.Location = t.URI + "/" + file
	}
	properties := map[string]string{}
	maps.Copy(properties, m.Properties)
	delete(properties, ownerProperty)
	delete(properties, definitionProperty)
	delete(l.Metadata, checksumKey)
	l.Metadata["properties"] = toJSON(properties)
	return l
}

// Load returns the current metadata. If that lacks changes of the definition, the result has them, and
// no location. dir is nil if there is no folder.
func (t *Table) Load(dir storage.Dir, now time.Time) (*Loaded, error) {
	if dir == nil {
		dir = noDir{}
	}
	m, err := t.load(dir)
	switch {
	case err != nil:
		return nil, err
	case t.behind(m):
		return nil, ErrBehind
	case m.unwritten && !t.pending(m):
		return t.loaded(m, ""), nil
	case !t.pending(m):
		return t.loaded(m, m.file), nil
	}
	c, err := t.begin(dir, &attempt{}, now)
	if err != nil {
		return nil, err
	}
	return t.loaded(c.base, ""), nil
}

// noDir is a folder that does not exist, as far as planning looks at one.
type noDir struct{ storage.Dir }

func (noDir) List(string) ([]fs.DirEntry, error)              { return nil, fs.ErrNotExist }
func (noDir) Walk(string, func(string, int64) error) error    { return nil }
func (noDir) OpenRegular(string) (storage.File, int64, error) { return nil, 0, fs.ErrNotExist }

// Settle writes the changes of the definition that the metadata lacks, and the first metadata if there
// is none. The caller holds the folder's lock.
func (t *Table) Settle(dir storage.Dir, now time.Time) error {
	if m, err := t.load(dir); err != nil || !t.pending(m) {
		return err
	}
	_, err := t.commit(dir, "", now, func(*commit) error { return nil })
	return err
}

// Draft is the next version of a table's metadata.
type Draft struct {
	table   *Table // as it was defined, or zero if it is new
	m       *metadata
	at      int64 // in milliseconds
	outline *Outline

	// What the updates have done.
	added    map[family]int64 // the id of the last of each family
	schemas  []tableSchema
	reshaped bool     // a schema, a spec or a sort order was chosen
	files    []string // that they name
	places   []string // where they say that the table lies
	setKeys  []string // of the properties
}

func newDraft(t *Table, m *metadata, now time.Time) *Draft {
	delete(m.document, checksumKey)
	return &Draft{table: t, m: m, at: max(now.UnixMilli(), m.LastUpdated), added: map[family]int64{}}
}

// Edit returns a draft that is the newest metadata. The caller has called [Table.Settle], and holds the
// folder's lock.
func (t *Table) Edit(dir storage.Dir, now time.Time) (*Draft, error) {
	m, err := t.load(dir)
	if err != nil {
		return nil, err
	}
	if t.foreign(m) || t.MetadataURI != "" {
		return nil, invalid("%w; drop the table and register it to take it over", errForeign)
	}
	return newDraft(t, m, now), nil
}

// SamePlace reports whether two URIs name one folder.
func SamePlace(a, b string) bool {
	name, inside := storage.NameIn(a, strings.TrimRight(b, "/")+"/file")
	return inside && name == "file"
}

// Location returns where the draft says that the table lies, or "".
func (d *Draft) Location() string { return d.m.Location }

// Outline returns what the catalog is to hold of the draft.
func (d *Draft) Outline() (_ *Outline, err error) {
	if d.outline, err = d.table.outline(d.m); err != nil {
		return nil, invalid("%w", err)
	}
	return d.outline, nil
}

// bind puts the draft under t, which was defined by its outline, and checks that it keeps to t's folder.
func (d *Draft) bind(t *Table) error {
	m := d.m
	for _, place := range d.places {
		if !SamePlace(t.URI, place) {
			return invalid("the table lies in %s, and cannot be moved to %.256q", t.URI, place)
		}
	}
	for _, file := range d.files {
		if _, inside := storage.NameIn(t.URI, file); !inside {
			return invalid("%.256q is outside the table's folder, %s", file, t.URI)
		}
	}
	for _, key := range d.setKeys {
		if value, set := m.Properties[key]; set && t.leadsOutside(key, value) {
			return invalid("the property %s leads outside the table's folder, %s", key, t.URI)
		}
	}
	if m.file == "" {
		m.Location = t.URI
		m.set(object{"location": t.URI, "table-uuid": cmp.Or(m.UUID, uuid.NewString()), "last-updated-ms": d.at})
	}
	columns := make([]field.Field, len(t.Columns))
	for i := range columns {
		columns[i] = withIDs(t.Columns[i], d.outline.Columns[i].Field)
	}
	m.definition = definition{Shared: true, Since: m.definition.Since}
	m.definition = t.define(m.asWritten(columns), m)
	m.definition.Spec = d.outline.spec
	m.Properties[ownerProperty] = t.ID
	m.setDefinition(m.definition)
	return nil
}

// Preview returns the draft as t, which its outline has defined, and writes nothing.
func (d *Draft) Preview(t *Table) (*Loaded, error) {
	if err := d.bind(t); err != nil {
		return nil, err
	}
	return t.loaded(d.m, ""), nil
}

// Publish makes the draft the metadata of t, which its outline has defined. The caller holds the
// folder's lock.
func (d *Draft) Publish(t *Table, dir storage.Dir) (*Loaded, error) {
	kept, err := t.keptVersions()
	if err != nil {
		return nil, invalid("%w", err)
	}
	if err := d.bind(t); err != nil {
		return nil, err
	}
	if d.m.file == "" {
		if err := t.CheckVacant(dir); err != nil {
			return nil, err
		}
	}
	visible, err := race(dir, "", func(try *attempt) error {
		try.tie, try.next, try.at = t.Tie, d.m, d.at
		err := try.publish(kept)
		if errors.Is(err, fs.ErrExist) {
			return outdated("another writer has committed")
		}
		return err
	})
	if visible && err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsettled, err)
	}
	return t.loaded(d.m, versionFile(d.m.version+1)), err
}

// CheckVacant refuses a new table a folder that has more than the files of a staged one.
func (t *Table) CheckVacant(dir storage.Dir) error {
	if err := checkEmpty(dir); err != nil {
		return invalid("a table cannot be created in %s: %w", t.URI, err)
	}
	return nil
}

// finish reads the edited document again, so that nothing is published that cannot be read.
func (d *Draft) finish() error {
	old := d.m
	if old.current(schemas) == nil {
		return invalid("the table has no current schema")
	}
	if err := old.fillDefaults(); err != nil {
		return invalid("%w", err)
	}
	old.conform()
	old.set(object{"location": old.Location, "properties": old.Properties})
	m := &metadata{file: old.file, version: old.version, definition: old.definition}
	if err := m.decode(toJSON(old.document)); err != nil {
		return invalid("the metadata would be unsound: %w", err)
	}
	m.text = old.text
	d.m = m
	for _, s := range d.schemas {
		if err := s.check(m.FormatVersion); err != nil {
			return invalid("%w", err)
		}
	}
	if !d.reshaped {
		return nil
	}
	if err := m.checkLayout(); err != nil {
		return invalid("%w", err)
	}
	return nil
}

// fillDefaults gives a table that has no spec, or no sort order, the one that means none.
func (m *metadata) fillDefaults() (err error) {
	for _, f := range []family{specs, orders} {
		if items, _ := m.items(f.list); len(items) == 0 { // adding reports a list that is none
			err = errors.Join(err, m.add(f.list, object{f.id: 0, "fields": []object{}}))
			m.set(object{f.current: 0})
		}
		if err == nil && m.current(f) == nil {
			err = fmt.Errorf("the table has no default %s", f.noun)
		}
	}
	return err
}
