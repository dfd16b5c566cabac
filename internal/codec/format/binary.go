package format

import (
	"bufio"
	"encoding/binary"
	"io"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// binaryReader reads little-endian numbers and strings. After the first error it gives zeros.
type binaryReader struct {
	in  *bufio.Reader
	err error
}

func newBinaryReader(in io.Reader) *binaryReader {
	return &binaryReader{in: bufio.NewReaderSize(in, readSize)}
}

func (r *binaryReader) fail(err error) {
	if err == io.EOF {
		err = errs.Generic("Premature end of stream")
	}
	if r.err == nil {
		r.err = err
	}
}

// beginRecord gives io.EOF if the input ends here.
func (r *binaryReader) beginRecord() error {
	_, err := r.in.Peek(1)
	return err
}

// take reads n bytes, at most readSize, which are valid until the next call.
func (r *binaryReader) take(n int) []byte {
	data, err := r.in.Peek(n)
	r.fail(err)
	if r.err != nil {
		return nil
	}
	_, _ = r.in.Discard(n) // they are buffered
	return data
}

// unsigned reads a number of up to 8 bytes.
func (r *binaryReader) unsigned(size int) uint64 {
	var number [8]byte
	copy(number[:], r.take(size))
	return binary.LittleEndian.Uint64(number[:])
}

func (r *binaryReader) signed(size int) int64 {
	shift := 64 - 8*size
	return int64(r.unsigned(size)) << shift >> shift
}

// bytes reads a string. Memory is taken as its bytes arrive, not on the word of its length.
func (r *binaryReader) bytes(n uint64) string {
	if n <= readSize {
		return string(r.take(int(n)))
	}
	if n > MaxRecordSize {
		r.fail(errs.Generic("Field is too long: %d bytes, and the limit is %d", n, MaxRecordSize))
	}
	var s strings.Builder
	for r.err == nil && s.Len() < int(n) {
		s.Write(r.take(min(int(n)-s.Len(), readSize)))
	}
	return s.String()
}

func (r *binaryReader) string32() string { return r.bytes(r.unsigned(4)) }

// appendUnsigned appends the low size bytes of n.
func appendUnsigned(dst []byte, n uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, n)[:len(dst)+size]
}

func appendString32[S string | []byte](dst []byte, s S) []byte {
	return append(appendUnsigned(dst, uint64(len(s)), 4), s...)
}
