// Package compress unpacks blocks whose unpacked size is stated beforehand.
//
// Each function fills dst from src, and fails unless the block is exactly as long as dst. So a block
// cannot take much more memory than its caller has agreed to. All are safe for concurrent use.
package compress

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// DecodeAll is safe for concurrent use and starts no goroutine.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// DecodeZstd unpacks Zstandard frames.
func DecodeZstd(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if err != nil {
		return err
	}
	copy(dst, out) // the decoder moves to a buffer of its own if it wants spare room
	return checkSize(len(out), dst)
}

// DecodeSnappy unpacks a Snappy block, which has no framing.
func DecodeSnappy(dst, src []byte) error {
	size, err := snappy.DecodedLen(src)
	if err != nil {
		return err
	}
	if err := checkSize(size, dst); err != nil {
		return err
	}
	_, err = snappy.Decode(dst, src)
	return err
}

// DecodeLZ4 unpacks an LZ4 block, which has no framing.
func DecodeLZ4(dst, src []byte) error {
	size, err := lz4.UncompressBlock(src, dst)
	if err != nil {
		return err
	}
	return checkSize(size, dst)
}

// DecodeBrotli unpacks a Brotli stream.
func DecodeBrotli(dst, src []byte) error {
	return readWhole(dst, brotli.NewReader(bytes.NewReader(src)))
}

// DecodeGzip unpacks gzip members.
func DecodeGzip(dst, src []byte) error {
	in, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return readWhole(dst, in)
}

// DecodeZlib unpacks a zlib stream.
func DecodeZlib(dst, src []byte) error {
	in, err := zlib.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return readWhole(dst, in)
}

// readWhole fills dst and reads on to the end, where a stream verifies its checksum.
func readWhole(dst []byte, in io.Reader) error {
	if _, err := io.ReadFull(in, dst); err != nil {
		return err
	}
	spare, err := io.Copy(io.Discard, io.LimitReader(in, 1))
	if spare > 0 {
		return fmt.Errorf("a block is longer than the %d bytes that it claims", len(dst))
	}
	return err
}

func checkSize(size int, dst []byte) error {
	if size != len(dst) {
		return fmt.Errorf("a block of %d bytes claims %d", size, len(dst))
	}
	return nil
}
