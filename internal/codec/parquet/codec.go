package parquet

import (
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/compress"
)

var pageDecoders = map[format.CompressionCodec]func(dst, src []byte) error{
	format.Snappy: compress.DecodeSnappy,
	format.Zstd:   compress.DecodeZstd,
	format.Lz4Raw: compress.DecodeLZ4,
	format.Brotli: compress.DecodeBrotli,
	format.Gzip:   compress.DecodeGzip,
}

// decompress fills dst, which has the size that the page's header states, and allocates no more.
func decompress(codec format.CompressionCodec, dst, src []byte) error {
	decode := pageDecoders[codec]
	if decode == nil {
		return fmt.Errorf("the Parquet compression %v cannot be read", codec)
	}
	if err := decode(dst, src); err != nil {
		return damaged("a page does not decompress: %v", err)
	}
	return nil
}
