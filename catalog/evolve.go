package catalog

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/internal/hivetype"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/ypath"
)

// numberColumns gives each column of an Iceberg table its id: the one that it was given if the
// table had it, else that of the column of the same name, else one that it never had. The lake
// gives a column another id in the metadata if another writer has taken this one there.
func (r *record) numberColumns(old []Column) error {
	columns := r.Table.Columns
	if r.Table.lakeType() != Iceberg {
		for i := range columns {
			columns[i].ID = ""
		}
		return nil
	}
	known, byName, taken := map[string]bool{}, map[string]string{}, map[string]bool{}
	for _, c := range old {
		known[c.ID], byName[c.Name] = c.ID != "", c.ID
	}
	for i, c := range columns {
		switch {
		case !known[c.ID]:
			columns[i].ID = ""
		case taken[c.ID]:
			return badRequest("column id %s is repeated", c.ID)
		default:
			taken[c.ID] = true
		}
	}
	for i, c := range columns {
		if c.ID != "" {
			continue
		}
		columns[i].ID = byName[c.Name]
		if columns[i].ID == "" || taken[columns[i].ID] {
			r.LastColumnID++
			columns[i].ID = strconv.Itoa(r.LastColumnID)
		}
	}
	return nil
}

// checkData refuses an update that would need the files of a MANAGED table rewritten.
func (c *Catalog) checkData(ctx context.Context, node ypath.Path, old, next *record) error {
	if old.Table.Type != Managed {
		return nil
	}
	obstacle := rewriteNeeded(old, next)
	revived, err := c.revivedColumn(ctx, node, old.Table, next.Table)
	if err != nil || obstacle == "" && revived == "" {
		return err
	}
	if has, err := c.files.HasData(ctx, old.Folder); err != nil || !has {
		return err
	}
	if obstacle == "" {
		return badRequest("column %s was dropped, and the table's files may still hold its values; give the new column another name", revived)
	}
	return badRequest("the table has data, so its %s cannot change", obstacle)
}

// revivedColumn names a new column, or a part of one, that an earlier version had, where files match
// columns by name. It returns "" if there is none.
func (c *Catalog) revivedColumn(ctx context.Context, node ypath.Path, from, to Table) (string, error) {
	if from.lakeType() == Iceberg || from.Storage.Format == TextFile || from.Storage.Format == RCFile {
		return "", nil
	}
	added := columnPaths(to)
	for path := range columnPaths(from) {
		delete(added, path)
	}
	for version := from.Version - 1; version >= 0 && len(added) > 0; version-- {
		var earlier record
		if err := c.cypress.GetNode(ctx, node.Child(strconv.Itoa(version)), &earlier, nil); err != nil {
			return "", err
		}
		for _, path := range slices.Sorted(maps.Keys(columnPaths(earlier.Table))) {
			if added[path] {
				return path, nil
			}
		}
	}
	return "", nil
}

// columnPaths returns the names of the columns and of their parts, such as "address.city".
func columnPaths(t Table) map[string]bool {
	paths := map[string]bool{}
	var add func(prefix string, fields []field.Field)
	add = func(prefix string, fields []field.Field) {
		for _, f := range fields {
			path := prefix + strings.ToLower(f.Name)
			paths[path] = true
			add(path+".", f.Parts)
		}
	}
	add("", fieldsOf(t.Columns))
	return paths
}

// rewriteNeeded names a change that old files cannot be read under, or returns "".
func rewriteNeeded(old, next *record) string {
	from, to := old.Table, next.Table
	samePartition := func(a, b Partition) bool {
		return a.Name == b.Name && a.Type == b.Type && (a.Type != Decimal || *a.Precision <= *b.Precision && *a.Scale == *b.Scale)
	}
	switch {
	case from.Storage.Format != to.Storage.Format:
		return "format"
	case from.lakeType() != to.lakeType():
		return "dataLakeType"
	case old.Folder != next.Folder:
		return "folder"
	case from.lakeType() != Iceberg && !slices.EqualFunc(from.Partitions, to.Partitions, samePartition):
		return "partitions"
	case from.lakeType() != Iceberg:
		return misreadInHive(from, to)
	}
	before := map[string]Column{}
	for _, c := range from.Columns {
		before[c.ID] = c
	}
	for _, c := range to.Columns {
		was, existed := before[c.ID]
		if !c.Nullable && (!existed || was.Nullable) {
			return "required columns (" + c.Name + " must be nullable)"
		}
		// Both types passed normalize.
		wasType, _ := was.parsedType()
		if isType, _ := c.parsedType(); existed && !hivetype.Widens(wasType, isType) {
			return "type of column " + c.Name
		}
	}
	return ""
}

// textProperties say how TEXTFILE spells rows. The values are those of a table that lacks them.
var textProperties = [][2]string{{"serialization.null.format", `\N`}, {"escape.delim", ""}, {"skip.header.line.count", "0"}}

// misreadInHive names a change under which files in Hive's layout, which have no ids of columns, would
// give other values with no error. It returns "" if there is none.
func misreadInHive(from, to Table) string {
	text := from.Storage.Format == TextFile
	if text && delimitersOf(from.Storage) != delimitersOf(to.Storage) {
		return "delimiters"
	}
	for _, p := range textProperties {
		if text && propertyOr(from, p[0], p[1]) != propertyOr(to, p[0], p[1]) {
			return "property " + p[0]
		}
	}
	return misreadFields(fieldsOf(from.Columns), fieldsOf(to.Columns), text || from.Storage.Format == RCFile)
}

func delimitersOf(s *Storage) [3]string {
	delimiters := [3]string{s.FieldDelimiter, s.CollectionDelimiter, s.MapKeyDelimiter}
	for i, d := range delimiters {
		switch d {
		case "":
			delimiters[i] = string(rune(i + 1))
		case `\t`:
			delimiters[i] = "\t"
		}
	}
	return delimiters
}

func propertyOr(t Table, name, absent string) string {
	if value, ok := t.Properties[name]; ok {
		return value
	}
	return absent
}

func fieldsOf(columns []Column) []field.Field {
	fields := make([]field.Field, len(columns))
	for i, c := range columns {
		fields[i], _ = c.parsedType() // it passed normalize
		fields[i].Name = c.Name
	}
	return fields
}

// misreadFields compares columns, or the parts of one. Text matches them by position, so it bears a new
// name but no new place. Other formats match by name, so there it is the other way round.
func misreadFields(from, to []field.Field, byPosition bool) string {
	index := func(fields []field.Field, name string) int {
		return slices.IndexFunc(fields, func(f field.Field) bool { return strings.EqualFold(f.Name, name) })
	}
	for i, was := range from {
		at := index(to, was.Name)
		switch {
		case byPosition && (i >= len(to) || at >= 0 && at != i):
			return "order of columns (" + was.Name + " must keep its place, as text has no names)"
		case byPosition:
			at = i
		case at < 0 && i < len(to) && index(from, to[i].Name) < 0:
			return "names of columns (its files have " + was.Name + ", not " + to[i].Name +
				"; to replace a column, add one and then drop the other)"
		case at < 0:
			continue
		}
		if byPosition && was.Composite() && was.Type != to[at].Type {
			return "type of column " + was.Name
		}
		if obstacle := misreadFields(was.Parts, to[at].Parts, byPosition); obstacle != "" {
			return obstacle
		}
	}
	return ""
}
