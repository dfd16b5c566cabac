// Package deletion reads and writes deletion vectors: the positions of a data file's deleted rows, in the
// form that Delta Lake and Iceberg share.
//
//	blob:  length of data (4 bytes, big-endian) | data | CRC-32 of data (4 bytes, big-endian)
//	data:  D1 D3 39 64 | a 64-bit Roaring bitmap, in its portable form
package deletion

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const (
	// MaxBytes bounds the data of a vector. It is enough for any rows of a file that has 500 million.
	MaxBytes = 64 << 20
	// Framing is how much longer a blob is than its data.
	Framing = 8

	magic = "\xD1\xD3\x39\x64"
	// maxBuckets bounds the ranges of 2^32 positions that a vector has rows in.
	maxBuckets = 1 << 10
)

// Read reads the blob at an offset, whose data has this size, and which has so many positions.
func Read(file io.ReaderAt, offset, size, cardinality int64) (*roaring64.Bitmap, error) {
	if offset < 0 || size < 0 || size > MaxBytes {
		return nil, damaged("it claims %d bytes at offset %d, with a limit of %d", size, offset, MaxBytes)
	}
	blob := make([]byte, size+Framing)
	if n, err := file.ReadAt(blob, offset); n < len(blob) {
		if err == io.EOF {
			return nil, damaged("it is cut short")
		}
		return nil, err
	}
	data := blob[4 : 4+size]
	if length := int64(binary.BigEndian.Uint32(blob)); length != size {
		return nil, damaged("it has %d bytes, where the table's metadata says %d", length, size)
	}
	if binary.BigEndian.Uint32(blob[4+size:]) != crc32.ChecksumIEEE(data) {
		return nil, damaged("it does not match its checksum")
	}
	return Decode(data, cardinality)
}

// Decode decodes the data alone, as Delta keeps it inline. The result shares no memory with it.
func Decode(data []byte, cardinality int64) (*roaring64.Bitmap, error) {
	bitmap, ok := bytes.CutPrefix(data, []byte(magic))
	switch {
	case !ok || len(bitmap) < 8:
		return nil, damaged("it does not start as a portable Roaring bitmap does")
	case len(data) > MaxBytes || binary.LittleEndian.Uint64(bitmap) > maxBuckets:
		return nil, damaged("it is past the limit of %d bytes or %d buckets", MaxBytes, maxBuckets)
	}
	positions, err := decodeBuckets(bitmap)
	if err != nil {
		return nil, damaged("%v", err)
	}
	if n := positions.GetCardinality(); n != uint64(cardinality) {
		return nil, damaged("it has %d rows, where the table's metadata says %d", n, cardinality)
	}
	return positions, nil
}

// decodeBuckets first drops the empty buckets, which Java's writers keep and the library's check refuses.
func decodeBuckets(bitmap []byte) (*roaring64.Bitmap, error) {
	kept, count := make([]byte, 8, len(bitmap)), uint64(0)
	rest := bitmap[8:]
	for range binary.LittleEndian.Uint64(bitmap) {
		const keyBytes = 4
		if len(rest) < keyBytes {
			return nil, io.ErrUnexpectedEOF
		}
		bucket := roaring.New()
		n, err := bucket.ReadFrom(bytes.NewReader(rest[keyBytes:]))
		if err != nil {
			return nil, err
		}
		if !bucket.IsEmpty() {
			kept = append(kept, rest[:keyBytes+n]...)
			count++
		}
		rest = rest[keyBytes+n:]
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("%d bytes follow its bitmap", len(rest))
	}
	binary.LittleEndian.PutUint64(kept, count)
	positions := roaring64.New()
	if err := positions.UnmarshalBinary(kept); err != nil {
		return nil, err
	}
	return positions, positions.Validate()
}

// Blob returns the blob of some positions.
func Blob(positions *roaring64.Bitmap) ([]byte, error) {
	bitmap, err := positions.ToBytes()
	if err != nil {
		return nil, err
	}
	blob := binary.BigEndian.AppendUint32(nil, uint32(len(magic)+len(bitmap)))
	blob = append(append(blob, magic...), bitmap...)
	return binary.BigEndian.AppendUint32(blob, crc32.ChecksumIEEE(blob[4:])), nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("the deletion vector is damaged: "+format, args...)
}
