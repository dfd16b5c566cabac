package iceberg

import (
	"cmp"
	"encoding/json"
	"strings"
)

// requirement is a state of the table that a client's updates were made for.
type requirement item

const assertCreate = "assert-create"

// numberRequirements gives, by type, the key of the number in the requirement and in the metadata.
var numberRequirements = map[string][2]string{
	"assert-current-schema-id":          {"current-schema-id", "current-schema-id"},
	"assert-last-assigned-field-id":     {"last-assigned-field-id", "last-column-id"},
	"assert-default-spec-id":            {"default-spec-id", "default-spec-id"},
	"assert-last-assigned-partition-id": {"last-assigned-partition-id", "last-partition-id"},
	"assert-default-sort-order-id":      {"default-sort-order-id", "default-sort-order-id"},
}

// text returns "" for what is absent, or no string.
func text(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}

func (r requirement) check(m *metadata) error {
	kind := text(r["type"])
	switch kind {
	case assertCreate:
		if m.file != "" {
			return outdated("it already exists")
		}
		return nil
	case "assert-table-uuid":
		if want := text(r["uuid"]); want == "" {
			return invalid("%s needs uuid", kind)
		} else if !strings.EqualFold(want, m.UUID) {
			return outdated("its UUID is %s, not %.64s", m.UUID, want)
		}
		return nil
	case "assert-ref-snapshot-id":
		return r.checkRef(m)
	}
	keys, known := numberRequirements[kind]
	if !known {
		return invalid("there is no requirement %.64q", kind)
	}
	var want int64
	if !isSet(r[keys[0]]) || json.Unmarshal(r[keys[0]], &want) != nil {
		return invalid("%s needs the number %s", kind, keys[0])
	}
	if is := number(m.document[keys[1]]); is != want {
		return outdated("its %s is %d, not %d", keys[1], is, want)
	}
	return nil
}

func (r requirement) checkRef(m *metadata) error {
	var want *int64
	name := text(r["ref"])
	if name == "" || isSet(r["snapshot-id"]) && json.Unmarshal(r["snapshot-id"], &want) != nil {
		return invalid("assert-ref-snapshot-id needs ref, and a number or null as snapshot-id")
	}
	head, exists := m.Refs[name]
	if name == mainBranch && m.hasSnapshot() { // older writers have no refs
		head.SnapshotID, exists = m.CurrentSnapshot, true
	}
	switch kind := cmp.Or(head.Type, "branch"); {
	case want == nil && exists:
		return outdated("%s %.64s has been created", kind, name)
	case want != nil && !exists:
		return outdated("it has no branch or tag %.64s", name)
	case want != nil && *want != head.SnapshotID:
		return outdated("%s %.64s is at snapshot %d, not %d", kind, name, head.SnapshotID, *want)
	}
	return nil
}
