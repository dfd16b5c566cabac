package service

import (
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/internal/codec/field"
)

type record = stored.Record[catalog.Table]

// outlined returns the definition of t as its Iceberg metadata now has it. What that has no word for,
// such as the length of a VARCHAR, stays for as long as it fits.
func outlined(t *table, o *iceberg.Outline) catalog.Table {
	next := t.Table
	next.Description, next.Properties, next.PrimaryKey = description(o.Comment), o.Properties, o.PrimaryKey
	next.Columns, next.Partitions = nil, []catalog.Partition{}
	positions := map[int]int{}
	for i, f := range t.fields {
		positions[f.ID] = i
	}
	for _, c := range o.Columns {
		column := columnOf(c.Field)
		if i, known := positions[c.CatalogID]; known {
			old := t.Table.Columns[i]
			if c.HasType(t.fields[i]) && !(isText(old.Type) && isTransformed(o, c.Name)) {
				column = old
			}
			column.ID = strconv.Itoa(c.CatalogID)
		}
		column.Name, column.Nullable, column.Description = c.Name, c.Nullable, description(c.Doc)
		next.Columns = append(next.Columns, column)
	}
	for _, p := range o.Partitions {
		source := next.Columns[slices.IndexFunc(next.Columns, func(c catalog.Column) bool { return c.Name == p.Column })]
		next.Partitions = append(next.Partitions, partitionOf(t, source, p.Transform))
	}
	return next
}

// isText reports whether a type is one that the catalog takes only as a STRING for a transform.
func isText(t catalog.ColumnType) bool { return t == catalog.Char || t == catalog.Varchar }

func isTransformed(o *iceberg.Outline, column string) bool {
	return slices.ContainsFunc(o.Partitions, func(p iceberg.Partition) bool { return p.Column == column && p.Transform.Name != "identity" })
}

func columnOf(f field.Field) catalog.Column {
	c := catalog.Column{Name: f.Name, Type: columnTypes[f.Type], Nullable: f.Nullable}
	if f.Type == field.Decimal {
		c.Precision, c.Scale = &f.Precision, &f.Scale
	} else if f.Composite() {
		c.ComplexTypeDetail = spell(f)
	}
	return c
}

func partitionOf(t *table, source catalog.Column, transform iceberg.Transform) catalog.Partition {
	p := catalog.Partition{
		Name: source.Name, Type: source.Type, Precision: source.Precision, Scale: source.Scale,
		Function: catalog.Transform(transform.Name), FunctionParameter: int(transform.Parameter),
	}
	if transform.Name == "identity" {
		p.Function = ""
	}
	for _, old := range t.Table.Partitions {
		if old.Name == p.Name && old.Function == p.Function {
			p.Description = old.Description
		}
	}
	return p
}

// description returns as much of a comment as the catalog takes.
func description(comment string) string {
	characters := []rune(comment)
	return string(characters[:min(len(characters), stored.MaxDescription)])
}
