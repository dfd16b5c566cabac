// Package index says which rows a secondary index has for a row of its table, and which pairs of schemas can be
// tied by one. It knows nothing of where either table is kept.
//
// This package is miniyt's own, and may change in any release.
package index

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr/ytql"
	"github.com/miniyt/miniyt/yt/schema"
)

// Kind says how the rows of an index follow from those of its table.
type Kind string

// The kinds.
const (
	FullSync  Kind = "full_sync" // a row for each row
	Unique    Kind = "unique"    // the same, but no two rows of the table may have one key in the index
	Unfolding Kind = "unfolding" // a row for each item of a list
)

// Correspondence is what the maker of an index vouches for.
type Correspondence string

// The correspondences.
const (
	Bijective Correspondence = "bijective" // the index has exactly the rows that it should
	Injective Correspondence = "injective" // it may have more
	Invalid   Correspondence = "invalid"   // it may lack some, so queries through it fail
	Unknown   Correspondence = "unknown"
)

// Validate refuses any other text.
func (c Correspondence) Validate() error {
	if c != Bijective && c != Injective && c != Invalid && c != Unknown {
		return errs.Generic("Error parsing ETableToIndexCorrespondence value %.64q", c)
	}
	return nil
}

// Definition is what an index has besides its two tables. The tags are the names of its attributes.
type Definition struct {
	Kind           Kind           `yson:"kind"`
	Predicate      string         `yson:"predicate,omitempty"`
	Unfolded       string         `yson:"unfolded_column,omitempty"`
	Correspondence Correspondence `yson:"table_to_index_correspondence"`
	// Item is the column of the index that holds the items of Unfolded. If empty, it has the same name.
	Item string `yson:"unfolded_index_column,omitempty"`
	// Evaluated, if set, has columns that are computed from each row, and indexed as if the table had them.
	Evaluated *schema.Schema `yson:"evaluated_columns_schema,omitempty"`
}

// Mapping turns the rows of a table into those of one index. It is safe for concurrent use.
type Mapping struct {
	// Shared is the columns that both tables have, in the order of the index.
	Shared []Column
	// Owner is those of them that name the row of the table.
	Owner []Column

	evaluated []*ytql.Program
	sums      []int         // in Shared: the columns that add up over the items that a list repeats
	predicate *ytql.Program // nil if every row is indexed
	unfolded  int           // in Shared, or -1
	used      []bool        // by column of the table
}

// Column is a name in the index, and its position in each schema. The evaluated columns follow those of the table.
type Column struct {
	Name         string
	Table, Index int
}

// Uses reports whether the index depends on a column of the table.
func (m *Mapping) Uses(column int) bool { return m.used[column] }

// Rows yields the rows of the index for the values of a row, in the order of the table's schema. The cells are
// built in buffer, and are valid during the call. An item that a list repeats is yielded again.
func (m *Mapping) Rows(buffer *row.Row, values []row.Value, yield func(row.Row) error) error {
	values = slices.Clip(values)
	for _, program := range m.evaluated {
		v, err := program.Eval(values)
		if err != nil {
			return errs.Generic("Cannot evaluate a column of an index: %w", err)
		}
		values = append(values, v)
	}
	if m.predicate != nil {
		if chosen, err := m.predicate.Eval(values); err != nil || !chosen.Boolean() {
			return err
		}
	}
	cells := (*buffer)[:0]
	for _, c := range m.Shared {
		cells = append(cells, row.Cell{Name: c.Name, Value: values[c.Table]})
	}
	*buffer = cells
	if m.unfolded < 0 {
		return yield(cells)
	}
	list := &cells[m.unfolded]
	items, isList := row.AppendItems(nil, list.Value)
	if !isList && !row.Unwrapped(list.Value).IsNull() {
		return errs.Generic("Column %q is unfolded by an index, and its value is not a list", list.Name)
	}
	repeats := m.countRepeats(items)
	for _, item := range items {
		list.Value = item
		for _, i := range m.sums {
			cells[i].Value = times(values[m.Shared[i].Table], repeats[item])
		}
		if err := yield(cells); err != nil {
			return err
		}
	}
	return nil
}
