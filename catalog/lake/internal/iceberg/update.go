package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// maxUpdates bounds a commit, each of whose updates may rewrite a whole list of the metadata.
const maxUpdates = 1000

// Request is the body of a commit.
type Request struct {
	requirements []requirement
	updates      []update
}

// update has the keys of all actions.
type update struct {
	Action              string            `json:"action"`
	UUID                string            `json:"uuid"`
	FormatVersion       int               `json:"format-version"`
	Schema              item              `json:"schema"`
	LastColumnID        int32             `json:"last-column-id"`
	SchemaID            *int64            `json:"schema-id"`
	SchemaIDs           []int64           `json:"schema-ids"`
	Spec                item              `json:"spec"`
	SpecID              *int64            `json:"spec-id"`
	SpecIDs             []int64           `json:"spec-ids"`
	SortOrder           item              `json:"sort-order"`
	SortOrderID         *int64            `json:"sort-order-id"`
	Snapshot            item              `json:"snapshot"`
	SnapshotIDs         []int64           `json:"snapshot-ids"`
	RefName             string            `json:"ref-name"`
	Location            string            `json:"location"`
	Updates             map[string]string `json:"updates"`
	Removals            []string          `json:"removals"`
	Statistics          item              `json:"statistics"`
	PartitionStatistics item              `json:"partition-statistics"`
	EncryptionKey       item              `json:"encryption-key"`
	KeyID               string            `json:"key-id"`
	ref
}

// ParseRequest reads the body of a commit.
func ParseRequest(body []byte) (*Request, error) {
	var given struct {
		Requirements []requirement     `json:"requirements"`
		Updates      []json.RawMessage `json:"updates"`
	}
	if err := json.Unmarshal(body, &given); err != nil {
		return nil, invalid("%w", err)
	}
	if given.Requirements == nil && given.Updates == nil {
		return nil, invalid("a commit needs requirements and updates")
	}
	r := &Request{requirements: given.Requirements}
	for _, text := range given.Updates {
		var u update
		if err := json.Unmarshal(text, &u); err != nil {
			return nil, invalid("%w", err)
		}
		// Some clients expire each snapshot by an update of its own.
		if last := len(r.updates) - 1; last >= 0 && u.Action == "remove-snapshots" && r.updates[last].Action == u.Action {
			r.updates[last].SnapshotIDs = append(r.updates[last].SnapshotIDs, u.SnapshotIDs...)
		} else if r.updates = append(r.updates, u); len(r.updates) > maxUpdates {
			return nil, invalid("a commit has at most %d updates", maxUpdates)
		}
	}
	return r, nil
}

// Creates reports whether the commit is to create its table.
func (r *Request) Creates() bool {
	return slices.ContainsFunc(r.requirements, func(r requirement) bool { return text(r["type"]) == assertCreate })
}

// Empty reports whether the commit changes nothing.
func (r *Request) Empty() bool { return len(r.updates) == 0 }

// Apply checks all the requirements of a commit, and then makes its updates. After an error the draft
// must be dropped.
func (d *Draft) Apply(ctx context.Context, r *Request) error {
	m, before := d.m, d.m.CurrentSnapshot
	if m.file != "" && d.table.URI != "" && !SamePlace(d.table.URI, m.Location) {
		return invalid("the table has moved from %s, where clients would write, to %s", m.Location, d.table.URI)
	}
	for _, required := range r.requirements {
		if err := required.check(m); err != nil {
			return err
		}
	}
	for _, u := range r.updates {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.apply(&u); err != nil {
			return fmt.Errorf("%.64s: %w", u.Action, err)
		}
	}
	// Only where main ends up goes into the log: no reader has seen the steps between.
	if m.hasSnapshot() && m.CurrentSnapshot != before {
		if err := m.advance(m.CurrentSnapshot, d.becameCurrent(m.snapshot(m.CurrentSnapshot))); err != nil {
			return err
		}
	}
	return d.finish()
}

// becameCurrent gives a new snapshot its own time, by which clients travel to it, as far as that keeps
// the log in order.
func (d *Draft) becameCurrent(s *Snapshot) int64 {
	if s == nil || !slices.Contains(d.files, s.ManifestList) {
		return d.at
	}
	at := min(s.Time, d.at)
	for _, entry := range d.m.SnapshotLog {
		at = max(at, entry.Time)
	}
	return at
}

func (d *Draft) apply(u *update) error {
	m := d.m
	switch u.Action {
	case "assign-uuid":
		return d.assignUUID(u.UUID)
	case "upgrade-format-version":
		return d.upgrade(u.FormatVersion)
	case "add-schema":
		return d.addSchema(u.Schema, int(u.LastColumnID))
	case "set-current-schema":
		return d.choose(schemas, u.SchemaID)
	case "remove-schemas":
		return d.exclude(schemas, u.SchemaIDs)
	case "add-spec":
		return d.addSpec(u.Spec)
	case "set-default-spec":
		return d.choose(specs, u.SpecID)
	case "remove-partition-specs":
		return d.exclude(specs, u.SpecIDs)
	case "add-sort-order":
		return d.addSortOrder(u.SortOrder)
	case "set-default-sort-order":
		return d.choose(orders, u.SortOrderID)
	case "add-snapshot":
		return d.addSnapshot(u.Snapshot)
	case "set-snapshot-ref":
		return d.setRef(u.RefName, u.ref)
	case "remove-snapshots":
		return m.removeSnapshots(u.SnapshotIDs...)
	case "remove-snapshot-ref":
		return m.removeRef(u.RefName)
	case "set-location":
		return d.setLocation(u.Location)
	case "set-properties":
		return d.setProperties(u.Updates)
	case "remove-properties":
		for _, key := range u.Removals {
			delete(m.Properties, key)
		}
		return nil
	case "set-statistics":
		return d.setStatistics("statistics", u.Statistics)
	case "remove-statistics":
		return m.drop("statistics", "snapshot-id", setOf(u.SnapshotID))
	case "set-partition-statistics":
		return d.setStatistics("partition-statistics", u.PartitionStatistics)
	case "remove-partition-statistics":
		return m.drop("partition-statistics", "snapshot-id", setOf(u.SnapshotID))
	case "add-encryption-key":
		return d.setKey(text(u.EncryptionKey["key-id"]), u.EncryptionKey)
	case "remove-encryption-key":
		return d.setKey(u.KeyID, nil)
	}
	return invalid("there is no such update")
}

func (d *Draft) assignUUID(given string) error {
	id, err := uuid.Parse(given)
	switch {
	case err != nil:
		return invalid("%.64q is no UUID", given)
	case d.m.file == "":
		d.m.set(object{"table-uuid": id.String()})
	case !strings.EqualFold(id.String(), d.m.UUID):
		return invalid("the UUID of a table cannot change")
	}
	return nil
}

func (d *Draft) upgrade(version int) error {
	switch {
	case version < 1 || version > newestFormat:
		return invalid("the format version must be 1 to %d, not %d", newestFormat, version)
	case version < d.m.FormatVersion && d.m.file != "":
		return invalid("the format version cannot go back from %d to %d", d.m.FormatVersion, version)
	}
	d.m.FormatVersion = version
	return nil
}

// decodeItem reads the keys of an item that are known.
func decodeItem(it item, noun string, into any) error {
	if it == nil {
		return invalid("it has no %s", noun)
	}
	if err := json.Unmarshal(toJSON(it), into); err != nil {
		return invalid("%s: %w", noun, err)
	}
	return nil
}

func (d *Draft) addSchema(it item, lastColumnID int) error {
	var s tableSchema
	if err := decodeItem(it, "schema", &s); err != nil {
		return err
	}
	m := d.m
	m.LastColumnID = max(m.LastColumnID, lastColumnID)
	eachMember(s.Fields, func(f member) { m.LastColumnID = max(m.LastColumnID, f.ID) })
	m.set(object{"last-column-id": m.LastColumnID})
	d.schemas = append(d.schemas, s)
	it["type"] = toJSON("struct")
	return d.include(schemas, it, 0)
}

// transformed are the fields of a spec or of a sort order.
type transformed struct {
	Fields []item `json:"fields"`
}

func decodeTransformed(it item, noun string) ([]item, error) {
	given := transformed{Fields: []item{}}
	if err := decodeItem(it, noun, &given); err != nil {
		return nil, err
	}
	for _, it := range given.Fields {
		var f specField
		if err := decodeItem(it, "field", &f); err != nil {
			return nil, err
		}
		if !f.Transform.known() {
			return nil, invalid("there is no transform %.64q", f.Transform.Name)
		}
	}
	return append([]item{}, given.Fields...), nil
}

func (d *Draft) addSpec(it item) error {
	fields, err := decodeTransformed(it, "spec")
	if err != nil {
		return err
	}
	last := max(number(d.m.document["last-partition-id"]), firstPartitionID-1)
	for _, f := range fields {
		last = max(last, number(f["field-id"]))
	}
	for _, f := range fields {
		if !isSet(f["field-id"]) {
			last++
			f["field-id"] = toJSON(last)
		}
	}
	if last > maxFieldID {
		return invalid("%d is too high for the id of a field", last)
	}
	d.m.set(object{"last-partition-id": last})
	it["fields"] = toJSON(fields)
	return d.include(specs, it, 0)
}

func (d *Draft) addSortOrder(it item) error {
	fields, err := decodeTransformed(it, "sort-order")
	if err != nil {
		return err
	}
	for _, f := range fields {
		direction, nulls := text(f["direction"]), text(f["null-order"])
		if direction != "asc" && direction != "desc" || nulls != "nulls-first" && nulls != "nulls-last" {
			return invalid("a field needs the direction asc or desc, and the null-order nulls-first or nulls-last")
		}
	}
	it["fields"] = toJSON(fields)
	if len(fields) > 0 {
		return d.include(orders, it, 1)
	}
	it[orders.id] = toJSON(0) // which is kept for no order
	return d.include(orders, it, 0)
}

var operations = []string{"append", "replace", "overwrite", "delete"}

func (d *Draft) addSnapshot(it item) error {
	var s Snapshot
	if err := decodeItem(it, "snapshot", &s); err != nil {
		return err
	}
	m := d.m
	switch {
	case s.ID == 0 || s.ID == -1 || s.ManifestList == "" || !isSet(it["timestamp-ms"]):
		return invalid("a snapshot needs snapshot-id, timestamp-ms and manifest-list")
	case s.Summary != nil && !slices.Contains(operations, s.Summary["operation"]):
		return invalid("the operation of a snapshot must be one of %q", operations)
	case s.Sequence < 0 || s.Sequence > math.MaxInt64/2:
		return invalid("%d is no sequence number", s.Sequence)
	case m.snapshot(s.ID) != nil:
		return invalid("the table already has snapshot %d", s.ID)
	// A snapshot with no parent builds on no other, so its number need not be the highest.
	case m.FormatVersion > 1 && s.Sequence <= m.LastSequence && s.ParentID != 0:
		return outdated("its last sequence number is %d, and that of the snapshot %d", m.LastSequence, s.Sequence)
	}
	if err := d.countRows(s); err != nil {
		return err
	}
	m.LastSequence = max(m.LastSequence, s.Sequence)
	m.Snapshots = append(m.Snapshots, s)
	d.files = append(d.files, s.ManifestList)
	return m.add("snapshots", it)
}

// countRows gives out the ids of a snapshot's rows.
func (d *Draft) countRows(s Snapshot) error {
	m := d.m
	switch {
	case m.FormatVersion < 3:
		return nil
	case s.FirstRowID == nil || s.AddedRows == nil || *s.AddedRows < 0 || *s.FirstRowID > math.MaxInt64-*s.AddedRows:
		return invalid("in format version 3, a snapshot needs first-row-id and added-rows")
	case *s.FirstRowID < m.NextRowID:
		return outdated("its next row id is %d, and the first of the snapshot %d", m.NextRowID, *s.FirstRowID)
	}
	m.NextRowID = *s.FirstRowID + *s.AddedRows
	m.set(object{"next-row-id": m.NextRowID})
	return nil
}

func positive[T int | int64](n *T) bool { return n == nil || *n > 0 }

func (d *Draft) setRef(name string, r ref) error {
	m := d.m
	switch {
	case name == "" || r.Type != "branch" && r.Type != "tag":
		return invalid("it needs ref-name, and the type branch or tag")
	case r.Type == "tag" && (name == mainBranch || r.MinSnapshots != nil || r.MaxSnapshotAge != nil):
		return invalid("a tag keeps no other snapshots, and cannot be named main")
	case !positive(r.MinSnapshots) || !positive(r.MaxSnapshotAge) || !positive(r.MaxRefAge):
		return invalid("the ages and the count of a ref must be positive")
	case m.snapshot(r.SnapshotID) == nil:
		return invalid("the table has no snapshot %d", r.SnapshotID)
	}
	if m.Refs == nil {
		m.Refs = map[string]ref{}
	}
	m.Refs[name] = r
	if name == mainBranch {
		m.CurrentSnapshot = r.SnapshotID
		m.set(object{"current-snapshot-id": r.SnapshotID})
	}
	return setIn(m.document, r, "refs", name)
}

func (d *Draft) setLocation(location string) error {
	if location == "" {
		return invalid("it has no location")
	}
	d.places = append(d.places, location)
	if d.m.file == "" {
		d.m.Location = location
	}
	return nil
}

func (d *Draft) setProperties(properties map[string]string) error {
	for _, key := range ownProperties {
		if _, given := properties[key]; given {
			return invalid("the property %s is reserved", key)
		}
	}
	maps.Copy(d.m.Properties, properties)
	d.setKeys = slices.AppendSeq(d.setKeys, maps.Keys(properties))
	return nil
}

func (d *Draft) setStatistics(list string, it item) error {
	var file struct {
		SnapshotID *int64 `json:"snapshot-id"`
		Path       string `json:"statistics-path"`
		Size       *int64 `json:"file-size-in-bytes"`
	}
	if err := decodeItem(it, list, &file); err != nil {
		return err
	}
	if file.SnapshotID == nil || file.Path == "" || file.Size == nil {
		return invalid("a file of statistics needs snapshot-id, statistics-path and file-size-in-bytes")
	}
	d.files = append(d.files, file.Path)
	if err := d.m.drop(list, "snapshot-id", setOf(*file.SnapshotID)); err != nil {
		return err
	}
	return d.m.add(list, it)
}

// setKey replaces an encryption key, or removes it if key is nil. Only clients use them.
func (d *Draft) setKey(id string, key item) error {
	if id == "" {
		return invalid("it has no key-id")
	}
	keys := family{list: "encryption-keys"}
	kept := slices.DeleteFunc(append([]item{}, d.m.members(keys)...), func(it item) bool { return text(it["key-id"]) == id })
	if key != nil {
		kept = append(kept, key)
	}
	d.m.set(object{keys.list: kept})
	return nil
}
