package avro

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// Deflated Avro has no checksum, and nothing marks its last block. So a file's header has this key:
//
//	MARKER OFFSET SIZE SUM
//
// SUM covers the first SIZE bytes, leaving out this text, which lies at OFFSET. MARKER is the file's
// sync marker: a program that copies the header to a file of its own gives that another.
const (
	checksumKey    = "miniyt.checksum"
	checksumFormat = "%32s %08x %016x %08x"
	markerSize     = 16
)

var blankChecksum = fmt.Appendf(nil, checksumFormat, strings.Repeat("0", 2*markerSize), 0, 0, 0)

// Output is a file whose header can be changed once its end is written.
type Output interface {
	io.Writer
	io.WriterAt
}

// summer sums a file as it is written.
type summer struct {
	out          Output
	marker       [markerSize]byte
	offset, size int64
	sum          uint32
}

func (s *summer) Write(p []byte) (int, error) {
	summed := p
	if s.size == 0 { // the library writes the header at once
		before, after, _ := bytes.Cut(p, blankChecksum)
		s.offset, s.sum, summed = int64(len(before)), crc32.ChecksumIEEE(before), after
	}
	s.size += int64(len(p))
	s.sum = crc32.Update(s.sum, crc32.IEEETable, summed)
	return s.out.Write(p)
}

func (s *summer) finish() error {
	text := fmt.Appendf(nil, checksumFormat, hex.EncodeToString(s.marker[:]), s.offset, s.size, s.sum)
	_, err := s.out.WriteAt(text, s.offset)
	return err
}

// verify reads a file that has a checksum of its own, so that no row of a damaged one is given out.
func verify(in io.ReaderAt, size int64, checksum []byte) error {
	var marker string
	var offset, summed int64
	var want uint32
	if n, _ := fmt.Sscanf(string(checksum), checksumFormat, &marker, &offset, &summed, &want); n < 4 {
		return nil
	}
	var last [markerSize]byte // a file ends with its marker, or else fails at its last block
	if n, err := in.ReadAt(last[:], size-markerSize); n < markerSize {
		return err
	}
	if hex.EncodeToString(last[:]) != marker {
		return nil
	}
	if size < summed {
		return errors.New("it is cut short")
	}
	rest := offset + int64(len(checksum))
	sum := crc32.NewIEEE()
	_, err := io.Copy(sum, io.MultiReader(io.NewSectionReader(in, 0, offset), io.NewSectionReader(in, rest, summed-rest)))
	if err == nil && sum.Sum32() != want {
		return errors.New("it does not match its checksum")
	}
	return err
}

// memory is an [Output] that is kept in a slice.
type memory struct{ bytes.Buffer }

func (m *memory) WriteAt(p []byte, offset int64) (int, error) {
	return copy(m.Bytes()[offset:], p), nil
}
