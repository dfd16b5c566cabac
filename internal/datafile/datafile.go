// Package datafile reads and writes the files in which people keep tables: CSV, TSV, JSON, JSON
// Lines, YSON and, in programs that link its codec, Parquet.
//
// A text file is read twice. [Open] surveys all of it, to find each column's type and to cut the
// file into blocks of whole records; a scan then decodes the blocks in parallel. So no type rests on
// a sample, and a malformed file is refused before it has given a row.
package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/field"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/scan"
	"github.com/miniyt/miniyt/internal/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// The formats. Aligned is for output only. JSON reads an array and JSON Lines alike, and writes the latter.
const (
	CSV       = "csv"
	TSV       = "tsv"
	JSON      = "json"
	JSONArray = "json-array"
	YSON      = "yson"
	Parquet   = "parquet"
	Aligned   = "table"
)

// FormatOf returns the format that the extension of a file names, if any, and whether it ends in .gz.
func FormatOf(name string) (format string, gzipped bool) {
	name, gzipped = strings.CutSuffix(strings.ToLower(name), ".gz")
	switch extension := strings.TrimPrefix(filepath.Ext(name), "."); extension {
	case CSV, TSV, JSON, YSON, Parquet:
		format = extension
	case "jsonl", "ndjson":
		format = JSON
	case "tab":
		format = TSV
	}
	return format, gzipped
}

// Table is the content of a file.
type Table interface {
	scan.Table
	// Rows returns all the rows in order, in stored form.
	Rows(ctx context.Context) row.Stream
}

// ParquetFile is an open Parquet file.
type ParquetFile interface {
	Table
	// Columns returns the columns of the table.
	Columns() []field.Field
	// Blank reports whether a column is known to have nothing but nulls.
	Blank(column int) bool
	// Reopener returns a function that opens the file again, and that does not hold on to this one.
	Reopener() func(io.ReaderAt, int64) (field.File, error)
}

// ParquetCodec reads and writes Parquet.
type ParquetCodec struct {
	Open  func(ctx context.Context, r io.ReaderAt, size int64, notice func(string)) (ParquetFile, error)
	Write func(out io.Writer, s *schema.Schema, src row.Source) (int64, error)
}

var parquet ParquetCodec

// RegisterParquet is called by the init function of the codec, which is too large to link into every program.
func RegisterParquet(codec ParquetCodec) { parquet = codec }

var (
	errNoParquet = errors.New("Parquet needs a program that imports github.com/miniyt/miniyt/catalog/lake")
	errOwnTypes  = errors.New("a Parquet file has its own column types; change them with CAST in a query")
)

// File is an open file. It is safe for concurrent use.
type File struct {
	Table
	in *input
}

// Open surveys a file. The name serves for messages and for its extension. A regular file is read in
// place and stays open as long as the result; any other stream goes to a temporary file first.
// An option that the file's format lacks is refused.
func Open(ctx context.Context, r io.Reader, name string, o Options) (*File, error) {
	return (&input{name: name, Options: o}).file(ctx, r)
}

func (in *input) file(ctx context.Context, r io.Reader) (*File, error) {
	table, err := in.open(ctx, r)
	if err != nil {
		defer in.Close()
		return nil, in.explain(err)
	}
	return &File{table, in}, nil
}

// Close removes the temporary file, if there is one.
func (f *File) Close() error { return f.in.Close() }

func (in *input) open(ctx context.Context, r io.Reader) (Table, error) {
	if err := in.validate(); err != nil {
		return nil, err
	}
	if err := in.unpack(ctx, r); err != nil {
		return nil, err
	}
	format := cmp.Or(in.knownFormat(in.name), in.sniff())
	if err := in.admit(format); err != nil {
		return nil, err
	}
	switch format {
	case Parquet:
		return in.openParquet(ctx)
	case YSON:
		return in.openYSON(ctx)
	case JSON:
		return in.openText(ctx, in.openJSON)
	case TSV:
		return in.openText(ctx, func(ctx context.Context) (*table, error) { return in.openDelimited(ctx, '\t') })
	}
	return in.openText(ctx, func(ctx context.Context) (*table, error) { return in.openDelimited(ctx, ',') })
}

// admit refuses the options that a format lacks, or only tells of them if other files may need them.
func (in *input) admit(format string) error {
	if !slices.Contains([]string{CSV, TSV, JSON, YSON, Parquet}, format) {
		return fmt.Errorf("unknown format %q: expected csv, tsv, json, yson or parquet", format)
	}
	for _, reason := range in.idle(format) {
		if !in.shared {
			return fmt.Errorf("its format is %s, and %s", format, reason)
		} else if in.Notice != nil {
			in.Notice(fmt.Sprintf("%s: its format is %s, and %s", in.name, format, reason))
		}
	}
	return nil
}

// openParquet takes a strict schema, that of the table to be written, if the file's types go into it.
func (in *input) openParquet(ctx context.Context) (Table, error) {
	switch {
	case parquet.Open == nil:
		return nil, errNoParquet
	case in.Schema != nil && (in.shared || !in.Schema.IsStrict()):
		return nil, errOwnTypes
	}
	t, err := parquet.Open(ctx, in.data, in.data.Size(), in.note)
	if err != nil || in.Schema == nil {
		return t, err
	}
	for _, c := range t.Schema().Columns {
		if i := in.Schema.Index(c.Name); i >= 0 {
			from, to := c.LogicalType(), in.Schema.Columns[i].LogicalType()
			// An exported any is YSON text, which would go back in as a string.
			flattened := typecheck.Kind(from) == row.KindString && typecheck.Kind(to) == row.KindAny
			if flattened || typecheck.TypeFit(from, to) == typecheck.FitsNever {
				return nil, fmt.Errorf("column %q is %v in the file and %v in the table; %w", c.Name, from, to, errOwnTypes)
			}
		}
	}
	return t, nil
}

func (in *input) openText(ctx context.Context, open func(context.Context) (*table, error)) (Table, error) {
	if err := in.decodeText(ctx); err != nil {
		return nil, err
	}
	return open(ctx)
}

// problem is an error at a place in the text. Lines are counted only when one is reported.
type problem struct {
	offset  int64
	message string
}

func (p *problem) Error() string { return p.message }

func problemAt(offset int64, format string, args ...any) error {
	return &problem{offset, fmt.Sprintf(format, args...)}
}

// explain gives an error the name of the file, and the line if it has a place.
func (in *input) explain(err error) error {
	if p, ok := errors.AsType[*problem](err); ok {
		line := in.lineOf(p.offset)
		return errs.Generic("Cannot read %.256q: line %d: %s", in.name, line, p.message).With("line", line)
	}
	return errs.Generic("Cannot read %.256q: %w", in.name, err)
}

// notice tells the user of something that was skipped or interpreted.
func (in *input) notice(offset int64, format string, args ...any) {
	if in.Notice != nil {
		in.Notice(fmt.Sprintf("%s: line %d: ", in.name, in.lineOf(offset)) + fmt.Sprintf(format, args...))
	}
}

// note is a notice about the whole file.
func (in *input) note(message string) {
	if in.Notice != nil {
		in.Notice(in.name + ": " + message)
	}
}
