// Package parquetio reads and writes Parquet files as YT rows. It adds some 15 MB to a program, so
// nothing that the root package imports may import it.
package parquetio

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt/internal/field"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// File is an open Parquet file: a [scan.Table] and a [field.File]. It is safe for concurrent use.
type File struct {
	file    *parquet.File
	columns []*node
	fields  []field.Field
}

// readBuffer is small, since the library copies what passes through it and reads a page's rest directly.
const readBuffer = 4 << 10

// Open reads the footer of a file. The caller keeps r open for as long as it reads rows.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer guard(&err)
	var magic [4]byte
	if n, _ := r.ReadAt(magic[:], 0); string(magic[:3]) == "ORC" {
		return nil, errors.New("it is an ORC file, which cannot be read")
	} else if n < len(magic) || string(magic[:3]) != "PAR" {
		return nil, errors.New("it is not a Parquet file")
	}
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.ReadBufferSize(readBuffer))
	if err != nil {
		return nil, fmt.Errorf("the Parquet file is damaged or encrypted: %w", err)
	}
	f := &File{file: file}
	if f.columns, err = parseSchema(file.Metadata().Schema); err != nil {
		return nil, err
	}
	for _, c := range f.columns {
		f.fields = append(f.fields, c.Field)
	}
	return f, nil
}

// guard turns a panic into an error: the library trusts the lengths and indexes in a file.
func guard(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}

// Fields implements [field.File].
func (f *File) Fields() []field.Field { return f.fields }

// Schema implements [scan.Table].
func (f *File) Schema() *schema.Schema { return field.Schema(f.fields) }

// EstimateRows implements [scan.Table], exactly.
func (f *File) EstimateRows() int64 { return f.file.NumRows() }

// Scan implements [scan.Table].
func (f *File) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	return field.Scan(ctx, f, field.Rewrite(f.fields, func(f *field.Field) { f.ID = 0 }), nil, req)
}

// Rows returns all the rows, in stored form. The stream is a [row.BatchSource].
func (f *File) Rows(ctx context.Context) row.Stream {
	columns, names := make([]int, len(f.fields)), make([]string, len(f.fields))
	for i := range f.fields {
		columns[i], names[i] = i, f.fields[i].Name
	}
	return row.Unbatch(f.Read(ctx, columns, &scan.Request{Splits: 1})[0], names, f.Schema())
}

// Read implements [field.File]. It returns at least one split, and cuts only between row groups.
func (f *File) Read(ctx context.Context, columns []int, req *scan.Request) []row.BatchStream {
	groups := len(f.file.RowGroups())
	splits := make([]row.BatchStream, max(1, min(req.Splits, groups)))
	for i := range splits {
		splits[i] = &split{
			ctx: ctx, file: f, columns: columns, skip: req.Skip,
			group: i * groups / len(splits), end: (i + 1) * groups / len(splits),
		}
	}
	return splits
}
