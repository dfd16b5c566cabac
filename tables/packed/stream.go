package packed

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// Writer writes the numbers and strings of a saved memtable. The bufio.Writer keeps the first error.
type Writer struct{ *bufio.Writer }

// Uint writes numbers.
func (w Writer) Uint(numbers ...uint64) {
	for _, n := range numbers {
		_, _ = w.Write(binary.AppendUvarint(w.AvailableBuffer(), n))
	}
}

// String writes a string.
func (w Writer) String(s string) {
	w.Uint(uint64(len(s)))
	_, _ = w.WriteString(s)
}

// Err returns the first error of any write.
func (w Writer) Err() error {
	_, err := w.Write(nil)
	return err
}

// Source is the input of a [Reader].
type Source interface {
	io.Reader
	io.ByteReader
}

// Reader reads what a [Writer] wrote. After an error it gives zeros.
type Reader struct {
	source Source
	buffer []byte
	err    error
}

// NewReader returns a reader that takes from source no more than it is asked for.
func NewReader(source Source) *Reader { return &Reader{source: source} }

// Row reads two numbers and a string, as [Reader.Uint] and [Reader.Bytes] would. It decodes them in
// the source's buffer where it can, which takes a third of the time.
func (r *Reader) Row() (first, second uint64, data []byte) {
	if in, ok := r.source.(*bufio.Reader); ok && r.err == nil && in.Buffered() >= 3*binary.MaxVarintLen64 {
		window, _ := in.Peek(in.Buffered())
		var numbers [3]uint64
		at, size := 0, 1
		for i := 0; i < len(numbers) && size > 0; i++ {
			numbers[i], size = binary.Uvarint(window[at:])
			at += size
		}
		if size > 0 && numbers[2] <= uint64(len(window)-at) {
			data = window[at:][:numbers[2]]
			_, _ = in.Discard(at + len(data))
			return numbers[0], numbers[1], data
		}
	}
	return r.Uint(), r.Uint(), r.Bytes()
}

// Uint reads a number.
func (r *Reader) Uint() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r.source)
	}
	if r.err != nil {
		return 0
	}
	return n
}

// Bytes reads a string into a buffer that is valid until the next call.
func (r *Reader) Bytes() []byte {
	// The buffer grows by steps, so that a damaged length runs out of input before memory.
	const step = 1 << 20
	r.buffer = r.buffer[:0]
	for left := r.Uint(); left > 0 && r.err == nil; {
		start, n := len(r.buffer), int(min(left, step))
		r.buffer = slices.Grow(r.buffer, n)[:start+n]
		_, r.err = io.ReadFull(r.source, r.buffer[start:])
		left -= uint64(n)
	}
	return r.buffer
}

// Count reads a number and yields that many times, or until an error.
func (r *Reader) Count(yield func() bool) {
	for n := r.Uint(); n > 0 && r.err == nil && yield(); n-- {
		continue
	}
}

// Err returns the first error of any read.
func (r *Reader) Err() error {
	if r.err != nil {
		return fmt.Errorf("reading the rows of a dynamic table: %w", r.err)
	}
	return nil
}
