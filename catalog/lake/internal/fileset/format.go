package fileset

import (
	"errors"
	"io"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/codec/orc"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/codec/rcfile"
)

// Format is a file format.
type Format interface {
	// Open reads the start or the footer. If the result is an [io.Closer], it is closed after use.
	Open(name string, in io.ReaderAt, size int64) (field.File, error)
	// NewWriter starts a file of these columns.
	NewWriter(out storage.Output, columns []field.Field) (field.RowWriter, error)
	// Extension ends the name of a new file.
	Extension() string
	// Splittable reports whether parts of one file can be read at once.
	Splittable() bool
}

// Parquet returns that format, which writes with these options.
func Parquet(options parquet.Options) Format { return parquetFormat{options} }

type parquetFormat struct{ options parquet.Options }

func (parquetFormat) Extension() string { return ".parquet" }
func (parquetFormat) Splittable() bool  { return true }

func (parquetFormat) Open(_ string, in io.ReaderAt, size int64) (field.File, error) {
	return parquet.Open(in, size)
}

func (f parquetFormat) NewWriter(out storage.Output, columns []field.Field) (field.RowWriter, error) {
	return f.options.NewWriter(out, columns)
}

// ORC returns that format.
func ORC() Format { return orcFormat{} }

type orcFormat struct{}

func (orcFormat) Extension() string { return ".orc" }
func (orcFormat) Splittable() bool  { return true }

func (orcFormat) Open(_ string, in io.ReaderAt, size int64) (field.File, error) {
	return orc.Open(in, size)
}

func (orcFormat) NewWriter(out storage.Output, columns []field.Field) (field.RowWriter, error) {
	return orc.NewWriter(out, columns)
}

// ErrRCFileIsReadOnly refuses a write to a table in that format.
var ErrRCFileIsReadOnly = errors.New("RCFILE data can be read, but not written")

// RCFile returns that format. Its files do not name their columns, so those are the layout's.
func RCFile(layout *rcfile.Layout) Format { return rcFormat{layout} }

type rcFormat struct{ layout *rcfile.Layout }

func (rcFormat) Extension() string { return ".rc" }
func (rcFormat) Splittable() bool  { return false }

func (f rcFormat) Open(_ string, in io.ReaderAt, size int64) (field.File, error) {
	r, err := f.layout.NewReader(in, size)
	return field.Sequential(r), err
}

func (rcFormat) NewWriter(storage.Output, []field.Field) (field.RowWriter, error) {
	return nil, ErrRCFileIsReadOnly
}

// Avro returns that format, which writes with the spellings of [avro.NewWriter].
func Avro() Format { return avroFormat{} }

type avroFormat struct{}

func (avroFormat) Extension() string { return ".avro" }
func (avroFormat) Splittable() bool  { return false }

func (avroFormat) Open(_ string, in io.ReaderAt, size int64) (field.File, error) {
	r, err := avro.NewReader(in, size)
	return struct {
		field.File
		io.Closer
	}{field.Sequential(r), r}, err
}

func (avroFormat) NewWriter(out storage.Output, columns []field.Field) (field.RowWriter, error) {
	return avro.NewWriter(out, columns), nil
}

// Text returns Hive's text format. Its files do not name their columns, so those are the dialect's.
func Text(dialect *hivetext.Dialect) Format { return textFormat{dialect} }

type textFormat struct{ dialect *hivetext.Dialect }

func (textFormat) Extension() string { return ".txt" }
func (textFormat) Splittable() bool  { return false }

func (f textFormat) Open(name string, in io.ReaderAt, size int64) (field.File, error) {
	r, err := f.dialect.NewReader(name, io.NewSectionReader(in, 0, size), Own(name))
	return field.Sequential(r), err
}

func (f textFormat) NewWriter(out storage.Output, _ []field.Field) (field.RowWriter, error) {
	return f.dialect.NewWriter(out)
}

// Label gives the columns of a file other names and ids. It keeps their order, and leaves the slice
// that it is given unchanged.
type Label func(name string, columns []field.Field) ([]field.Field, error)

// Relabel returns a format that labels the columns of each file that it opens.
func Relabel(f Format, label Label) Format { return relabelledFormat{f, label} }

type relabelledFormat struct {
	Format
	label Label
}

func (f relabelledFormat) Open(name string, in io.ReaderAt, size int64) (field.File, error) {
	file, err := f.Format.Open(name, in, size)
	if err != nil {
		return nil, err
	}
	r := &relabelledFile{File: file}
	r.columns, err = f.label(name, file.Fields())
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

type relabelledFile struct {
	field.File
	columns []field.Field
}

func (r *relabelledFile) Fields() []field.Field { return r.columns }

func (r *relabelledFile) Close() error {
	if closer, ok := r.File.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
