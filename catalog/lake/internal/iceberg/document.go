package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// This file edits the document of a metadata file. An edit names what it changes, so that whatever
// else other writers have put there stays.

type object = map[string]any

const mainBranch = "main"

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

// items returns a list of the document, which may be absent.
func (m *metadata) items(key string) (items []json.RawMessage, err error) {
	if known := m.document[key]; known != nil {
		err = json.Unmarshal(known, &items)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return items, nil
}

// add appends an item to a list of the document.
func (m *metadata) add(key string, item any) error {
	items, err := m.items(key)
	if err == nil {
		m.document[key] = toJSON(append(items, toJSON(item)))
	}
	return err
}

// drop takes out of a list of the document the objects that have one of ids under idKey.
func (m *metadata) drop(key, idKey string, ids map[int64]bool) error {
	items, err := m.items(key)
	if len(items) == 0 {
		return err
	}
	m.document[key] = toJSON(slices.DeleteFunc(items, func(item json.RawMessage) bool {
		var fields map[string]json.RawMessage
		var id int64
		return json.Unmarshal(item, &fields) == nil && json.Unmarshal(fields[idKey], &id) == nil && ids[id]
	}))
	return nil
}

// keepLast shortens a list of the document to its last n items.
func (m *metadata) keepLast(key string, n int) error {
	items, err := m.items(key)
	if len(items) > n {
		m.document[key] = toJSON(items[len(items)-n:])
	}
	return err
}

// advance makes a snapshot the current one.
func (m *metadata) advance(id, at int64) error {
	m.CurrentSnapshot = id
	m.SnapshotLog = append(m.SnapshotLog, logEntry{id, at})
	m.set(object{"current-snapshot-id": id})
	return m.add("snapshot-log", logEntry{id, at})
}

// removeRef removes a branch or a tag. Without main, the table has no current snapshot.
func (m *metadata) removeRef(name string) error {
	if name == mainBranch {
		m.CurrentSnapshot = -1
		m.set(object{"current-snapshot-id": -1})
	}
	if _, known := m.Refs[name]; !known {
		return nil
	}
	delete(m.Refs, name)
	var refs map[string]json.RawMessage
	err := json.Unmarshal(m.document["refs"], &refs)
	delete(refs, name)
	m.set(object{"refs": refs})
	return err
}

// removeSnapshots removes snapshots, with the refs and the statistics that name them. It erases no file.
func (m *metadata) removeSnapshots(ids ...int64) (err error) {
	gone := setOf(ids...)
	m.Snapshots = slices.DeleteFunc(slices.Clone(m.Snapshots), func(s Snapshot) bool { return gone[s.ID] })
	for _, key := range []string{"snapshots", "statistics", "partition-statistics"} {
		err = errors.Join(err, m.drop(key, "snapshot-id", gone))
	}
	for name, r := range m.Refs {
		if gone[r.SnapshotID] {
			err = errors.Join(err, m.removeRef(name))
		}
	}
	if gone[m.CurrentSnapshot] {
		err = errors.Join(err, m.removeRef(mainBranch))
	}
	// Across a gap in the log, a read as of a time would find a snapshot that was not current then.
	for i, entry := range slices.Backward(m.SnapshotLog) {
		if gone[entry.SnapshotID] {
			m.SnapshotLog = m.SnapshotLog[i+1:]
			break
		}
	}
	return errors.Join(err, m.keepLast("snapshot-log", len(m.SnapshotLog)))
}

// toJSON encodes a value of this package, none of which can fail.
func toJSON(v any) json.RawMessage {
	data, _ := json.Marshal(v)
	return data
}

func sameJSON(a, b any) bool { return bytes.Equal(toJSON(a), toJSON(b)) }
