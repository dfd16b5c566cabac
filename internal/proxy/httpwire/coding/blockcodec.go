package coding

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/miniyt/miniyt/internal/codec/compress"
)

// blockCodec compresses the payloads of a z-* stream. A level in the name only tells the writer how
// hard to try, so all levels of one algorithm are written alike.
type blockCodec struct {
	id   uint16
	name string
	*algorithm
}

type algorithm struct {
	// selfSized payloads open with their decoded size as a varint of their own. The others are
	// given a 64-bit prefix.
	selfSized bool
	encode    func(dst, src []byte) ([]byte, error) // appends to dst
	decode    func(dst, src []byte) error           // fills dst
}

var (
	zstdBlocks   = algorithm{encode: encodeZstd, decode: compress.DecodeZstd}
	brotliBlocks = algorithm{encode: encodeBrotli, decode: compress.DecodeBrotli}
	lz4Blocks    = algorithm{encode: encodeLZ4, decode: compress.DecodeLZ4}
	snappyBlocks = algorithm{encode: encodeSnappy, decode: compress.DecodeSnappy, selfSized: true}
)

var blockCodecs = [...]blockCodec{
	{55019, "z-zstd_1", &zstdBlocks},
	{23308, "z-zstd_3", &zstdBlocks},
	{33533, "z-zstd_7", &zstdBlocks},
	{48947, "z-brotli_1", &brotliBlocks},
	{63895, "z-brotli_2", &brotliBlocks},
	{11408, "z-brotli_3", &brotliBlocks},
	{47136, "z-brotli_4", &brotliBlocks},
	{45284, "z-brotli_5", &brotliBlocks},
	{63219, "z-brotli_6", &brotliBlocks},
	{59675, "z-brotli_7", &brotliBlocks},
	{40233, "z-brotli_8", &brotliBlocks},
	{10380, "z-brotli_9", &brotliBlocks},
	{43475, "z-brotli_10", &brotliBlocks},
	{7241, "z-brotli_11", &brotliBlocks},
	{6051, "z-lz4", &lz4Blocks},
	{6051, "z-lz4-fast14-safe", &lz4Blocks},
	{62852, "z-lz4-hc-safe", &lz4Blocks},
	{50986, "z-snappy", &snappyBlocks},
}

func blockCodecByName(name string) *blockCodec {
	name = strings.Replace(name, "zstd08_", "zstd_", 1)
	return findBlockCodec(func(c blockCodec) bool { return c.name == name })
}

func blockCodecByID(id uint16) *blockCodec {
	return findBlockCodec(func(c blockCodec) bool { return c.id == id })
}

func findBlockCodec(match func(blockCodec) bool) *blockCodec {
	if i := slices.IndexFunc(blockCodecs[:], match); i >= 0 {
		return &blockCodecs[i]
	}
	return nil
}

var errShortPayload = errors.New("a block is too short to hold its size")

// split returns the decoded size of a payload, and the part of it that decode takes.
func (a *algorithm) split(payload []byte) (size uint64, data []byte, err error) {
	if a.selfSized {
		size, n := binary.Uvarint(payload)
		if n <= 0 {
			return 0, nil, errShortPayload
		}
		return size, payload, nil
	}
	if len(payload) < 8 {
		return 0, nil, errShortPayload
	}
	return binary.LittleEndian.Uint64(payload), payload[8:], nil
}

// appendPayload compresses even the nothing of an end block, which some readers hand to their decoder.
func (a *algorithm) appendPayload(dst, src []byte) ([]byte, error) {
	if !a.selfSized {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(len(src)))
	}
	return a.encode(dst, src)
}

// EncodeAll is safe for concurrent use and starts no goroutine.
var zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	// A frame of one segment always declares its size, as readers that pass frames on need.
	return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(writtenBlockSize),
		zstd.WithSingleSegment(true), zstd.WithZeroFrames(true))
})

func encodeZstd(dst, src []byte) ([]byte, error) {
	encoder, err := zstdEncoder()
	if err != nil {
		return nil, err
	}
	return encoder.EncodeAll(src, dst), nil
}

func encodeBrotli(dst, src []byte) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	w := brotliWriters.get(out)
	_, err := w.Write(src)
	err = errors.Join(err, w.Close())
	return out.Bytes(), err
}

func encodeLZ4(dst, src []byte) ([]byte, error) {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	n, err := lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil)
	return dst[:len(dst)+n], err
}

func encodeSnappy(dst, src []byte) ([]byte, error) {
	return append(dst, snappy.Encode(nil, src)...), nil
}
