// Package parquet reads and writes Parquet files as YT rows. It adds some 15 MB to a program, so
// nothing that the root package imports may import it.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/miniyt/miniyt/internal/codec/blocksum"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// File is an open Parquet file: a [scan.Table] and a [field.File]. It is safe for concurrent use.
type File struct {
	in      io.ReaderAt
	size    int64
	footer  footer
	columns []*node
	fields  []field.Field
	inexact []int // the leaves that [Survey] keeps whole
}

// maxFooter is enough for some hundred thousand column chunks.
const maxFooter = 256 << 20

// Open reads the footer of a file. The caller keeps r open for as long as it reads rows.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer guard(&err)
	var magic [4]byte
	if n, _ := r.ReadAt(magic[:], 0); string(magic[:3]) == "ORC" {
		return nil, errors.New("it is an ORC file, not Parquet")
	} else if n < len(magic) || string(magic[:3]) != "PAR" {
		return nil, errors.New("it is not a Parquet file")
	}
	f := &File{in: r, size: size}
	if err := f.readFooter(); err != nil {
		return nil, err
	}
	if f.columns, err = parseSchema(f.footer.Schema); err != nil {
		return nil, err
	}
	f.describeMoments()
	f.listFields()
	leaves := 0
	for _, c := range f.columns {
		leaves = c.end
	}
	for i := range f.footer.RowGroups {
		if group := &f.footer.RowGroups[i]; len(group.Columns) != leaves || group.NumRows < 0 {
			return nil, damaged("a row group has %d rows and %d columns of %d", group.NumRows, len(group.Columns), leaves)
		}
	}
	return f, nil
}

// listFields describes the columns by the types that their leaves have.
func (f *File) listFields() {
	f.fields = make([]field.Field, len(f.columns))
	for i, c := range f.columns {
		f.fields[i] = c.describe()
	}
}

// readFooter reads what a file ends with: the footer, its length and the magic again.
func (f *File) readFooter() error {
	var tail [8]byte
	if n, err := f.in.ReadAt(tail[:], max(f.size-8, 0)); n < len(tail) {
		return readFailure(err)
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	switch magic := string(tail[4:]); {
	case magic == "PARE":
		return errEncrypted
	case magic != "PAR1":
		return damaged("it does not end as one; was it cut short?")
	case length > min(f.size-8, maxFooter):
		return damaged("its footer claims %d bytes, in a file of %d and with a limit of %d", length, f.size, maxFooter)
	}
	data := make([]byte, length)
	if n, err := f.in.ReadAt(data, f.size-8-length); n < len(data) {
		return readFailure(err)
	}
	if err := blocksum.Check(data); err != nil {
		return damaged("its footer: %v", err)
	}
	if _, err := decodeThrift(data, &f.footer); err != nil {
		return damaged("its footer: %v", err)
	}
	if f.footer.EncryptionAlgorithm.Value != nil {
		return errEncrypted
	}
	if f.footer.NumRows < 0 {
		return damaged("it claims %d rows", f.footer.NumRows)
	}
	return nil
}

var errEncrypted = errors.New("the Parquet file is encrypted")

func damaged(format string, args ...any) error {
	return fmt.Errorf("the Parquet file is damaged: "+format, args...)
}

// readFailure keeps the end of the file from passing for the end of the rows.
func readFailure(err error) error {
	if err == io.EOF {
		return damaged("it is cut short")
	}
	return err
}

// guard turns a panic into an error: the library's decoders trust the lengths within a page.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged("%v", cause)
	}
}

// Fields implements [field.File].
func (f *File) Fields() []field.Field { return f.fields }

// Columns returns the columns of a table that holds just this file: they go by name, and have YT's types.
func (f *File) Columns() []field.Field { return field.Alone(f.fields) }

// Schema implements [scan.Table].
func (f *File) Schema() *schema.Schema { return field.Schema(f.Columns()) }

// EstimateRows implements [scan.Table], exactly.
func (f *File) EstimateRows() int64 { return f.footer.NumRows }

// Scan implements [scan.Table].
func (f *File) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	return field.Scan(ctx, f, f.Columns(), nil, req)
}

// Read implements [field.File]. It returns at least one split, and cuts only between row groups.
func (f *File) Read(ctx context.Context, columns []int, req *scan.Request) []row.BatchStream {
	groups := len(f.footer.RowGroups)
	splits := make([]row.BatchStream, max(1, min(req.Splits, groups)))
	for i := range splits {
		splits[i] = &split{
			ctx: ctx, file: f, columns: columns, request: req,
			group: i * groups / len(splits), end: (i + 1) * groups / len(splits),
		}
	}
	return splits
}
