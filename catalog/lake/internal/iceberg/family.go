package iceberg

import (
	"encoding/json"
	"slices"
)

// family is one of the three lists of a document whose items are numbered, and of which one is in force.
type family struct{ noun, list, id, current string }

var (
	schemas = family{"schema", "schemas", "schema-id", "current-schema-id"}
	specs   = family{"partition spec", "partition-specs", "spec-id", "default-spec-id"}
	orders  = family{"sort order", "sort-orders", "order-id", "default-sort-order-id"}
)

// item is an object of a document, with every key that it came with.
type item map[string]json.RawMessage

// number returns -1 for what is absent, or no whole number.
func number(text json.RawMessage) int64 {
	n := int64(-1)
	_ = json.Unmarshal(text, &n) // which leaves n alone
	return n
}

// members returns nothing for a list that is none, which decoding has refused before.
func (m *metadata) members(f family) (items []item) {
	_ = json.Unmarshal(m.document[f.list], &items)
	return items
}

// find returns the item that has this id, or nil.
func (m *metadata) find(f family, id int64) item {
	items := m.members(f)
	if i := slices.IndexFunc(items, func(it item) bool { return number(it[f.id]) == id }); i >= 0 && id >= 0 {
		return items[i]
	}
	return nil
}

func (m *metadata) current(f family) item { return m.find(f, number(m.document[f.current])) }

// content returns the same text for two items that differ only in their ids and their spelling.
func (f family) content(it item) string {
	var plain object
	_ = json.Unmarshal(toJSON(it), &plain) // it was decoded before
	delete(plain, f.id)
	for key, value := range plain {
		if list, isList := value.([]any); value == nil || isList && len(list) == 0 {
			delete(plain, key)
		}
	}
	return string(toJSON(plain))
}

// include adds an item unless an equal one is there. It keeps the id that the client has given it, by
// which the client's files know it, if that is free and at least the given one.
func (d *Draft) include(f family, it item, least int64) error {
	content, id, next := f.content(it), number(it[f.id]), least
	for _, known := range d.m.members(f) {
		knownID := number(known[f.id])
		if f.content(known) == content {
			d.added[f] = knownID
			return nil
		}
		if knownID == id {
			id = -1
		}
		next = max(next, knownID+1)
	}
	if id < least || id > maxFieldID {
		id = next
	}
	it[f.id], d.added[f] = toJSON(id), id
	return d.m.add(f.list, it)
}

// choose puts an item in force. The id -1 means the one that was added last.
func (d *Draft) choose(f family, given *int64) error {
	if given == nil {
		return invalid("it names no %s", f.noun)
	}
	id := *given
	if last, added := d.added[f]; added && id == -1 {
		id = last
	}
	if d.m.find(f, id) == nil {
		return invalid("the table has no %s %d", f.noun, id)
	}
	d.m.set(object{f.current: id})
	d.reshaped = true
	return nil
}

func (d *Draft) exclude(f family, ids []int64) error {
	if current := number(d.m.document[f.current]); slices.Contains(ids, current) {
		return invalid("%s %d is in force, and cannot be removed", f.noun, current)
	}
	return d.m.drop(f.list, f.id, setOf(ids...))
}

func setOf(ids ...int64) map[int64]bool {
	set := map[int64]bool{}
	for _, id := range ids {
		set[id] = true
	}
	return set
}
