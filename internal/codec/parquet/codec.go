package parquet

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// DecodeAll is safe for concurrent use and starts no goroutine.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills dst, which has the size that the page's header states, and allocates no more.
func decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	n := len(dst)
	switch codec {
	case format.Snappy:
		n, err = snappy.DecodedLen(src)
		if err == nil && n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Zstd:
		n, err = unzstd(dst, src)
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	case format.Brotli:
		err = readWhole(dst, brotli.NewReader(bytes.NewReader(src)))
	case format.Gzip:
		var in *gzip.Reader
		if in, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			err = readWhole(dst, in)
		}
	default:
		return fmt.Errorf("the Parquet compression %v cannot be read", codec)
	}
	if err != nil {
		return damaged("a page does not decompress: %v", err)
	}
	if n != len(dst) {
		return damaged("a page of %d bytes claims %d", n, len(dst))
	}
	return nil
}

func unzstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if len(out) > 0 && len(out) == len(dst) && &out[0] != &dst[0] { // it wanted spare room
		copy(dst, out)
	}
	return len(out), err
}

// readWhole fills dst and reads on to the end, where a stream verifies its checksum.
func readWhole(dst []byte, in io.Reader) error {
	if _, err := io.ReadFull(in, dst); err != nil {
		return err
	}
	spare, err := io.Copy(io.Discard, io.LimitReader(in, 1))
	if spare > 0 {
		return fmt.Errorf("it is longer than %d bytes", len(dst))
	}
	return err
}
