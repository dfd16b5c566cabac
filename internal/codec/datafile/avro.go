package datafile

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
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

func (in *input) openTyped(ctx context.Context, format string) (typedFile, error) {
	if format == Parquet {
		return in.openParquet(ctx)
	}
	r, err := avro.NewReader(in.data, in.data.Size())
	if err != nil {
		return nil, err
	}
	return avroFile{field.Alone(r.Fields())}, r.Close()
}

type avroFile struct{ columns []field.Field }

func (f avroFile) Columns() []field.Field { return f.columns }

func (avroFile) Blank(int) bool { return false }

// EstimateRows gives few enough that the file is one split, as it cannot be read from its middle.
func (avroFile) EstimateRows() int64 { return minSplitRows }

func (avroFile) Reopener() func(io.ReaderAt, int64) (field.File, error) {
	return func(data io.ReaderAt, size int64) (field.File, error) {
		r, err := avro.NewReader(data, size)
		if err != nil {
			return nil, err
		}
		return field.Sequential(r), nil
	}
}

// openAvro reads one file as a set of them is read.
func (in *input) openAvro(ctx context.Context) (scan.Table, error) {
	m := &member{name: in.name, has: map[string]bool{}}
	b := &setBuilder{in: in, set: &set{members: []*member{m}}, format: Avro, typedBy: map[string]string{}}
	if err := b.addTyped(ctx, in, m); err != nil {
		return nil, err
	}
	b.schema = *field.Schema(b.columns)
	return b.set, in.checkOwnTypes(b.Schema())
}
