package iceberg

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// This file refuses the schemas, specs and sort orders that would leave a table which no client can load.

// maxFieldID is below the ids that the format keeps for itself.
const maxFieldID = math.MaxInt32 - 200

// kind returns the name of a primitive type without its parameters.
func (t *dataType) kind() string {
	if i := strings.IndexAny(t.name, "(["); i >= 0 {
		return t.name[:i]
	}
	return t.name
}

var (
	newerKinds  = []string{"timestamp_ns", "timestamptz_ns", "unknown", "variant", "geometry", "geography"} // of version 3
	momentKinds = []string{"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"}
	dayKinds    = slices.Concat(momentKinds, []string{"date"})
	cutKinds    = []string{"int", "long", "decimal", "string", "binary"}
	hashKinds   = slices.Concat(dayKinds, cutKinds, []string{"time", "uuid", "fixed"})

	// sourceKinds are the types that each transform takes.
	sourceKinds = map[string][]string{
		"year": dayKinds, "month": dayKinds, "day": dayKinds, "hour": momentKinds, "truncate": cutKinds, "bucket": hashKinds,
		"identity": slices.Concat(hashKinds, []string{"boolean", "float", "double"}),
	}
)

func (t Transform) known() bool { return t.Name == "void" || sourceKinds[t.Name] != nil }

func (t Transform) takes(source *dataType) bool {
	return slices.Contains(sourceKinds[t.Name], source.kind())
}

func (s *tableSchema) check(formatVersion int) error {
	byID := map[int]member{}
	if err := checkMembers(s.Fields, formatVersion, byID); err != nil {
		return err
	}
	for i, id := range s.IdentifierIDs {
		f := byID[id]
		if !f.Required || f.Type.nested != nil || f.Type.name == "float" || f.Type.name == "double" || slices.Contains(s.IdentifierIDs[:i], id) {
			return fmt.Errorf("identifier field %d must be given once, and be required, primitive and not floating-point", id)
		}
	}
	return nil
}

func checkMembers(members []member, formatVersion int, byID map[int]member) error {
	if len(members) == 0 {
		return errors.New("a schema or a nested type has no fields")
	}
	names := map[string]bool{}
	for _, m := range members {
		if _, taken := byID[m.ID]; taken || m.ID < 1 || m.ID > maxFieldID {
			return fmt.Errorf("field %.64q needs an id of its own, from 1 to %d", m.Name, maxFieldID)
		}
		if m.Name == "" || names[m.Name] {
			return fmt.Errorf("field %d needs a name of its own", m.ID)
		}
		byID[m.ID], names[m.Name] = m, true
		if err := m.Type.check(formatVersion); err != nil {
			return fmt.Errorf("field %.64q: %w", m.Name, err)
		}
		if m.Type.nested == nil {
			continue
		}
		if err := checkMembers(m.Type.parts(), formatVersion, byID); err != nil {
			return err
		}
	}
	return nil
}

// check leaves the parts of the type aside.
func (t *dataType) check(formatVersion int) error {
	if n := t.nested; n != nil {
		list, pairs := n.Element != nil, n.Key != nil && n.Value != nil
		switch {
		case n.Type == "list" && list && n.ElementRequired != nil:
		case n.Type == "map" && pairs && !list && n.ValueRequired != nil:
		case n.Type == "struct" && !list && !pairs:
		default:
			return fmt.Errorf("%.64q is no list, map or struct, or lacks a part", n.Type)
		}
		return nil
	}
	newer := slices.Contains(newerKinds, t.kind())
	if _, known := t.primitive(); !known && !newer {
		return fmt.Errorf("there is no type %.64q", t.name)
	}
	if newer && formatVersion < 3 {
		return fmt.Errorf("the type %.64s needs format version 3", t.name)
	}
	return nil
}

// checkLayout checks the default spec and sort order against the current schema.
func (m *metadata) checkLayout() error {
	byID := map[int]member{}
	eachMember(m.fields(), func(f member) { byID[f.ID] = f })
	fields := m.specFields(m.DefaultSpec)
	names, ids := map[string]bool{}, map[int]bool{}
	for _, f := range fields {
		if f.Name == "" || names[f.Name] || f.FieldID < 1 || ids[f.FieldID] {
			return fmt.Errorf("partition field %.64q needs a name and an id of its own", f.Name)
		}
		names[f.Name], ids[f.FieldID] = true, true
	}
	for _, order := range m.SortOrders {
		if order.ID == m.DefaultSortOrder {
			fields = slices.Concat(fields, order.Fields)
		}
	}
	for _, f := range fields {
		source, exists := byID[f.SourceID]
		switch {
		case sourceKinds[f.Transform.Name] == nil: // void, or one of a registered table that is not known here
		case !exists:
			return fmt.Errorf("the table is partitioned or sorted by field %d, which its schema lacks", f.SourceID)
		case !f.Transform.takes(&source.Type):
			return fmt.Errorf("the transform %s does not take the type of %.64q", f.Transform.Name, source.Name)
		}
	}
	return nil
}
