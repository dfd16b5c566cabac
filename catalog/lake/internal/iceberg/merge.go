package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A commit applies to the current metadata only what has changed in the catalog since the last
// definition, so it keeps what other writers have done meanwhile. In the names of this file, was is
// the last definition, theirs the current metadata, and ours the catalog.

func conflict(format string, args ...any) error {
	return fmt.Errorf("another writer has changed the Iceberg table, and its definition in the catalog must follow: "+format, args...)
}

// choose returns the one of two values that has changed, and false if both have, in different ways.
func choose[T any](was, theirs, ours T, equal func(a, b T) bool) (T, bool) {
	if equal(theirs, was) {
		return ours, true
	}
	return theirs, equal(ours, was) || equal(ours, theirs)
}

func mergeSchemas(was, theirs, ours tableSchema) (tableSchema, error) {
	fields, err := mergeMembers(was.Fields, theirs.Fields, ours.Fields)
	if err != nil {
		return ours, err
	}
	key, agreed := choose(was.IdentifierIDs, theirs.IdentifierIDs, ours.IdentifierIDs, slices.Equal)
	if !agreed {
		return ours, conflict("it has another primary key")
	}
	required := map[int]bool{}
	eachMember(fields, func(m member) { required[m.ID] = m.Required })
	for _, id := range key {
		if !required[id] {
			return ours, fmt.Errorf("field %d is in the Iceberg primary key, and so must exist and be required", id)
		}
	}
	return tableSchema{Type: "struct", Fields: fields, IdentifierIDs: key}, nil
}

func mergeMembers(was, theirs, ours []member) (merged []member, err error) {
	for _, m := range ours {
		if current := withID(theirs, m.ID); current.ID == 0 {
			m.Required = false // older files lack it
		} else if m, err = mergeMember(withID(was, m.ID), current, m); err != nil {
			return nil, err
		}
		merged = append(merged, m)
	}
	for _, m := range theirs {
		if withID(ours, m.ID).ID != 0 {
			continue
		}
		if dropped := withID(was, m.ID); knownAs(dropped, m) {
			continue
		} else if dropped.ID != 0 {
			return nil, conflict("%s is named %s", dropped.Name, m.Name)
		}
		// Our files leave it out, which must read as null.
		if m.Required || isSet(m.InitialDefault) || isSet(m.WriteDefault) {
			return nil, conflict("it has the field %s, which needs a value", m.Name)
		}
		merged = append(merged, m)
	}
	if slices.EqualFunc(was, ours, func(a, b member) bool { return a.ID == b.ID }) {
		position := map[int]int{}
		for i, m := range theirs {
			position[m.ID] = i
		}
		slices.SortStableFunc(merged, func(a, b member) int { return cmp.Compare(position[a.ID], position[b.ID]) })
	}
	return merged, checkNames(merged, theirs)
}

// checkNames lets names differ only in case if another writer has given them.
func checkNames(members, theirs []member) error {
	count := map[string]int{}
	for _, m := range members {
		count[strings.ToLower(m.Name)]++
	}
	for _, m := range members {
		if count[strings.ToLower(m.Name)] > 1 && withID(theirs, m.ID).Name != m.Name {
			return conflict("it has another field named %s", m.Name)
		}
	}
	return nil
}

// mergeMember takes a zero was for a field that the catalog takes over from another writer.
func mergeMember(was, theirs, ours member) (merged member, err error) {
	merged, agreed := theirs, true
	if was.ID != 0 && ours.Name != was.Name {
		merged.Name, agreed = ours.Name, standsFor(was.Name, theirs) || ours.Name == theirs.Name
	}
	if ours.Doc != was.Doc {
		merged.Doc = ours.Doc
	}
	if !agreed {
		return merged, conflict("%s is named %s", ours.Name, theirs.Name)
	}
	if was.ID != 0 && theirs.Required && !was.Required && !ours.Required {
		return merged, conflict("%s is required", theirs.Name)
	}
	merged.Required = theirs.Required && ours.Required
	switch {
	case !ours.Type.promotes(&theirs.Type) && !theirs.Type.promotes(&ours.Type):
		return merged, conflict("%s has the type %.64s", theirs.Name, toJSON(theirs.Type))
	case theirs.Type.nested != nil:
		var parts []member
		if parts, err = mergeMembers(was.Type.parts(), theirs.Type.parts(), ours.Type.parts()); err == nil {
			merged.Type = theirs.Type.withParts(parts)
		}
	case !ours.Type.promotes(&theirs.Type):
		merged.Type = ours.Type
	}
	return merged, err
}

// sameTransforms leaves aside the names and ids of partition fields.
func sameTransforms(a, b []specField) bool {
	return slices.EqualFunc(a, b, specField.sameTransform)
}

func (f specField) sameTransform(other specField) bool {
	return f.SourceID == other.SourceID && f.Transform == other.Transform
}

// checkSources refuses a schema that lacks a field by which the table is to be partitioned or sorted.
func (m *metadata) checkSources(next tableSchema, partitions []specField) error {
	sources := slices.Clone(partitions)
	for _, order := range m.SortOrders {
		if order.ID == m.DefaultSortOrder {
			sources = append(sources, order.Fields...)
		}
	}
	kept := map[int]bool{}
	eachMember(next.Fields, func(f member) { kept[f.ID] = true })
	var err error
	eachMember(m.fields(), func(f member) {
		if !kept[f.ID] && slices.ContainsFunc(sources, func(s specField) bool { return s.SourceID == f.ID }) {
			err = conflict("it is partitioned or sorted by %s", f.Name)
		}
	})
	return err
}
