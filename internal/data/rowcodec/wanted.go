package rowcodec

import (
	"reflect"

	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Wanted is the columns that a struct asks of a table.
type Wanted struct {
	// Schema is that of a new table. It is what [schema.Infer] gives, but for times, durations, decimals
	// and types such as sql.NullString.
	Schema   schema.Schema
	inferred schema.Schema
	fields   map[string]*layoutField
}

// WantedBy returns what a struct, or a pointer to one, asks of a table. It refuses what [CheckWritten] does.
func WantedBy(t reflect.Type) (*Wanted, error) {
	l := layoutOf(t)
	if l.writeErr != nil {
		return nil, l.writeErr
	}
	inferred, err := schema.Infer(reflect.New(indirect(t)).Interface())
	if err != nil {
		return nil, err
	}
	w := &Wanted{Schema: inferred.Copy(), inferred: inferred, fields: map[string]*layoutField{}}
	for i := range l.fields {
		f := &l.fields[i]
		w.fields[f.Name] = f
		if at := inferred.Index(f.Name); at >= 0 && !f.plain {
			if err := f.refine(&w.Schema.Columns[at]); err != nil {
				return nil, err
			}
		}
	}
	return w, nil
}

// refine corrects the column that [schema.Infer] has made for the field.
func (f *layoutField) refine(c *schema.Column) error {
	value := f.cell.value()
	if f.cell.form == formNullable || f.cell.form == formPointer && f.cell.inner.form == formNullable {
		inner, err := schema.InferMap(map[string]any{c.Name: reflect.Zero(value.typ).Interface()})
		if err != nil {
			return err
		}
		c.Type, c.Required = inner.Columns[0].Type, false
	}
	if f.Key && f.omitsScalar() && len(f.Index) == 1 {
		c.Required = true // its zero is stored too
	}
	switch {
	case f.decimal.Precision > 0:
		c.ComplexType = f.decimal
		if !c.Required {
			c.ComplexType = schema.Optional{Item: f.decimal}
		}
		*c = c.Normalize()
	case value.form == formTime:
		c.Type = schema.TypeTimestamp64 // a plain timestamp has no zero Time, and nothing before 1970
	case value.typ == durationType:
		c.Type = schema.TypeInterval64
	}
	return nil
}

// CheckNew refuses to make columns that would sort and compare their numbers as text.
func (w *Wanted) CheckNew(columns []schema.Column) error {
	for _, c := range columns {
		f := w.fields[c.Name]
		if f != nil && f.cell.value().number && f.decimal.Precision == 0 && !f.plain {
			return yterrors.Errorf(yterrors.CodeInvalidSchemaValue,
				"Column %q would hold %v as text, in which 9.5 is more than 100: tag its field as in `miniyt:\"decimal(18,2)\"`, "+
					"or `miniyt:\"plain\"` to keep the text", c.Name, f.cell.value().typ)
		}
	}
	return nil
}

// Fits reports whether a column that exists can hold every value of the field of its name.
func (w *Wanted) Fits(have schema.Column) bool {
	at := w.Schema.Index(have.Name)
	got := readColumn(have.LogicalType())
	for _, c := range []schema.Column{w.Schema.Columns[at], w.inferred.Columns[at]} {
		want := readColumn(c.LogicalType())
		same := schema.EqualTypes(got.typ, want.typ) || got.isInterval() && want.isInterval()
		if f := w.fields[c.Name]; f != nil && f.cell.value().form == formTime {
			same = same || got.isMoment()
		}
		if same && (want.required || !got.required) {
			return true
		}
	}
	return false
}

// NewSchema returns the schema of a new table for rows of a struct.
func NewSchema(t reflect.Type) (schema.Schema, error) {
	w, err := WantedBy(t)
	if err != nil {
		return schema.Schema{}, err
	}
	return w.Schema, w.CheckNew(w.Schema.Columns)
}
