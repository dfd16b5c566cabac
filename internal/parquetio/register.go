package parquetio

import (
	"io"

	"github.com/miniyt/miniyt/internal/datafile"
)

// A program that links this package can import, export and query Parquet files.
func init() {
	datafile.RegisterParquet(datafile.ParquetCodec{
		Open:  func(r io.ReaderAt, size int64) (datafile.Table, error) { return Open(r, size) },
		Write: Write,
	})
}
