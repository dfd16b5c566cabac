package compress

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Unpacker unpacks a block into the start of dst and returns its size. It fails if dst is too short.
type Unpacker func(dst, src []byte) (int, error)

// Decode unpacks a block that must be exactly as long as dst.
func (unpack Unpacker) Decode(dst, src []byte) error {
	size, err := unpack(dst, src)
	if err == nil && size != len(dst) {
		return fmt.Errorf("a block of %d bytes claims %d", size, len(dst))
	}
	return err
}

func tooLong(dst []byte) error {
	return fmt.Errorf("a block is longer than the %d bytes that it claims", len(dst))
}

// DecodeAll is safe for concurrent use and starts no goroutine.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// UnpackZstd is the [Unpacker] of Zstandard frames.
func UnpackZstd(dst, src []byte) (int, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err := decoder.DecodeAll(src, dst[:0])
	if err != nil {
		return 0, err
	}
	if len(out) > len(dst) {
		return 0, tooLong(dst)
	}
	return copy(dst, out), nil // the decoder moves to a buffer of its own if it wants spare room
}

// UnpackSnappy is the [Unpacker] of a Snappy block, which has no framing.
func UnpackSnappy(dst, src []byte) (int, error) {
	size, err := snappy.DecodedLen(src)
	if err != nil {
		return 0, err
	}
	if size > len(dst) {
		return 0, tooLong(dst)
	}
	_, err = snappy.Decode(dst, src)
	return size, err
}

// UnpackLZ4 is the [Unpacker] of an LZ4 block, which has no framing.
func UnpackLZ4(dst, src []byte) (int, error) { return lz4.UncompressBlock(src, dst) }

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// UnpackDeflate is the [Unpacker] of DEFLATE, with no header or checksum around it.
func UnpackDeflate(dst, src []byte) (size int, err error) {
	in := inflaters.Get().(io.Reader)
	defer inflaters.Put(in)
	err = in.(flate.Resetter).Reset(bytes.NewReader(src), nil)
	for err == nil && size < len(dst) {
		var n int
		n, err = in.Read(dst[size:])
		size += n
	}
	if err == io.EOF {
		return size, nil
	} else if err != nil {
		return 0, err
	}
	return size, checkEnd(dst, in)
}
