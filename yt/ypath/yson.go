package ypath

import (
	"errors"
	"fmt"
	"maps"

	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// MarshalYSON writes the path as a string with attributes.
func (r Rich) MarshalYSON() ([]byte, error) {
	if attrs := r.wireAttributes(); len(attrs) > 0 {
		return yson.MarshalFormat(&yson.ValueWithAttrs{Attrs: attrs, Value: string(r.Path)}, yson.FormatBinary)
	}
	return yson.MarshalFormat(string(r.Path), yson.FormatBinary)
}

// UnmarshalYSON reads a string with attributes, inline syntax or both, and normalizes it.
func (r *Rich) UnmarshalYSON(data []byte) (err error) {
	var node any
	if err := yson.Unmarshal(data, &node); err != nil {
		return err
	}
	text, ok := yson.ValueOf(node).(string)
	if !ok {
		return errors.New("ypath: a path must be a string")
	}
	if attrs := yson.AttrsOf(node); len(attrs) > 0 || !isPlain(text) {
		*r, err = fromParts(text, attrs)
		return err
	}
	*r = Rich{Path: Path(text)}
	return nil
}

// String returns the path in the inline syntax, which [Parse] reads back.
func (r Rich) String() string {
	if normal, err := Normalize(r); err == nil {
		r = normal
	}
	attrs := r.wireAttributes()
	text, err := yson.Marshal(attrs)
	if len(attrs) == 0 || err != nil {
		return string(r.Path)
	}
	return "<" + string(text[1:len(text)-1]) + ">" + string(r.Path)
}

// wireAttributes returns every attribute that is set, by its name on the wire.
func (r *Rich) wireAttributes() map[string]any {
	attrs := maps.Clone(r.Attributes)
	put := func(name string, set bool, value any) {
		if set {
			if attrs == nil {
				attrs = map[string]any{}
			}
			attrs[name] = value
		}
	}
	put("columns", r.Columns != nil, r.Columns)
	put("ranges", r.Ranges != nil, r.Ranges)
	put("rename_columns", r.RenameColumns != nil, r.RenameColumns)
	put("append", r.Append != nil, r.Append)
	put("sorted_by", len(r.SortedBy) > 0, r.SortColumns())
	put("schema", r.Schema != nil, r.Schema)
	put("optimize_for", r.OptimizeFor != "", r.OptimizeFor)
	put("compression_codec", r.Compression != "", r.Compression)
	put("erasure_codec", r.Erasure != "", r.Erasure)
	put("file_name", r.FileName != "", r.FileName)
	put("teleport", r.Teleport != nil, r.Teleport)
	put("foreign", r.Foreign != nil, r.Foreign)
	put("transaction_id", r.TransactionID != nil, r.TransactionID)
	return attrs
}

// setAttributes moves the known attributes into their fields, and keeps the rest.
func (r *Rich) setAttributes(attrs map[string]any) error {
	var legacy Range
	var sortedBy []schema.SortColumn
	for name, target := range map[string]any{
		"columns": &r.Columns, "ranges": &r.Ranges, "lower_limit": &legacy.Lower, "upper_limit": &legacy.Upper,
		"rename_columns": &r.RenameColumns, "append": &r.Append, "sorted_by": &sortedBy, "schema": &r.Schema,
		"optimize_for": &r.OptimizeFor, "compression_codec": &r.Compression, "erasure_codec": &r.Erasure,
		"file_name": &r.FileName, "teleport": &r.Teleport, "foreign": &r.Foreign, "transaction_id": &r.TransactionID,
	} {
		if value := attrs[name]; value != nil {
			if err := convert(value, target); err != nil {
				return fmt.Errorf("invalid attribute %q: %w", name, err)
			}
		}
		delete(attrs, name)
	}
	if legacy != (Range{}) {
		if r.Ranges != nil {
			return errors.New("a path cannot have both \"ranges\" and a single legacy range")
		}
		r.Ranges = []Range{legacy}
	}
	r.SetSortColumns(sortedBy)
	if len(attrs) > 0 {
		r.Attributes = attrs
	}
	return nil
}

// convert decodes value into target as if it had crossed the wire.
func convert(value, target any) error {
	if _, flag := target.(**bool); flag && (value == "true" || value == "false") {
		value = value == "true"
	}
	data, err := yson.MarshalFormat(value, yson.FormatBinary)
	if err != nil {
		return err
	}
	return yson.Unmarshal(data, target)
}

// wireLimit is a ReadLimit as YSON has it. The pointer tells an empty key from none.
type wireLimit struct {
	Key         *[]any `yson:"key,omitempty"`
	KeyBound    []any  `yson:"key_bound,omitempty"`
	RowIndex    *int64 `yson:"row_index,omitempty"`
	ChunkIndex  *int64 `yson:"chunk_index,omitempty"`
	TabletIndex *int64 `yson:"tablet_index,omitempty"`
	Offset      *int64 `yson:"offset,omitempty"`
}

// MarshalYSON writes the fields that are set.
func (l ReadLimit) MarshalYSON() ([]byte, error) {
	w := wireLimit{RowIndex: l.RowIndex, ChunkIndex: l.ChunkIndex, TabletIndex: l.TabletIndex, Offset: l.Offset}
	if l.Key != nil {
		w.Key = &l.Key
	}
	if l.KeyBound != nil {
		w.KeyBound = []any{l.KeyBound.Relation, l.KeyBound.Prefix}
	}
	return yson.MarshalFormat(w, yson.FormatBinary)
}

// UnmarshalYSON reads a limit.
func (l *ReadLimit) UnmarshalYSON(data []byte) error {
	var w wireLimit
	if err := yson.Unmarshal(data, &w); err != nil {
		return err
	}
	*l = ReadLimit{RowIndex: w.RowIndex, ChunkIndex: w.ChunkIndex, TabletIndex: w.TabletIndex, Offset: w.Offset}
	if w.Key != nil {
		l.Key = append([]any{}, *w.Key...)
	}
	if w.KeyBound == nil {
		return nil
	}
	if len(w.KeyBound) == 2 {
		relation, named := w.KeyBound[0].(string)
		if prefix, listed := w.KeyBound[1].([]any); named && listed {
			l.KeyBound = &KeyBound{Relation: relation, Prefix: prefix}
			return nil
		}
	}
	return errors.New("ypath: a key bound must be a list of a relation and a key")
}
