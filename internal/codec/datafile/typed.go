package datafile

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/codec/arrow"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/orc"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// typedFile is what the survey of a file that declares its columns has found.
type typedFile interface {
	Columns() []field.Field
	// Blank reports whether a column is known to have only nulls.
	Blank(column int) bool
	EstimateRows() int64
	// Reopener returns what opens the same file again, for one read.
	Reopener() func(io.ReaderAt, int64) (field.File, error)
}

// columnarFile is a typed file that can be scanned many times, and in parts.
type columnarFile interface {
	typedFile
	scan.Table
}

func (in *input) openColumnar(ctx context.Context, format string) (columnarFile, error) {
	if format == ORC {
		return orc.Survey(ctx, in.data, in.data.Size(), in.note)
	}
	return parquet.Survey(ctx, in.data, in.data.Size(), in.note)
}

func (in *input) openTyped(ctx context.Context, format string) (typedFile, error) {
	switch format {
	case Parquet, ORC:
		return in.openColumnar(ctx, format)
	case Arrow:
		columns, err := arrow.Survey(ctx, in.data, in.data.Size(), in.note)
		open := func(data io.ReaderAt, size int64) (field.RowReader, error) { return arrow.Open(data, size, columns) }
		return sequentialFile{field.Alone(columns), open}, err
	}
	r, err := avro.NewReader(in.data, in.data.Size())
	if err != nil {
		return nil, err
	}
	open := func(data io.ReaderAt, size int64) (field.RowReader, error) { return avro.NewReader(data, size) }
	return sequentialFile{field.Alone(r.Fields()), open}, r.Close()
}

// sequentialFile is a file that is read row by row.
type sequentialFile struct {
	columns []field.Field
	open    func(io.ReaderAt, int64) (field.RowReader, error)
}

func (f sequentialFile) Columns() []field.Field { return f.columns }

func (sequentialFile) Blank(int) bool { return false }

// EstimateRows gives few enough that the file is one split, as it cannot be read from its middle.
func (sequentialFile) EstimateRows() int64 { return minSplitRows }

func (f sequentialFile) Reopener() func(io.ReaderAt, int64) (field.File, error) {
	return func(data io.ReaderAt, size int64) (field.File, error) {
		r, err := f.open(data, size)
		if err != nil {
			return nil, err
		}
		return field.Sequential(r), nil
	}
}

// openSequential reads one file as a set of them is read.
func (in *input) openSequential(ctx context.Context, format string) (scan.Table, error) {
	m := &member{name: in.name, has: map[string]bool{}}
	b := &setBuilder{in: in, set: &set{members: []*member{m}}, format: format, typedBy: map[string]string{}}
	if err := b.addTyped(ctx, in, m); err != nil {
		return nil, err
	}
	b.schema = *field.Schema(b.columns)
	return b.set, in.checkOwnTypes(b.Schema())
}
