// Package transfer moves data in and out of an instance or a cluster: [Import] and [Export] between a
// file and a table, [Copy] between two clients, and [QueryFiles] to query files where they lie.
//
// The formats are CSV, TSV, JSON, JSON Lines, YSON and Parquet, and ORC and Avro can be read. Import, Export and Copy use only the
// commands of a real cluster.
package transfer

import (
	"context"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/codec/datafile"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sqlfiles"
	"github.com/miniyt/miniyt/yt/schema"
)

// FileOptions settle what a file leaves open. The zero value finds out all it can, and refuses a file
// that is ambiguous. The error then names the flag of the miniyt command that matches the field to set.
//
// Delimiter, NoQuotes, HeaderLine, NoHeader, DataLine, Footer and PadRows are for CSV and TSV. Encoding
// and DateOrder are for JSON too, as is Decimal beside a Schema, and Nulls for all but Parquet.
// [Import] refuses an option that the file's format lacks.
type FileOptions struct {
	// Format is "csv", "tsv", "json" (an array or JSON Lines), "yson", "parquet", "orc" or "avro". By default the
	// file's extension tells, or else its content. Gzip, Zstandard, bzip2 and LZ4 are always recognised.
	Format string
	// Encoding is a name such as "windows-1252". UTF-8 and UTF-16 need none.
	Encoding string
	// Delimiter separates fields. By default it is whichever of , ; | and tab fits best.
	Delimiter byte
	// NoQuotes makes the double quote an ordinary character.
	NoQuotes bool
	// HeaderLine is the line with the names of the columns, counted from 1.
	HeaderLine int
	// NoHeader names the columns column1, column2 and so on, or after a strict Schema.
	NoHeader bool
	// DataLine is the line of the first row, if lines are to be skipped before it.
	DataLine int
	// Footer is how many lines to leave out at the end. Nil refuses what looks like a row of totals.
	Footer *int
	// PadRows reads the missing fields of a short row as null.
	PadRows bool
	// Decimal is the decimal mark, '.' or ','. With it, texts such as 1,234,567 and 1,2 are numbers.
	Decimal byte
	// DateOrder is "dmy" or "mdy", for dates like 01/02/2024.
	DateOrder string
	// Nulls are texts that stand for no value.
	Nulls []string
	// Schema gives the types of the columns. If it is not strict, the others are inferred.
	// Parquet keeps its own types: only Import takes a schema for it, a strict one that they go into.
	Schema *schema.Schema
	// Notice, if set, is told of what was skipped or interpreted, such as a title or "n/a".
	Notice func(message string)
	// Progress, if set, is told how much of the work is done. Calls may be concurrent.
	Progress func(done, total int64)
}

// QueryFiles lets the queries of an instance read the files beneath these directories, as in
// SELECT * FROM 'people.csv'. Every user of the instance can then read those files, and no others.
// A name may be a folder or a pattern, as in [ImportFiles], and a relative one is looked for in each
// directory. The options may be nil. Each applies to the files whose format has it, and Notice is told
// of any other file.
func QueryFiles(options *FileOptions, dirs ...string) miniyt.Option {
	reading := datafile.Options(ptr.Value(options))
	return engine.OptionFunc(func(c *engine.Config) error {
		roots, err := datafile.Within(dirs...)
		if err != nil {
			return errs.Generic("Cannot let queries read files: %w", err)
		}
		c.ReadableDirs = append(c.ReadableDirs, roots...)
		c.AddFileSource(func(ctx context.Context, name sql.Name) (scan.Table, error) {
			return roots.Query(ctx, name.File, sqlfiles.Options(reading, name))
		})
		return nil
	})
}
