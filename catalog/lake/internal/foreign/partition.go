package foreign

import (
	"fmt"
	"path"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/hive"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// AddValue adds a key to the name of a partition. An empty text stands for null.
func AddValue(p *fileset.Partition, key, text string) {
	value, folder := row.Value{}, hive.DefaultPartition
	if text != "" {
		value, folder = row.String(text), hive.Escape(text)
	}
	p.Values = append(p.Values, row.Cell{Name: key, Value: value})
	p.Path = path.Join(p.Path, hive.Escape(key)+"="+folder)
}

// AddConstant gives a column one value in a partition. The text is of the table's own type, or empty for null.
func AddConstant(p *fileset.Partition, b Binding, text string) error {
	var value row.Value
	if text != "" {
		var err error
		if value, err = b.Parse(text); err != nil {
			return fmt.Errorf("partition %s: %w", b.Declared.Name, err)
		}
	}
	p.Constants = append(p.Constants, row.Cell{Name: b.Declared.Name, Value: value})
	return nil
}

// Parse reads the text of a value of the table's own type, and returns it in the declared type.
func (b Binding) Parse(text string) (row.Value, error) {
	stored := &b.Source.Stored
	value, ok := row.String(text), stored.Type == schema.TypeBytes
	if !ok && !stored.Composite() {
		value, ok = hivetext.Parse(stored, text)
	}
	if !ok {
		return value, fmt.Errorf("%.64q is not a value of type %s", text, stored.Type)
	}
	return b.Convert(value)
}

// Convert turns a value of the table's own type into one of the declared type.
func (b Binding) Convert(value row.Value) (row.Value, error) {
	convert, err := field.Convert(&b.Source.Stored, b.Declared)
	if err != nil {
		return value, err
	}
	return convert.Apply(value)
}
