package iceberg

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// This file starts the drafts of tables that the catalog does not have yet.

const usualFormat = 2

// NewDraft returns the draft of a table that the updates of a commit build.
func NewDraft(ctx context.Context, r *Request, now time.Time) (*Draft, error) {
	if len(r.requirements) > 1 {
		return nil, invalid("%s goes with no other requirement", assertCreate)
	}
	d := newDraft(&Table{}, blank(usualFormat), now)
	return d, d.Apply(ctx, r)
}

// Creation is the body of a request to create a table.
type Creation struct {
	Name       string            `json:"name"`
	Location   string            `json:"location"`
	Schema     *tableSchema      `json:"schema"`
	Spec       transformed       `json:"partition-spec"`
	Order      transformed       `json:"write-order"`
	Staged     bool              `json:"stage-create"`
	Properties map[string]string `json:"properties"`
}

// ParseCreation reads the body of a request to create a table, and returns it with the table's draft.
// The fields get new ids, as clients expect.
func ParseCreation(ctx context.Context, body []byte, now time.Time) (*Creation, *Draft, error) {
	c := &Creation{}
	if err := json.Unmarshal(body, c); err != nil {
		return nil, nil, invalid("%w", err)
	}
	if c.Schema == nil {
		return nil, nil, invalid("a table needs a schema")
	}
	version, err := c.takeFormatVersion()
	if err != nil {
		return nil, nil, err
	}
	if err := c.renumber(); err != nil {
		return nil, nil, err
	}
	var schema item
	_ = json.Unmarshal(toJSON(c.Schema), &schema) // it is an object
	last := new(int64(-1))
	d, err := NewDraft(ctx, &Request{updates: []update{
		{Action: "upgrade-format-version", FormatVersion: version},
		{Action: "add-schema", Schema: schema},
		{Action: "set-current-schema", SchemaID: last},
		{Action: "add-spec", Spec: item{"fields": toJSON(c.Spec.Fields)}},
		{Action: "set-default-spec", SpecID: last},
		{Action: "add-sort-order", SortOrder: item{"fields": toJSON(c.Order.Fields)}},
		{Action: "set-default-sort-order", SortOrderID: last},
		{Action: "set-properties", Updates: c.Properties},
	}}, now)
	return c, d, err
}

func (c *Creation) takeFormatVersion() (int, error) {
	const property = "format-version"
	text, given := c.Properties[property]
	if !given {
		return usualFormat, nil
	}
	delete(c.Properties, property)
	version, err := strconv.Atoi(text)
	if err != nil {
		return 0, invalid("the property %s must be a number", property)
	}
	return version, nil
}

func (c *Creation) renumber() error {
	r := renumberer{ids: map[int]int{}}
	r.members(c.Schema.Fields)
	if len(r.ids) != r.last {
		return invalid("the schema repeats the id of a field")
	}
	c.Schema.ID = 0
	for i, id := range c.Schema.IdentifierIDs {
		c.Schema.IdentifierIDs[i] = r.ids[id]
	}
	for _, f := range slices.Concat(c.Spec.Fields, c.Order.Fields) {
		id, known := r.ids[int(number(f["source-id"]))]
		if !known || f == nil {
			return invalid("the schema has no field %.32s to partition or sort by", f["source-id"])
		}
		f["source-id"] = toJSON(id)
		delete(f, "field-id")
	}
	return nil
}

// renumberer counts from 1: first the members of a struct, then the parts of each.
type renumberer struct {
	ids  map[int]int // the new ones, by the old
	last int
}

func (r *renumberer) take(id *int) {
	r.last++
	r.ids[*id], *id = r.last, r.last
}

func (r *renumberer) members(members []member) {
	for i := range members {
		r.take(&members[i].ID)
	}
	for i := range members {
		r.parts(&members[i].Type)
	}
}

func (r *renumberer) parts(t *dataType) {
	switch n := t.nested; {
	case n == nil:
	case n.Element != nil:
		r.take(&n.ElementID)
		r.parts(n.Element)
	case n.Key != nil && n.Value != nil:
		r.take(&n.KeyID)
		r.take(&n.ValueID)
		r.parts(n.Key)
		r.parts(n.Value)
	default:
		r.members(n.Fields)
	}
}

// Adopt returns the draft of a table that goes on from a metadata file in its folder. It also returns
// the catalog's id of the table that made the newest metadata there, if there is one.
func Adopt(ctx context.Context, dir storage.Dir, file string, now time.Time) (_ *Draft, owner string, _ error) {
	m, err := readMetadata(dir, file)
	if err != nil {
		return nil, "", invalid("%w", err)
	}
	v, err := listVersions(dir)
	if err != nil && v.newest == "" { // the file settles which of two histories counts
		return nil, "", err
	}
	if newest, err := readMetadata(dir, v.newest); err == nil {
		owner = newest.Properties[ownerProperty]
	}
	m.version, m.text = max(v.number, readHint(dir)), nil
	m.definition.Since = m.version + 1
	m.Properties = withoutOwn(m.Properties)
	d := newDraft(&Table{}, m, now)
	d.places, d.setKeys = []string{m.Location}, pathProperties
	for _, s := range m.Snapshots {
		if s.ManifestList == "" {
			return nil, "", invalid("snapshot %d has no manifest-list", s.ID)
		}
		d.files = append(d.files, s.ManifestList)
	}
	if err := d.Apply(ctx, &Request{updates: m.modernize()}); err != nil {
		return nil, "", fmt.Errorf("%s: %w", file, err)
	}
	if err := d.m.schema().check(d.m.FormatVersion); err != nil {
		return nil, "", invalid("%s: %w", file, err)
	}
	return d, owner, nil
}

func withoutOwn(properties map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, properties)
	for _, key := range ownProperties {
		delete(kept, key)
	}
	return kept
}

// modernize gives metadata what the first writers of version 1 left out, partly by the updates that it returns.
func (m *metadata) modernize() (updates []update) {
	if m.UUID == "" {
		m.set(object{"table-uuid": uuid.NewString()})
	}
	last := new(int64(-1))
	if len(m.Schemas) == 0 {
		var schema item
		_ = json.Unmarshal(m.document["schema"], &schema) // it has been read as one
		updates = append(updates, update{Action: "add-schema", Schema: schema}, update{Action: "set-current-schema", SchemaID: last})
	}
	if fields := m.document["partition-spec"]; len(m.Specs) == 0 && fields != nil {
		updates = append(updates, update{Action: "add-spec", Spec: item{"fields": fields}}, update{Action: "set-default-spec", SpecID: last})
	}
	if _, named := m.Refs[mainBranch]; m.hasSnapshot() && !named {
		updates = append(updates, update{Action: "set-snapshot-ref", RefName: mainBranch, ref: ref{SnapshotID: m.CurrentSnapshot, Type: "branch"}})
	}
	return updates
}
