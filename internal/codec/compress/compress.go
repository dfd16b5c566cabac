// Package compress unpacks blocks whose unpacked size, or a limit on it, is stated beforehand.
//
// Each Decode function fills dst from src, and fails unless the block is exactly as long as dst. An
// [Unpacker] also takes a shorter block. So a block cannot take much more memory than its caller has
// agreed to. All are safe for concurrent use.
package compress

import (
	"bytes"
	"compress/bzip2"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// DecodeZstd unpacks Zstandard frames.
func DecodeZstd(dst, src []byte) error { return Unpacker(UnpackZstd).Decode(dst, src) }

// DecodeSnappy unpacks a Snappy block, which has no framing.
func DecodeSnappy(dst, src []byte) error { return Unpacker(UnpackSnappy).Decode(dst, src) }

// DecodeLZ4 unpacks an LZ4 block, which has no framing.
func DecodeLZ4(dst, src []byte) error { return Unpacker(UnpackLZ4).Decode(dst, src) }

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

// DecodeBzip2 unpacks bzip2 streams.
func DecodeBzip2(dst, src []byte) error {
	return readWhole(dst, bzip2.NewReader(bytes.NewReader(src)))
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
	return checkEnd(dst, in)
}

// checkEnd fails unless a stream that has filled dst has no more.
func checkEnd(dst []byte, in io.Reader) error {
	spare, err := io.Copy(io.Discard, io.LimitReader(in, 1))
	if spare > 0 {
		return tooLong(dst)
	}
	return err
}
