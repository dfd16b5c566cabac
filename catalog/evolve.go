package catalog

import (
	"context"
	"slices"
	"strconv"
)

// numberColumns gives each column of an Iceberg table its id: the one that it was given if the
// table had it, else that of the column of the same name, else one that was never used.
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
		if columns[i].ID = byName[c.Name]; columns[i].ID == "" || taken[columns[i].ID] {
			r.LastColumnID++
			columns[i].ID = strconv.Itoa(r.LastColumnID)
		}
	}
	return nil
}

// checkData refuses an update that would need the files of a MANAGED table rewritten.
func (c *Catalog) checkData(ctx context.Context, old, next *record) error {
	if old.Table.Type != Managed {
		return nil
	}
	obstacle := rewriteNeeded(old, next)
	if obstacle == "" {
		return nil
	}
	if has, err := c.files.HasData(ctx, old.Folder); err != nil || !has {
		return err
	}
	return badRequest("the table has data, so its %s cannot change", obstacle)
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
		return ""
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
		if isType, _ := c.parsedType(); existed && !wasType.Widens(isType) {
			return "type of column " + c.Name
		}
	}
	return ""
}
