package field

import (
	"fmt"
	"sync"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// listCodec is the reusable state of Split and Join.
type listCodec struct {
	reader  *yson.Reader
	decoder row.Decoder
	writer  *yson.Writer
}

var listCodecs = sync.Pool{New: func() any {
	return &listCodec{reader: yson.NewReaderFromBytes(nil), writer: yson.NewWriterFormat(nil, yson.FormatBinary)}
}}

// Split returns the items of a composite value other than null: those of a List or Map, or one
// for each member of a Struct.
func (f *Field) Split(v row.Value) (items []row.Value, err error) {
	c := listCodecs.Get().(*listCodec)
	defer listCodecs.Put(c)
	c.reader.Reset(v.YSON())
	if event, err := c.reader.Next(false); v.Kind() != row.KindAny || err != nil || event != yson.EventBeginList {
		return nil, fmt.Errorf("a value of %s is not of type %v", f.Name, f)
	}
	items = make([]row.Value, 0, max(len(f.Parts), 4))
	for {
		more, err := c.reader.NextListItem()
		if err != nil {
			return nil, err
		}
		if !more {
			break
		}
		item, err := c.decoder.Value(c.reader)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	if f.Type == Struct { // whose last members may be left out if null
		items = items[:len(f.Parts)]
	}
	return items, nil
}

// Join returns the composite value that has these items.
func Join(items ...row.Value) row.Value {
	c := listCodecs.Get().(*listCodec)
	defer listCodecs.Put(c)
	c.writer.Reset()
	c.writer.BeginList()
	for _, item := range items {
		_ = item.MarshalYSON(c.writer) // a value is valid, and the writer keeps to memory
	}
	c.writer.EndList()
	return row.Any(string(c.writer.Buffer()))
}

// Part returns the field of item i of a composite value.
func (f *Field) Part(i int) *Field {
	if f.Type == Struct {
		return &f.Parts[i]
	}
	return f.Item()
}
