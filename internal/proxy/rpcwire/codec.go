package rpcwire

import (
	"errors"
	"math"

	"github.com/klauspost/compress/snappy"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/compress"
)

var errCutShort = errors.New("the data is cut short")

// Decompress unpacks a body or an attachment. A null or empty one stays as it is.
func Decompress(codec int32, data []byte, memory Memory) ([]byte, error) {
	if codec == 0 || len(data) == 0 {
		return data, nil
	}
	size, packed, decode, err := framing(codec, data)
	if err != nil {
		return nil, err
	}
	if err := memory.Hold(int64(min(size, math.MaxInt64))); err != nil {
		return nil, err
	}
	if size > math.MaxInt32 {
		return nil, Malformed("Compressed data claims %d bytes", size)
	}
	plain := make([]byte, size)
	if err := decode(plain, packed); err != nil {
		return nil, Malformed("Cannot decompress data of codec %d: %w", codec, err)
	}
	return plain, nil
}

// framing returns the size that compressed data claims, and how to unpack the rest of it.
func framing(codec int32, data []byte) (size uint64, packed []byte, decode func(dst, src []byte) error, err error) {
	switch {
	case codec == 1:
		n, _ := snappy.DecodedLen(data) // decode reports its error
		return uint64(n), data, compress.DecodeSnappy, nil
	case codec == 4 || codec == 5:
		decode = decodeLZ4
	case codec == 2 || codec == 3 || 19 <= codec && codec <= 25:
		decode = compress.DecodeZlib
	case 8 <= codec && codec <= 18:
		decode = compress.DecodeBrotli
	case 26 <= codec && codec <= 46:
		decode = compress.DecodeZstd
	case 47 <= codec && codec <= 56:
		return 0, nil, nil, errs.Generic("miniyt does not support the compression codec lzma")
	case 57 <= codec && codec <= 65:
		return 0, nil, nil, errs.Generic("miniyt does not support the compression codec bzip2")
	default:
		return 0, nil, nil, Malformed("Unknown compression codec %d", codec)
	}
	if len(data) < 8 {
		return 0, nil, nil, Malformed("Cannot decompress data of codec %d: %w", codec, errCutShort)
	}
	if codec != 4 && codec != 5 {
		return le.Uint64(data), data[8:], decode, nil
	}
	const lz4Signature = 0x40000001
	if le.Uint32(data) != lz4Signature {
		return 0, nil, nil, Malformed("Data of codec %d has an unknown signature", codec)
	}
	return uint64(le.Uint32(data[4:])), data[8:], decode, nil
}

// decodeLZ4 unpacks blocks, each of which follows its packed and its plain size.
func decodeLZ4(dst, src []byte) error {
	for len(src) >= 8 {
		packed, plain := uint64(le.Uint32(src)), uint64(le.Uint32(src[4:]))
		src = src[8:]
		if packed > uint64(len(src)) || plain > uint64(len(dst)) {
			return errCutShort
		}
		if err := compress.DecodeLZ4(dst[:plain], src[:packed]); err != nil {
			return err
		}
		dst, src = dst[plain:], src[packed:]
	}
	if len(src) > 0 || len(dst) > 0 {
		return errCutShort
	}
	return nil
}
