// Package avro reads and writes Avro container files as YT rows.
package avro

import (
	"compress/flate"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// maxBlock bounds a block that is read, and so a row that is written.
const maxBlock = 256 << 20

// Writer is a [field.RowWriter]. It deflates, which is the one codec that every reader has.
type Writer struct {
	dialect
	name    string // of the records
	columns []field.Field
	header  map[string]string
	out     summer

	// The first row decides whether the file has the exact fields, so it is started only then.
	file  *ocf.Writer
	exact bool

	datum, exactValues []byte
	exactFields        []*field.Field // of each column that has a timestamp
}

// NewWriter returns the writer of a data file that Hive can read. The fields have the catalog's types.
func NewWriter(out Output, columns []field.Field) *Writer {
	header := map[string]string{"writer.time.zone": "UTC", "writer.proleptic": "true"}
	w := newWriter(out, dialect{hive: true, millis: true}, "row", columns, header)
	for i, f := range columns {
		if hasTimestamp(f) {
			f.Name, f.Nullable = exactPrefix+f.Name, true
			w.exactFields[i] = &f
		}
	}
	return w
}

// EncodeManifest returns a whole file of Iceberg's metadata, whose fields have ids.
func EncodeManifest(name string, fields []field.Field, header map[string]string, records [][]row.Value) ([]byte, error) {
	var out memory
	w := newWriter(&out, dialect{}, name, fields, header)
	for _, values := range records {
		if err := w.WriteRow(values); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

func newWriter(out Output, d dialect, name string, columns []field.Field, header map[string]string) *Writer {
	return &Writer{
		dialect: d, name: name, columns: columns, header: header,
		out: summer{out: out, marker: uuid.New()}, exactFields: make([]*field.Field, len(columns)),
	}
}

func hasTimestamp(f field.Field) bool {
	return f.Type == schema.TypeTimestamp64 || slices.ContainsFunc(f.Parts, hasTimestamp)
}

func (w *Writer) schema() (*avro.Schema, error) {
	s := speller{dialect: w.dialect}
	fields := s.members(w.columns)
	s.millis = false
	for _, f := range w.exactFields {
		if f != nil && w.exact {
			fields = append(fields, object{"name": f.Name, "type": s.typeOf(f), "default": nil, exactProperty: true})
		}
	}
	text, err := json.Marshal(object{"type": "record", "name": w.name, "fields": fields})
	if err != nil {
		return nil, err
	}
	return avro.Parse(string(text))
}

// start writes the header.
func (w *Writer) start(exact bool) error {
	w.exact = exact
	parsed, err := w.schema()
	if err != nil {
		return err
	}
	header := map[string][]byte{checksumKey: blankChecksum}
	for key, value := range w.header {
		header[key] = []byte(value)
	}
	w.file, err = ocf.NewWriter(&w.out, parsed,
		ocf.WithCodec(ocf.DeflateCodec(flate.BestSpeed)), ocf.WithMetadata(header), ocf.WithSyncMarker(w.out.marker))
	return err
}

// encode fills datum and exactValues, and reports whether the latter has a value.
func (w *Writer) encode(values []row.Value) (cut bool, err error) {
	w.datum, w.exactValues = w.datum[:0], w.exactValues[:0]
	for i, exactField := range w.exactFields {
		e := encoder{dialect: w.dialect}
		w.datum, err = e.value(w.datum, &w.columns[i], values[i])
		if err == nil && exactField != nil {
			var exact row.Value
			if e.cut {
				exact, cut = values[i], true
			}
			e.millis = false
			w.exactValues, err = e.value(w.exactValues, exactField, exact)
		}
		if err != nil {
			return false, fmt.Errorf("column %s: %w", w.columns[i].Name, err)
		}
	}
	return cut, nil
}

// WriteRow implements [field.RowWriter].
func (w *Writer) WriteRow(values []row.Value) error {
	cut, err := w.encode(values)
	if err == nil && w.file == nil {
		err = w.start(cut)
	}
	switch {
	case err != nil:
		return err
	case w.exact:
		w.datum = append(w.datum, w.exactValues...)
	case cut:
		return field.ErrNeedsNewFile
	}
	if len(w.datum) > maxBlock/2 {
		return fmt.Errorf("a row of an Avro file may take at most %d MiB", maxBlock/2>>20)
	}
	_, err = w.file.Write(w.datum)
	return err
}

// Close implements [field.RowWriter].
func (w *Writer) Close() error {
	if w.file == nil {
		if err := w.start(false); err != nil {
			return err
		}
	}
	if err := w.file.Close(); err != nil {
		return err
	}
	return w.out.finish()
}
