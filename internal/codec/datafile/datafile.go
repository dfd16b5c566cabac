// Package datafile reads and writes the files in which people keep tables: CSV, TSV, JSON, JSON
// Lines, YSON and Parquet. It also reads ORC, Avro and Arrow.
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
	"runtime"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/sniff"
	"github.com/miniyt/miniyt/internal/data/ahead"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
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
	ORC       = "orc"
	Avro      = "avro"
	Arrow     = "arrow"
	Aligned   = "table"
)

// FormatOf returns the format that the extension of a file names, if any, and the extension of a
// compression that follows it, such as ".gz".
func FormatOf(name string) (format, compression string) {
	name = strings.ToLower(name)
	for _, c := range sniff.Compressions {
		if rest, ok := strings.CutSuffix(name, c.Extension); ok {
			name, compression = rest, c.Extension
		}
	}
	switch extension := strings.TrimPrefix(filepath.Ext(name), "."); extension {
	case CSV, TSV, JSON, YSON, Parquet, ORC, Avro, Arrow:
		format = extension
	case "arrows", "feather":
		format = Arrow
	case "jsonl", "ndjson":
		format = JSON
	case "tab":
		format = TSV
	}
	return format, compression
}

// typedFormats are those that declare the types of their columns, by their names in package sniff.
var typedFormats = map[string]string{sniff.Parquet: Parquet, sniff.ORC: ORC, sniff.Avro: Avro, sniff.Arrow: Arrow}

// HasTypes reports whether the files of a format declare the types of their columns.
func HasTypes(format string) bool {
	return slices.Contains([]string{Parquet, ORC, Avro, Arrow}, format)
}

var errOwnTypes = errors.New("a Parquet, ORC, Avro or Arrow file has its own column types; change them with CAST in a query")

// File is an open file, or all those of a folder or a pattern. It is safe for concurrent use.
type File struct {
	scan.Table
	in *input
}

// Rows returns all the rows in order, in stored form. They are decoded ahead, on all cores.
func (f *File) Rows(ctx context.Context) *row.Unbatched {
	const splitRows, mostSplits = 4 * row.BatchRows, 1 << 16
	s := f.Schema()
	request := &scan.Request{Columns: typecheck.Columns(s), Splits: int(min(1+f.EstimateRows()/splitRows, mostSplits))}
	splits, _ := f.Scan(ctx, request) // its own columns always convert
	batches := ahead.Read(ctx, splits, ahead.Config{Workers: runtime.GOMAXPROCS(0)})
	return row.Unbatch(batches, row.ColumnNames(s), s)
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

// Close closes the files that were opened by name, and removes the temporary ones.
func (f *File) Close() error { return f.in.Close() }

func (in *input) open(ctx context.Context, r io.Reader) (scan.Table, error) {
	if err := in.validate(); err != nil {
		return nil, err
	}
	format, err := in.identify(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := in.admit(format); err != nil {
		return nil, err
	}
	if format == Avro || format == Arrow {
		return in.openSequential(ctx, format)
	}
	if HasTypes(format) {
		file, err := in.openColumnar(ctx, format)
		if err != nil {
			return nil, err
		}
		return file, in.checkOwnTypes(file.Schema())
	}
	s, err := in.survey(ctx, format)
	if err != nil {
		return nil, err
	}
	columns, err := in.settleColumns(format, s.names, s.fields)
	return s.table(columns), err
}

// identify unpacks a file and returns its format.
func (in *input) identify(ctx context.Context, r io.Reader) (string, error) {
	if err := in.unpack(ctx, r); err != nil {
		return "", err
	}
	format, head := cmp.Or(in.knownFormat(in.name), in.guessFormat()), in.head(1<<10)
	switch seen := in.sniffed().Name; {
	case typedFormats[seen] != "" && typedFormats[seen] != format:
		return "", fmt.Errorf("it is %s, not %s; rename it or name its format", seen, format)
	case in.Format == "" && (format == CSV || format == TSV) && !in.NoHeader && jsonObject().MatchString(head):
		return "", fmt.Errorf("it is JSON, not %s; rename it or name its format", format)
	}
	return format, nil
}

// survey makes the first pass over a text file.
func (in *input) survey(ctx context.Context, format string) (*survey, error) {
	if format == YSON {
		return in.surveyYSON(ctx)
	}
	if err := in.decodeText(ctx); err != nil {
		return nil, err
	}
	switch format {
	case JSON:
		return in.surveyJSON(ctx)
	case TSV:
		return in.surveyDelimited(ctx, '\t')
	}
	return in.surveyDelimited(ctx, ',')
}

// admit refuses the options that a format lacks, or only tells of them if other files may need them.
func (in *input) admit(format string) error {
	if !slices.Contains([]string{CSV, TSV, JSON, YSON, Parquet, ORC, Avro, Arrow}, format) {
		return fmt.Errorf("unknown format %q: expected csv, tsv, json, yson, parquet, orc, avro or arrow", format)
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

// checkOwnTypes takes for Parquet only a strict schema, that of the table to be written, if the types of the file go into it.
func (in *input) checkOwnTypes(own *schema.Schema) error {
	if in.Schema == nil {
		return nil
	} else if in.shared || !in.Schema.IsStrict() {
		return errOwnTypes
	}
	for _, c := range own.Columns {
		if i := in.Schema.Index(c.Name); i >= 0 {
			from, to := c.LogicalType(), in.Schema.Columns[i].LogicalType()
			// Text may be an any that an export wrote as YSON, and would go back in as a string.
			flattened := typecheck.Kind(from) == row.KindString && typecheck.Kind(to) == row.KindAny
			if flattened || typecheck.TypeFit(from, to) == typecheck.FitsNever {
				return fmt.Errorf("column %q is %v in the file and %v in the table; %w", c.Name, from, to, errOwnTypes)
			}
		}
	}
	return nil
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
		name, line := in.locate(p.offset)
		return errs.Generic("Cannot read %.256q: line %d: %s", name, line, p.message).With("line", line)
	}
	return cannotRead(in.name, err)
}

// cannotRead gives an error the name of a file, unless it has that of one in the same set.
func cannotRead(name string, err error) error {
	if strings.HasPrefix(err.Error(), "Cannot read ") {
		return err
	}
	return errs.Generic("Cannot read %.256q: %w", name, err)
}

// notice tells the user of something that was skipped or interpreted.
func (in *input) notice(offset int64, format string, args ...any) {
	if in.Notice != nil {
		name, line := in.locate(offset)
		in.Notice(fmt.Sprintf("%s: line %d: ", name, line) + fmt.Sprintf(format, args...))
	}
}

// note is a notice about the whole file.
func (in *input) note(message string) {
	if in.Notice != nil {
		in.Notice(in.name + ": " + message)
	}
}
