// Package disk holds what the store's file formats share: the header, the checksum, the error for
// damage and the encoding of fields. docs/storage-format.md draws the layouts.
package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 2

// HeaderSize is the length of the header that starts every file:
//
//	magic (8) | version (4) | number (8) | CRC-32C of the former (4)
const HeaderSize = 24

// Errors that make a file unreadable. They come wrapped with its name and an offset.
var (
	ErrCorrupt = errors.New("damaged data")
	ErrNewer   = errors.New("written by a newer release")
)

// Corrupt returns an ErrCorrupt for a place in a file.
func Corrupt(file string, offset int64, cause any) error {
	return fmt.Errorf("%w in %s at offset %d: %v", ErrCorrupt, file, offset, cause)
}

// Locate adds a place to an error met in decoding: an ErrNewer, or else damage.
func Locate(file string, offset int64, err error) error {
	if errors.Is(err, ErrNewer) {
		return fmt.Errorf("%s at offset %d: %w", file, offset, err)
	}
	return Corrupt(file, offset, err)
}

// Checksum extends a CRC-32C with p.
func Checksum(crc uint32, p []byte) uint32 {
	return crc32.Update(crc, crc32.MakeTable(crc32.Castagnoli), p)
}

// Kind is a type of file. Files of one kind are told apart by a number.
type Kind struct {
	Magic  string // eight bytes
	Suffix string
}

// Name returns the name of a file. Names sort as their numbers do.
func (k Kind) Name(number uint64) string { return fmt.Sprintf("%016x%s", number, k.Suffix) }

// Numbers returns the numbers of those names that are of this kind, in the order given.
func (k Kind) Numbers(names []string) []uint64 {
	var numbers []uint64
	for _, name := range names {
		n, err := strconv.ParseUint(strings.TrimSuffix(name, k.Suffix), 16, 64)
		if err == nil && k.Name(n) == name {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// Header returns the header of a file.
func (k Kind) Header(number uint64) []byte {
	h := append(make([]byte, 0, HeaderSize), k.Magic...)
	h = binary.LittleEndian.AppendUint32(h, Version)
	h = binary.LittleEndian.AppendUint64(h, number)
	return binary.LittleEndian.AppendUint32(h, Checksum(0, h))
}

// ParseHeader checks the header at the start of data and returns its number.
func (k Kind) ParseHeader(file string, data []byte) (uint64, error) {
	if len(data) < HeaderSize || string(data[:8]) != k.Magic {
		return 0, Corrupt(file, 0, "no "+k.Magic+" header")
	}
	if v := VersionOf(data); v > Version {
		return 0, fmt.Errorf("%s was %w: it has format version %d at offset 8, and this one reads up to %d",
			file, ErrNewer, v, Version)
	}
	if binary.LittleEndian.Uint32(data[20:]) != Checksum(0, data[:20]) {
		return 0, Corrupt(file, 0, "header checksum mismatch")
	}
	return binary.LittleEndian.Uint64(data[12:]), nil
}

// VersionOf returns the format version in a header.
func VersionOf(header []byte) uint32 { return binary.LittleEndian.Uint32(header[8:]) }

// CheckHeader checks that data starts with the header of the file of this number.
func (k Kind) CheckHeader(file string, data []byte, number uint64) error {
	got, err := k.ParseHeader(file, data)
	if err == nil && got != number {
		return Corrupt(file, 0, "the header is that of "+k.Name(got))
	}
	return err
}
