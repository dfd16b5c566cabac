package index

import (
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// This file describes the indexes that the typed layer and SQL make from a name and some columns.

// NameAttribute has the name of such an index, on its table. Only a table that has it is ever removed unasked.
const NameAttribute = "miniyt_index"

// Inherited is the attributes that such an index takes from its table. With the ACL, it shows nobody more than that does.
var Inherited = []string{"acl", "inherit_acl", "account", "tablet_cell_bundle", "atomicity", "min_data_ttl", "mount_config"}

// Attributes returns those of a new index, given the [Inherited] ones of its table.
func Attributes(name string, s schema.Schema, table map[string]any) map[string]any {
	attributes := map[string]any{"dynamic": true, "schema": s, NameAttribute: name}
	maps.Copy(attributes, table)
	DropDefaultACL(attributes)
	return attributes
}

// DropDefaultACL spares the maker of a node the right that it takes to give one.
func DropDefaultACL(attributes map[string]any) {
	if acl, _ := attributes["acl"].([]any); len(acl) == 0 && attributes["inherit_acl"] != false {
		delete(attributes, "acl")
		delete(attributes, "inherit_acl")
	}
}

// PathOf returns where an index of the table at a path lies: beside it, as "table.name".
func PathOf(table ypath.Path, name string) ypath.Path {
	return table + "." + ypath.Path("").ChildKey(name)[1:]
}

// Over returns the schema of an index over some columns of a table, and its definition. As in SQL, a unique one
// leaves out the rows that have a null in those columns.
func Over(table *schema.Schema, columns []string, unique bool) (schema.Schema, Definition, error) {
	s, d := schema.Schema{UniqueKeys: true}, Definition{Kind: FullSync, Correspondence: Bijective}
	if len(columns) == 0 || table.KeyCount() == 0 {
		return s, d, errs.Generic("An index needs at least one column, and a table with a key")
	}
	add := func(c schema.Column, order schema.SortOrder) {
		s.Columns = append(s.Columns, schema.Column{Name: c.Name, ComplexType: c.LogicalType(), SortOrder: order})
	}
	for _, name := range columns {
		i := table.Index(name)
		if i < 0 || s.Index(name) >= 0 {
			return s, d, errs.Generic("An index cannot have column %q: the table lacks it, or it is named twice", name)
		}
		add(table.Columns[i], schema.SortAscending)
	}
	order := schema.SortAscending
	if unique {
		d.Kind, d.Predicate, order = Unique, NotNull(s.Columns), schema.SortNone
	}
	for _, c := range table.Columns[:table.KeyCount()] {
		if c.Expression == "" && !slices.Contains(columns, c.Name) {
			add(c, order)
		}
	}
	if s.KeyCount() == len(s.Columns) {
		s.Columns = append(s.Columns, schema.Column{Name: typecheck.EmptyColumn, Type: schema.TypeInt64})
	}
	s = s.Normalize()
	_, err := Compile(d, table, &s)
	return s, d, err
}

// NotNull returns the predicate that none of the columns is null, which is empty if none can be.
func NotNull(columns []schema.Column) string {
	var conditions []string
	for _, c := range columns {
		if schema.Nullable(c.LogicalType()) {
			conditions = append(conditions, "not is_null("+syntax.QuoteName(c.Name)+")")
		}
	}
	return strings.Join(conditions, " and ")
}
