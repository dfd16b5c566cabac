// Package static holds the logic of static tables, apart from their place in the tree.
//
// A [Table] is an immutable value. To change one, plan an [Upload], turn rows into chunks with a
// [Writer], and apply them. To read one, make a [Selection] from a rich path, and open, split or
// scan it. Reading and writing need a blob lease, taken before the table was read from the store.
//
// This package is miniyt's own, and may change in any release.
package static

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr/ytql"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Table is the content of a table node.
type Table struct {
	// Schema is normalized and never nil. A weak one lists only the key, as columns of type any.
	Schema *schema.Schema `yson:"schema"`
	Strong bool           `yson:"strong,omitempty"`
	// Dynamic says that the rows are in tablets. Such a table has no chunks.
	Dynamic bool           `yson:"dynamic,omitempty"`
	Chunks  chunklist.List `yson:"-"`
	// Snapshot names the rows that a snapshot lock keeps of a dynamic table.
	Snapshot guid.GUID `yson:"snapshot,omitzero"`
}

// ChunkLists implements [chunklist.Holder].
func (t *Table) ChunkLists() []*chunklist.List { return []*chunklist.List{&t.Chunks} }

// schemaless is the schema of every weak, unsorted table.
var schemaless = schema.Schema{Strict: new(false)}

// Weak returns an empty table with no schema.
func Weak() *Table { return &Table{Schema: &schemaless} }

// ValidateSchema is [typecheck.ValidateSchema] that also checks the computed columns.
func ValidateSchema(s schema.Schema) (*schema.Schema, error) {
	s, err := typecheck.ValidateSchema(s)
	if err != nil {
		return nil, err
	}
	_, err = compileComputed(&s)
	if err = cmp.Or(err, checkComputedWidths(&s)); err != nil {
		return nil, yterrors.Errorf(yterrors.CodeInvalidSchemaValue, "New table schema is not valid: %w", err)
	}
	return &s, nil
}

// checkComputedWidths refuses a narrow integer for the result of an expression, which has 64 bits unless it only names a column.
func checkComputedWidths(s *schema.Schema) error {
	narrow := []schema.Type{schema.TypeInt8, schema.TypeInt16, schema.TypeInt32, schema.TypeUint8, schema.TypeUint16, schema.TypeUint32}
	for _, c := range s.Columns {
		if c.Expression == "" || !slices.Contains(narrow, c.Type) {
			continue
		}
		if source := s.Index(strings.Trim(c.Expression, " []`")); source < 0 || s.Columns[source].Type != c.Type {
			return errs.Generic("Computed column %q type mismatch: declared type is %q but the expression has 64 bits", c.Name, c.Type)
		}
	}
	return nil
}

type computed struct {
	index   int
	program *ytql.Program
}

func compileComputed(s *schema.Schema) (all []computed, err error) {
	for i, c := range s.Columns {
		if c.Expression == "" {
			continue
		}
		program, err := ytql.CompileColumn(c.Expression, s)
		if err != nil {
			return nil, errs.Generic("Error compiling computed column %q: %w", c.Name, err)
		}
		if program.Kind() != typecheck.Kind(c.ComplexType) {
			return nil, errs.Generic("Computed column %q type mismatch: declared type is %q but expression type is %q", c.Name, c.Type, program.Kind())
		}
		for _, input := range program.Inputs() {
			if s.Columns[input].Expression != "" {
				return nil, errs.Generic("Computed column %q depends on a computed column %q", c.Name, s.Columns[input].Name)
			}
		}
		all = append(all, computed{i, program})
	}
	return all, nil
}

// Alter returns the table under a new schema, which its rows must already satisfy.
func (t *Table) Alter(to schema.Schema) (*Table, error) {
	next, err := ValidateSchema(to)
	if err != nil {
		return nil, err
	}
	if err := typecheck.CheckUpdate(*t.Schema, *next, typecheck.UpdateOptions{Empty: t.Chunks.Stats().Rows == 0}); err != nil {
		return nil, err
	}
	return &Table{Schema: next, Strong: true, Chunks: t.Chunks}, nil
}

// BoundaryKeys returns the keys of the first and last row, or nils if there are no rows.
func (t *Table) BoundaryKeys() (first, last []row.Value, err error) {
	return orderOf(t.Schema).bounds(t.Chunks)
}

// order is a table's key, under the columns' stored names.
type order []schema.SortColumn

func orderOf(s *schema.Schema) order {
	key := s.SortColumns()
	for i := range key {
		key[i].Name = typecheck.StoredName(s.Columns[i])
	}
	return key
}

// compare compares two keys on the length of the shorter.
func (o order) compare(a, b []row.Value) int {
	for i := range min(len(a), len(b)) {
		if c := row.Compare(a[i], b[i]); c != 0 {
			if o[i].SortOrder == schema.SortDescending {
				return -c
			}
			return c
		}
	}
	return 0
}

func (o order) bounds(chunks chunklist.List) (first, last []row.Value, err error) {
	count := chunks.Stats().Chunks
	if count == 0 {
		return nil, nil, nil
	}
	head, headErr := chunk.MetaOf(chunks.At(0))
	tail, tailErr := chunk.MetaOf(chunks.At(count - 1))
	if err := errors.Join(headErr, tailErr); err != nil {
		return nil, nil, err
	}
	first, _ = head.Bounds(o)
	_, last = tail.Bounds(o)
	return first, last, nil
}

// checkNext refuses a key that may not follow the one before it.
func (o order) checkNext(before, key []row.Value, unique bool) error {
	switch c := o.compare(before, key); {
	case c > 0:
		return yterrors.Errorf(yterrors.CodeSortOrderViolation, "Sort order violation: %s > %s", keyText(before), keyText(key)).
			With("key_columns", slices.Clone([]schema.SortColumn(o)))
	case c == 0 && unique:
		return yterrors.Errorf(yterrors.CodeUniqueKeyViolation, "Duplicate key %s", keyText(key))
	}
	return nil
}

// checkAppended is checkNext after the last key of a table. It does not show that key, since the right
// to write is not the right to read.
func (o order) checkAppended(last, key []row.Value, unique bool) error {
	if o.compare(last, key) <= 0 {
		return o.checkNext(last, key, unique)
	}
	return yterrors.Errorf(yterrors.CodeSortOrderViolation, "Sort order violation: the last key of the table > %s", keyText(key)).
		With("key_columns", slices.Clone([]schema.SortColumn(o)))
}
