package service

import (
	"fmt"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// input turns the rows that a caller gives into valid values of a table's columns.
type input struct {
	columns    []field.Field
	schema     *schema.Schema // of the caller's rows
	checker    *typecheck.Checker
	spelling   typecheck.Options
	converters []field.Converter
	values     []row.Value
}

// newInput takes rows in which the columns that declared lists, if it is not nil, have its types.
func newInput(columns []field.Field, declared *schema.Schema, spelling typecheck.Options) (*input, error) {
	in := &input{columns: columns, spelling: spelling, values: make([]row.Value, len(columns))}
	in.spelling.IntegralToDouble, in.spelling.MapsAsDicts = true, true
	given := field.Optional(spelt(columns, schema.TypeAny))
	in.schema = field.Schema(given)
	if declared != nil {
		valid, err := typecheck.ValidateSchema(*declared)
		if err != nil {
			return nil, err
		}
		for j, f := range field.Of(&valid) {
			// An any goes to a string as its text, and is otherwise read as if it were not declared.
			if i := field.Index(columns, f.Name); i >= 0 && (f.Type != schema.TypeAny || given[i].Kind() == row.KindString) {
				t := typecheck.OrNull(valid.Columns[j].LogicalType()) // a selection of columns may leave it out
				f.Nullable = true
				given[i], in.schema.Columns[i] = f, schema.Column{Name: f.Name, ComplexType: t}.Normalize()
			}
		}
	}
	in.checker = typecheck.Compile(in.schema)
	for i := range columns {
		convert, err := field.Convert(&given[i], &columns[i])
		if err != nil {
			return nil, yterrors.Errorf(yterrors.CodeIncompatibleSchemas, "Column %v", err)
		}
		in.converters = append(in.converters, convert)
	}
	return in, nil
}

// convert returns a value for each column, valid until the next call.
func (in *input) convert(cells row.Row) (_ []row.Value, err error) {
	if _, err = in.checker.Row(cells, in.spelling, in.values, nil); err != nil {
		return nil, err
	}
	for i, convert := range in.converters {
		if in.values[i], err = convert.Apply(in.values[i]); err != nil {
			return nil, yterrors.Errorf(yterrors.CodeSchemaViolation, "Error validating column %q: %w", in.columns[i].Name, err)
		}
	}
	return in.values, nil
}

// pick returns the fields of these names, in their order.
func pick(fields []field.Field, names []string) (picked []field.Field, err error) {
	for _, name := range names {
		i := field.Index(fields, name)
		if i < 0 || field.Index(picked, name) >= 0 {
			return nil, fmt.Errorf("%.64q is no column, or is repeated", name)
		}
		picked = append(picked, fields[i])
	}
	return picked, nil
}
