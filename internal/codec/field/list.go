package field

import (
	"fmt"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// Split returns the items of a composite value other than null: those of a List or Map, or one
// for each member of a Struct.
func (f *Field) Split(v row.Value) ([]row.Value, error) {
	items, ok := row.AppendItems(make([]row.Value, 0, max(len(f.Parts), 4)), v)
	if !ok {
		return nil, fmt.Errorf("a value of %s is not of type %v", f.Name, f)
	}
	if f.Type == Struct { // whose last members may be left out if null
		items = items[:len(f.Parts)]
	}
	return items, nil
}

var listWriters = sync.Pool{New: func() any { return yson.NewWriterFormat(nil, yson.FormatBinary) }}

// Join returns the composite value that has these items.
func Join(items ...row.Value) row.Value {
	w := listWriters.Get().(*yson.Writer)
	defer listWriters.Put(w)
	w.Reset()
	w.BeginList()
	for _, item := range items {
		_ = item.MarshalYSON(w) // a value is valid, and the writer keeps to memory
	}
	w.EndList()
	return row.Any(string(w.Buffer()))
}

// Part returns the field of item i of a composite value.
func (f *Field) Part(i int) *Field {
	if f.Type == Struct {
		return &f.Parts[i]
	}
	return f.Item()
}
