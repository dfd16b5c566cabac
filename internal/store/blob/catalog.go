package blob

import (
	"encoding/binary"
	"slices"

	"github.com/miniyt/miniyt/internal/store/disk"
)

// Catalog numbers the blobs that are stored apart from the records that name them.
type Catalog interface {
	// Number returns the number of b, or zero if it travels inside the record.
	Number(b Blob) uint64
	// Find is the reverse.
	Find(number uint64, size int64) Blob
}

// Append encodes a blob: its number and size, or zero and its bytes.
func Append(dst []byte, c Catalog, b Blob) []byte {
	number := c.Number(b)
	dst = binary.AppendUvarint(dst, number)
	if number == 0 {
		return disk.AppendBytes(dst, b.data)
	}
	return binary.AppendUvarint(dst, uint64(b.Size()))
}

// Decode reads what Append wrote.
func Decode(in *disk.Fields, c Catalog) Blob {
	if number := in.Uint(); number != 0 {
		return c.Find(number, int64(in.Uint()))
	}
	return FromBytes(slices.Clone(in.Bytes()))
}

// Set is a Catalog that numbers large blobs from 1 as it meets them, as a new Dir would if they were
// copied to it in that order. The zero value is empty.
type Set struct {
	Blobs   []Blob
	numbers map[identity]uint64
}

type identity struct {
	file *file
	data *byte
	size int64
}

// Number implements Catalog.
func (s *Set) Number(b Blob) uint64 {
	if b.file == nil && b.Size() <= MaxInline {
		return 0
	}
	id := identity{file: b.file, size: b.Size()}
	if b.file == nil {
		id.data = &b.data[0]
	}
	if s.numbers[id] == 0 {
		if s.numbers == nil {
			s.numbers = map[identity]uint64{}
		}
		s.Blobs = append(s.Blobs, b)
		s.numbers[id] = uint64(len(s.Blobs))
	}
	return s.numbers[id]
}

// Find implements Catalog, for the numbers that s gave.
func (s *Set) Find(number uint64, _ int64) Blob { return s.Blobs[number-1] }
