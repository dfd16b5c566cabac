package rcfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/compress"
)

// decoder fills dst from a block, which must be just as long.
type decoder func(dst, src []byte) error

// decoders go by the names of Hadoop's classes, without their packages.
var decoders = map[string]decoder{
	"DefaultCodec":   compress.DecodeZlib,
	"DeflateCodec":   compress.DecodeZlib,
	"GzipCodec":      decodeGzip,
	"BZip2Codec":     compress.DecodeBzip2,
	"ZStandardCodec": compress.DecodeZstd,
	"SnappyCodec":    framed(compress.UnpackSnappy),
	"Lz4Codec":       framed(compress.UnpackLZ4),
	"LzoCodec":       framed(compress.UnpackLZO),
}

func decoderOf(class string) (decoder, error) {
	if decode := decoders[simpleName(class)]; decode != nil {
		return decode, nil
	}
	return nil, fmt.Errorf("the RCFILE is compressed by %.128q, which cannot be read", class)
}

func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }

// decodeGzip passes over the spare header that Hadoop writes first where it has no native library.
func decodeGzip(dst, src []byte) error {
	const headerSize = 10
	if len(src) > headerSize && src[3] == 0 && bytes.HasPrefix(src[headerSize:], []byte("\x1f\x8b")) { // no DEFLATE starts so
		src = src[headerSize:]
	}
	return compress.DecodeGzip(dst, src)
}

var errFrame = errors.New("its frames do not add up")

// framed undoes Hadoop's framing. A frame has its unpacked size, and then blocks that each have their packed size.
func framed(unpack compress.Unpacker) decoder {
	return func(dst, src []byte) error {
		for len(dst) > 0 {
			var frame []byte
			var ok bool
			if frame, dst, ok = cutBySize(&src, dst); !ok {
				return errFrame
			}
			for len(frame) > 0 {
				var block []byte
				if block, src, ok = cutBySize(&src, src[min(4, len(src)):]); !ok {
					return errFrame
				}
				n, err := unpack(frame, block)
				if err != nil {
					return err
				}
				frame = frame[n:]
			}
		}
		return nil
	}
}

// cutBySize takes a size off src, and cuts data there.
func cutBySize(src *[]byte, data []byte) (before, after []byte, ok bool) {
	if len(*src) < 4 {
		return nil, nil, false
	}
	size := binary.BigEndian.Uint32(*src)
	*src = (*src)[4:]
	if uint64(size) > uint64(len(data)) {
		return nil, nil, false
	}
	return data[:size:size], data[size:], true
}
