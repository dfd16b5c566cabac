package rpcwire

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// VersionedWriter is a [row.Sink] that makes a rowset of the rows of a versioned look-up:
//
//	row  values:4 keys:4 writes:4 deletes:4, the timestamps of writes and of deletes, the key, the values
//	key  a bitmap of nulls in words of 8 bytes, then 8 bytes for a number, or length:8 and the bytes
//
// Each value is followed by its timestamp.
type VersionedWriter struct {
	*RowWriter
	checker *typecheck.Checker
	keys    int
}

// NewVersionedWriter returns a writer of rows of a schema whose key columns come first.
func NewVersionedWriter(s *schema.Schema) *VersionedWriter {
	layout := NewLayout(s)
	for id, typ := range layout.types {
		layout.types[id] = min(typ, typeAny) // the C++ client refuses a composite version
	}
	return &VersionedWriter{layout.NewWriter(), typecheck.Compile(s), s.KeyCount()}
}

// Descriptor returns the descriptor of the rowset.
func (w *VersionedWriter) Descriptor() []byte { return w.layout.describe(kindVersioned, 0, true) }

// Write implements [row.Sink].
func (w *VersionedWriter) Write(record *row.Record) error {
	if record.Type != row.RecordRow {
		return w.RowWriter.Write(record)
	}
	w.rows++
	counts := len(w.data)
	w.data = append(w.data, make([]byte, 16)...)
	le.PutUint32(w.data[counts+4:], uint32(w.keys))
	for i, name := range [...]string{"write_timestamps", "delete_timestamps"} {
		list, _ := record.Attrs.Get(name)
		timestamps, _ := row.AppendItems(nil, list)
		le.PutUint32(w.data[counts+8+4*i:], uint32(len(timestamps)))
		for _, timestamp := range timestamps {
			w.data = le.AppendUint64(w.data, timestamp.Uint64())
		}
	}
	w.writeKey(record.Row)
	values := 0
	for id := w.keys; id < len(w.layout.names); id++ {
		list, _ := record.Row.Get(w.layout.names[id])
		n, err := w.writeVersions(id, list)
		if err != nil {
			return err
		}
		values += n
	}
	le.PutUint32(w.data[counts:], uint32(values))
	return nil
}

func (w *VersionedWriter) writeKey(cells row.Row) {
	bitmap := len(w.data)
	w.data = append(w.data, make([]byte, (w.keys+63)/64*8)...)
	for id, name := range w.layout.names[:w.keys] {
		v, _ := cells.Get(name)
		typ := w.layout.types[id]
		switch {
		case v.IsNull():
			w.data[bitmap+id/8] |= 1 << (id % 8)
		case typ.hasBytes():
			if typ != typeString {
				_, v = w.respell(id, v)
			}
			w.data = le.AppendUint64(w.data, uint64(len(v.Bytes())))
			w.writeBytes(v.Bytes())
		default:
			w.data = le.AppendUint64(w.data, v.Bits())
		}
	}
}

// writeVersions writes a list of values with attributes, which are spelt for a reader of YSON.
func (w *VersionedWriter) writeVersions(id int, list row.Value) (count int, err error) {
	if list.IsNull() {
		return 0, nil
	}
	var versions []struct {
		Timestamp uint64    `yson:"timestamp,attr"`
		Aggregate bool      `yson:"aggregate,attr"`
		Value     row.Value `yson:",value"`
	}
	if err := yson.Unmarshal(list.YSON(), &versions); err != nil {
		return 0, err
	}
	for _, version := range versions {
		value := version.Value
		if column := w.checker.Column(id); column.Composite && !value.IsNull() {
			if value, err = column.Check(value, typecheck.Options{}); err != nil {
				return 0, err
			}
		}
		var flags uint8
		if version.Aggregate {
			flags = aggregateFlag
		}
		w.writeValue(id, flags, value)
		w.data = le.AppendUint64(w.data, version.Timestamp)
	}
	return len(versions), nil
}
