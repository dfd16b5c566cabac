package migrate

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// This file compares the columns of a table with the fields of a struct.

func (m *migration) mismatch(format string, args ...any) error {
	return yterrors.Errorf(yterrors.CodeIncompatibleSchemas, "Table %s does not match the struct: "+format, append([]any{m.Path}, args...)...)
}

// wider returns a schema with the new columns and the wider types of the struct, or why it cannot hold its rows.
// Lock groups, aggregates and hints about storage are the table's own business.
func (m *migration) wider(have schema.Schema) (next schema.Schema, err error) {
	if m.Want == nil {
		return have, nil
	}
	want := m.Want.Schema
	if !slices.Equal(have.KeyColumns(), want.KeyColumns()) {
		return next, m.mismatch("its key is %q, not %q", have.KeyColumns(), want.KeyColumns())
	}
	next = have.Copy()
	for i := range next.Columns {
		if err := m.widen(&next.Columns[i]); err != nil {
			return next, err
		}
	}
	var added []schema.Column
	for _, c := range want.Columns {
		if have.Index(c.Name) < 0 {
			added = append(added, retyped(c, typecheck.OrNull(c.LogicalType()))) // the old rows have no value for it
		}
	}
	return m.withoutNulls(next.Append(added...)), m.Want.CheckNew(added)
}

func (m *migration) widen(c *schema.Column) error {
	i := m.Want.Schema.Index(c.Name)
	switch {
	case i < 0 && c.Required:
		return m.mismatch("no field has its required column %q", c.Name)
	case i < 0: // a newer program has added it
		return nil
	case c.Expression != "":
		return m.mismatch("column %q is computed; use OpenTable", c.Name)
	case m.Want.Fits(*c):
		return nil
	case m.neverNull(*c) && m.Want.Fits(retyped(*c, typecheck.OrNull(c.LogicalType()))): // omitempty, and an index requires it
		return nil
	}
	from, to := c.LogicalType(), m.Want.Schema.Columns[i].LogicalType()
	if schema.Nullable(from) {
		to = typecheck.OrNull(to)
	}
	// Any value fits a column of any type, or of bytes, but would then be read as something else.
	if !holdsNumbers(to, from) && !schema.EqualTypes(typecheck.OrNull(from), to) {
		return m.mismatch("column %q has type %v, not %v", c.Name, c.ComplexType, m.Want.Schema.Columns[i].LogicalType())
	}
	*c = retyped(*c, to)
	return nil
}

func retyped(c schema.Column, t schema.ComplexType) schema.Column {
	c.ComplexType = t
	return c.Normalize()
}

// widerNumbers lists the types that hold every value of each.
var widerNumbers = map[schema.ComplexType][]schema.ComplexType{
	schema.TypeInt8:    {schema.TypeInt16, schema.TypeInt32, schema.TypeInt64, schema.TypeFloat64},
	schema.TypeInt16:   {schema.TypeInt32, schema.TypeInt64, schema.TypeFloat64},
	schema.TypeInt32:   {schema.TypeInt64, schema.TypeFloat64},
	schema.TypeUint8:   {schema.TypeUint16, schema.TypeUint32, schema.TypeUint64, schema.TypeInt16, schema.TypeInt32, schema.TypeInt64, schema.TypeFloat64},
	schema.TypeUint16:  {schema.TypeUint32, schema.TypeUint64, schema.TypeInt32, schema.TypeInt64, schema.TypeFloat64},
	schema.TypeUint32:  {schema.TypeUint64, schema.TypeInt64, schema.TypeFloat64},
	schema.TypeFloat32: {schema.TypeFloat64},
}

func holdsNumbers(to, from schema.ComplexType) bool {
	simple, isSimple := typecheck.ValueType(from).(schema.Type)
	wanted, wantsSimple := typecheck.ValueType(to).(schema.Type)
	return isSimple && wantsSimple && slices.Contains(widerNumbers[simple], schema.ComplexType(wanted))
}

// asKind returns a number as one of a wider type.
func asKind(v row.Value, kind row.Kind) row.Value {
	switch {
	case v.Kind() != row.KindInt64 && v.Kind() != row.KindUint64:
		return v
	case kind == row.KindDouble:
		return row.Double(float64(v.Int64())) // it has at most 32 bits
	case kind == row.KindInt64:
		return row.Int64(v.Int64())
	}
	return v
}

// columnStep makes the changes that alter_table can.
func (m *migration) columnStep(context.Context) (step, error) {
	next, err := m.wider(m.state.Schema)
	if err != nil || next.Equal(m.state.Schema) {
		return nil, err
	}
	for _, x := range m.state.indexes {
		if _, err := index.Compile(x.Definition, &next, &x.Schema); err != nil {
			return nil, errs.Generic("Cannot change the columns of table %s under its index %q: declare that, or drop it: %w", m.Path, x.Name, err)
		}
	}
	return m.unmounted(func(ctx context.Context) error {
		return replacedMeanwhile(m.client.AlterTable(ctx, m.state.ID.YPath(), &yt.AlterTableOptions{Schema: &next}))
	}), nil
}
