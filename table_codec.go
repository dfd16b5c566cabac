package miniyt

import (
	"cmp"
	"context"
	"math"
	"reflect"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// tableCodec converts between Go values and the rows and keys of one table. Every value that a
// [Table] takes or gives passes through it.
type tableCodec struct {
	values   *rowcodec.Codec
	written  []string // the columns that Put writes
	computed []string // those that it must not
	untyped  []string // those of written whose type is any
	nullKeys []string // the key columns that have null for a zero; see [tableCodec.findNullKeys]
	blank    row.Row  // the cells of a value that has no field set
}

func newTableCodec[T any](s schema.Schema) (c tableCodec, err error) {
	if err := rowcodec.CheckWritten(reflect.TypeFor[T]()); err != nil {
		return c, err
	}
	c.values = rowcodec.NewCodec(reflect.TypeFor[T](), &s)
	for _, column := range s.Columns {
		switch {
		case !holdsColumn(indirect(reflect.TypeFor[T]()), column.Name):
		case column.Expression != "":
			c.computed = append(c.computed, column.Name)
		default:
			c.written = append(c.written, column.Name)
			if typecheck.ValueType(column.LogicalType()) == schema.TypeAny {
				c.untyped = append(c.untyped, column.Name)
			}
		}
	}
	_ = c.encode(&c.blank, new(T)) // it stays empty if the table cannot hold such a value
	return c, nil
}

// holdsColumn reports whether rows of type t have a column. Maps and the like have them all.
func holdsColumn(t reflect.Type, name string) bool {
	if t.Kind() != reflect.Struct || rowcodec.DecodesItself(t) {
		return true
	}
	return slices.ContainsFunc(tags.Of(t).Fields, func(f tags.Field) bool { return f.Name == name })
}

// encode replaces cells by those of the row that value points to. A field that is left out becomes a
// null, or Put would keep the column's old value.
func (c *tableCodec) encode(cells *row.Row, value any) error {
	r, err := c.values.Append((*cells)[:0], value)
	if err != nil {
		return err
	}
	if c.computed != nil {
		r = slices.DeleteFunc(r, func(cell row.Cell) bool { return slices.Contains(c.computed, cell.Name) })
	}
	if len(r) < len(c.written) {
		given := r
		for _, name := range c.written {
			if _, found := given.Get(name); !found {
				r = append(r, row.Cell{Name: name})
			}
		}
	}
	for i := 0; i < len(r) && c.nullKeys != nil; i++ {
		if c.isNullKey(r[i].Name, r[i].Value) {
			r[i].Value = row.Value{}
		}
	}
	*cells = r
	return nil
}

// room returns memory for the cells of so many rows.
func (c *tableCodec) room(rows int) []row.Row {
	cells, memory := make([]row.Row, rows), make(row.Row, rows*len(c.written))
	for i := range cells {
		cells[i], memory = memory[:0:len(c.written)], memory[len(c.written):]
	}
	return cells
}

// zerosOf returns the zeros of those fields of t that cannot be null, though their value columns can. Null
// reads as zero in them, and a look-up of zero in an index would miss it.
func zerosOf(t reflect.Type, s *schema.Schema, columns []string) (zeros row.Row) {
	if t = indirect(t); t.Kind() != reflect.Struct {
		return nil
	}
	for _, f := range tags.Of(t).Fields {
		i := s.Index(f.Name)
		if i < s.KeyCount() || s.Columns[i].Required || !slices.Contains(columns, f.Name) || f.Type.Kind() == reflect.Slice {
			continue
		}
		zero, err := rowcodec.Operand(reflect.Zero(f.Type).Interface(), s.Columns[i], false)
		if err == nil && !zero.IsNull() {
			zeros = append(zeros, row.Cell{Name: f.Name, Value: zero})
		}
	}
	return zeros
}

func (c *tableCodec) hasUntypedNull(cells row.Row) bool {
	for _, name := range c.untyped {
		if value, _ := cells.Get(name); value.IsNull() {
			return true
		}
	}
	return false
}

// decode stores the current row in what target points to.
func (c *tableCodec) decode(rows keyed.Rows, target any) error {
	return c.values.ScanWhole(rows.Scan, target)
}

// keyValue returns a value that a caller has given for a key column, or for a bound of its order.
func (c *tableCodec) keyValue(column *schema.Column, given any, ordered bool) (row.Value, error) {
	value, err := c.values.Operand(column.Name, given, ordered)
	if err != nil {
		return value, errs.Generic("Cannot encode key column %q: %w", column.Name, err)
	}
	// Null sorts where the zero would, unless the column has negative values.
	if c.isNullKey(column.Name, value) && (!ordered || !isSigned(column)) {
		return row.Value{}, nil
	}
	return value, nil
}

// findNullKeys notes the key columns in which InsertRows has left out the zeros of a field tagged
// omitempty. A row with a zero there would stand beside the one with null, and both would read as one key.
func (c *tableCodec) findNullKeys(ctx context.Context, client yt.Client, path ypath.Path) error {
	for _, name := range c.values.OmittedKeys() {
		column := syntax.QuoteName(name)
		query := column + " FROM " + syntax.QuoteName(string(path)) + " WHERE is_null(" + column + ") LIMIT 1"
		rows, err := client.SelectRows(ctx, query, &yt.SelectRowsOptions{InputRowLimit: new(math.MaxInt)})
		if err != nil {
			return errs.Generic("Cannot look for null in key column %q, whose field is tagged omitempty: %w", name, err)
		}
		if rows.Next() {
			c.nullKeys = append(c.nullKeys, name)
		}
		if err := cmp.Or(rows.Err(), rows.Close()); err != nil {
			return err
		}
	}
	return nil
}

func isSigned(column *schema.Column) bool {
	kind := typecheck.Kind(column.LogicalType())
	return kind == row.KindInt64 || kind == row.KindDouble
}

func (c *tableCodec) isNullKey(name string, v row.Value) bool {
	return slices.Contains(c.nullKeys, name) && (v == row.String("") || v.Kind().Fixed() && v.Bits() == 0)
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
