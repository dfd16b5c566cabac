package orc

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	// readSize is the least that is asked of the file at once.
	readSize = 256 << 10
	// slack follows the data in a buffer, for decoders that load a word at a time.
	slack = 8
	// chunkHeader holds twice the stored size of a chunk, plus 1 if that is not compressed.
	chunkHeader = 3
)

var errShortStream = damaged("a column has fewer values than its stripe")

// account adds up the memory that the reader of a stripe holds, which the file alone would decide.
type account struct{ total int }

// hold notes that a holder, which has had so many bytes at most, now has size.
func (a *account) hold(most *int, size int) error {
	if size <= *most {
		return nil
	}
	if size-*most > maxHeld-a.total {
		return errTooLarge
	}
	a.total += size - *most
	*most = size
	return nil
}

var errTooLarge = fmt.Errorf("reading a stripe of the ORC file takes more than the limit of %d MiB; read fewer columns", maxHeld>>20)

// extent is a part of the file.
type extent struct {
	offset, size int64
	checksum     uint32
	summed       bool
}

// stream gives the unpacked bytes of an extent, and reads it only as far as they are asked for.
type stream struct {
	file    *File
	account *account
	held    int

	buf []byte
	at  int // in buf

	// The bytes come from the chunks of stored or, if that is nil, from the extent.
	stored *stream
	extent
	read int64 // how much of the extent precedes the end of buf
}

var (
	streams = sync.Pool{New: func() any { return new(stream) }}
	chunks  = sync.Pool{New: func() any { return new([]byte) }}
)

func (f *File) openStream(e extent, a *account) *stream {
	open := func() *stream {
		s := streams.Get().(*stream)
		s.file, s.account, s.extent = f, a, e
		return s
	}
	s := open()
	if f.unpack != nil {
		s.stored = open()
	}
	return s
}

func (s *stream) close() {
	if s.stored != nil {
		s.stored.close()
	}
	if cap(s.buf) <= maxChunk {
		*s = stream{buf: s.buf[:0]}
		streams.Put(s)
	}
}

// peek returns the bytes that are at hand: at least n, unless the stream ends sooner. They are valid
// until the next call, and have slack.
func (s *stream) peek(n int) ([]byte, error) {
	for len(s.buf)-s.at < n && !s.drained() {
		if s.at > 0 {
			s.buf, s.at = s.buf[:copy(s.buf, s.buf[s.at:])], 0
		}
		var err error
		if s.stored != nil {
			err = s.unpackChunk()
		} else {
			err = s.readExtent(n - len(s.buf))
		}
		if err != nil {
			return nil, err
		}
	}
	return s.buf[s.at:], nil
}

// take returns the next n bytes, as peek does, and moves past them.
func (s *stream) take(n int) ([]byte, error) {
	data, err := s.peek(n)
	if err != nil {
		return nil, err
	}
	if len(data) < n {
		return nil, errShortStream
	}
	s.at += n
	return data[:n], nil
}

// drained reports whether buf has all that is left of the stream.
func (s *stream) drained() bool {
	if s.stored != nil {
		return s.stored.drained() && s.stored.at == len(s.stored.buf)
	}
	return s.read == s.size
}

// extend makes buf longer by n bytes, and returns them.
func (s *stream) extend(n int) ([]byte, error) {
	size := len(s.buf)
	if err := s.account.hold(&s.held, size+n); err != nil {
		return nil, err
	}
	s.buf = slices.Grow(s.buf, n+slack)[:size+n]
	return s.buf[size:], nil
}

// readExtent reads n bytes or more. An extent that has a checksum is read whole, so that no row comes of a damaged one.
func (s *stream) readExtent(n int) error {
	size, verify := min(s.size-s.read, int64(max(n, readSize))), s.summed && s.read == 0
	if verify {
		size = min(s.size, maxHeld+1)
	}
	data, err := s.extend(int(size))
	if err != nil {
		return err
	}
	if err := readFull(s.file.in, data, s.offset+s.read); err != nil {
		return err
	}
	if verify && crc32.ChecksumIEEE(data) != s.checksum {
		return damaged("a stream does not match its checksum")
	}
	s.read += size
	return nil
}

func (s *stream) unpackChunk() error {
	header, err := s.stored.take(chunkHeader)
	if err != nil {
		return err
	}
	size := int(header[2])<<15 | int(binary.LittleEndian.Uint16(header)>>1)
	packed := header[0]&1 == 0
	data, err := s.stored.take(size)
	if err != nil {
		return err
	}
	if packed {
		// Nothing states the size of a chunk, so only a shared buffer has room for the largest.
		room := chunks.Get().(*[]byte)
		defer chunks.Put(room)
		*room = row.Sized(*room, int(s.file.chunkSize))
		if size, err = s.file.unpack(*room, data); err != nil {
			return damaged("a chunk does not decompress: %v", err)
		}
		data = (*room)[:size]
	}
	to, err := s.extend(size)
	copy(to, data)
	return err
}

// seeker is a reader of a stream that can move to the start of a group of rows.
type seeker interface {
	// positions returns how many numbers of an entry of the row index are the reader's.
	positions() int
	seek(positions []uint64) error
}

// A position is an offset in the extent and, if that is the start of a chunk, another in its unpacked bytes.
func (s *stream) positions() int {
	if s.stored != nil {
		return 2
	}
	return 1
}

var errPosition = damaged("its row index points outside a stream")

func (s *stream) seek(positions []uint64) error {
	if s.stored == nil {
		return s.seekExtent(positions[0])
	}
	if positions[1] > maxChunk {
		return errPosition
	}
	s.buf, s.at = s.buf[:0], 0
	if err := s.stored.seekExtent(positions[0]); err != nil {
		return err
	}
	_, err := s.take(int(positions[1]))
	return err
}

func (s *stream) seekExtent(offset uint64) error {
	if offset > uint64(s.size) {
		return errPosition
	}
	if back := s.read - int64(offset); back >= 0 && back <= int64(len(s.buf)) {
		s.at = len(s.buf) - int(back)
	} else {
		s.buf, s.at, s.read = s.buf[:0], 0, int64(offset)
	}
	return nil
}
