package parquet

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/codec/datafile"
)

// A program that links this package can import, export and query Parquet files.
func init() {
	datafile.RegisterParquet(datafile.ParquetCodec{
		Open: func(ctx context.Context, r io.ReaderAt, size int64, notice func(string)) (datafile.ParquetFile, error) {
			return Survey(ctx, r, size, notice)
		},
		Write: Write,
	})
}
