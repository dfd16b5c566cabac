// Package format reads and writes the formats in which structured and tabular data cross the wire
// and reach jobs. Those that need a large library are in packages of their own, which call [Register].
package format

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/structured"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Format is a format with its options. It is immutable.
type Format struct {
	name    string
	options Options
	types   typecheck.Options
}

// Parse returns the format that a node such as <format=text>yson describes.
func Parse(spec yson.RawValue) (*Format, error) {
	var node struct {
		Attrs map[string]yson.RawValue `yson:",attrs"`
		Name  string                   `yson:",value"`
	}
	if err := yson.Unmarshal(spec, &node); err != nil {
		return nil, errs.Generic("Format can only be parsed from a string: %w", err)
	}
	options, err := defaults(node.Name)
	if err != nil {
		return nil, err
	}
	f := &Format{name: node.Name, options: options, types: typecheck.Options{ComplexTypeMode: typecheck.Named}}
	if err := f.configure(node.Attrs); err != nil {
		return nil, errs.Generic("Failed to parse config for %s format: %w", node.Name, err)
	}
	if s, ok := options.(speller); ok {
		f.types = s.Spelling(f.types)
	}
	return f, nil
}

// textOptions may hold "true" as text. To every other option that string is a boolean.
var textOptions = []string{
	"key", "subkey", "value", "line_prefix", "missing_value_sentinel", "table_index_column",
	"data_column_name", "part_index_column_name",
}

func (f *Format) configure(attrs map[string]yson.RawValue) error {
	if len(attrs) == 0 {
		return f.options.Check()
	}
	for name, raw := range attrs {
		var value any
		if err := yson.Unmarshal(raw, &value); err != nil {
			return err
		}
		if value == nil {
			delete(attrs, name)
		} else if (value == "true" || value == "false") && !slices.Contains(textOptions, name) {
			attrs[name] = yson.RawValue("%" + value.(string))
		}
	}
	data, err := yson.MarshalFormat(attrs, yson.FormatBinary)
	if err != nil {
		return err
	}
	if err := yson.Unmarshal(data, &f.types); err != nil {
		return err
	}
	if err := f.types.Validate(); err != nil {
		return err
	}
	if err := yson.Unmarshal(data, f.options); err != nil {
		return err
	}
	return f.options.Check()
}

// Name returns the format's name, such as "yson".
func (f *Format) Name() string { return f.name }

// ReadNode reads structured data, which is all of r.
func (f *Format) ReadNode(r io.Reader) (yson.RawValue, error) {
	input, ok := f.options.(nodeInput)
	if !ok {
		return nil, errs.Generic("Unsupported input format %q for structured data", f.name)
	}
	node, err := input.ReadNode(newBoundedReader(r, structured.MaxSize, structured.ErrTooLong))
	if err != nil {
		return nil, f.parseError(err)
	}
	return node, nil
}

// CheckNodeOutput returns the error that [Format.WriteNode] would give for any node.
func (f *Format) CheckNodeOutput() error {
	if _, ok := f.options.(nodeOutput); !ok {
		return errs.Generic("Unsupported output format %q for structured data", f.name)
	}
	return nil
}

// WriteNode writes structured data. If the format cannot express it, nothing is written.
func (f *Format) WriteNode(w io.Writer, node yson.RawValue) error {
	if err := f.CheckNodeOutput(); err != nil {
		return err
	}
	if len(node) == 0 {
		node = yson.RawValue("#")
	}
	data, err := f.options.(nodeOutput).AppendNode(nil, node)
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

func (f *Format) parseError(err error) *yterrors.Error {
	return errs.Generic("Error occurred while parsing %s: %w", f.name, err)
}

// Unrepresentable reports data that a format cannot express.
func Unrepresentable(format string, args ...any) error {
	return yterrors.Errorf(yterrors.CodeFormatCannotRepresentRow, format, args...)
}

func checkEnum(option, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return errs.Generic("Invalid value %q of %q: expected one of %q", value, option, allowed)
	}
	return nil
}

// indexNames maps each name to its position.
func indexNames(option string, names []string) (map[string]int, error) {
	index := make(map[string]int, len(names))
	for i, name := range names {
		index[name] = i
		if len(index) <= i {
			return nil, errs.Generic("Duplicate column name %q in %q", name, option)
		}
	}
	return index, nil
}

// TypeOptions returns how the rows of the format spell their values, and which conversions they ask for.
func (f *Format) TypeOptions() typecheck.Options { return f.types }
