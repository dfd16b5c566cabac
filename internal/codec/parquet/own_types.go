package parquet

import (
	"encoding/json"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/yt/schema"
)

// ownTypesKey is the metadata in which an export notes the types that Parquet lacks. Its value is JSON
// that gives, by the name of a column, the type of each leaf. Names outlast a program that drops some
// columns and copies the metadata.
const ownTypesKey = "miniyt:types"

func appendLeafTypes(types []schema.Type, f *field.Field) []schema.Type {
	if !f.Composite() {
		return append(types, f.Type)
	}
	for i := range f.Parts {
		types = appendLeafTypes(types, &f.Parts[i])
	}
	return types
}

func isInterval(t schema.Type) bool { return t == schema.TypeInterval || t == schema.TypeInterval64 }

// noteOwnTypes records the columns that have an any or an interval.
func (w *Writer) noteOwnTypes(columns []field.Field) {
	own := map[string][]schema.Type{}
	for i := range columns {
		types := appendLeafTypes(nil, &columns[i])
		for _, t := range types {
			if t == schema.TypeAny || isInterval(t) {
				own[columns[i].Name] = types
			}
		}
	}
	if len(own) > 0 {
		text, _ := json.Marshal(own) // it has only strings
		w.metadata[ownTypesKey] = string(text)
	}
}

// restoreOwnTypes gives the leaves the types that were noted, where they are still stored as they were written.
func (f *File) restoreOwnTypes() {
	var own map[string][]schema.Type
	if json.Unmarshal([]byte(f.footer.metadata(ownTypesKey)), &own) != nil {
		return
	}
	for _, column := range f.columns {
		types, leaves := own[column.Name], column.appendLeaves(nil)
		if len(types) != len(leaves) {
			continue
		}
		for i, n := range leaves {
			if types[i] == schema.TypeAny && n.Type == schema.TypeString {
				n.Type = field.YSON
			} else if isInterval(types[i]) && n.Type == schema.TypeInt64 {
				n.Type = types[i]
			}
		}
	}
}
