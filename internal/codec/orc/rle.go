package orc

import (
	"bytes"
	"encoding/binary"

	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	// maxRun is the most values of a run, in any encoding.
	maxRun = 512
	// maxRunBytes is more than the longest run takes.
	maxRunBytes = 8*maxRun + 512
	// minRepeat is the length that a repeating run counts from.
	minRepeat = 3
)

var errRun = damaged("a run of numbers is malformed or cut short")

// runDecoder decodes the run at the start of data, which is not empty, in the memory of buf. It returns
// how many bytes the run takes, or 0 if it is malformed.
type runDecoder[T any] func(buf []T, data []byte) (values []T, size int)

// runs reads a stream of runs.
type runs[T any] struct {
	in     *stream
	decode runDecoder[T]
	buf    []T
	rest   []T // of the current run
	out    []T
}

// read returns the next n values. The caller may change them; they are valid until the next call.
func (r *runs[T]) read(n int) ([]T, error) {
	r.out = row.Sized(r.out, n+maxRun)
	done := copy(r.out[:n], r.rest)
	r.rest = r.rest[done:]
	for done < n {
		values, err := r.nextRun(r.out[done:done])
		if err != nil {
			return nil, err
		}
		done += len(values)
	}
	if done > n {
		r.buf = append(r.buf[:0], r.out[n:done]...)
		r.rest = r.buf
	}
	return r.out[:n], nil
}

// nextRun decodes one in the memory of buf, which has room for maxRun values.
func (r *runs[T]) nextRun(buf []T) ([]T, error) {
	data, err := r.in.peek(maxRunBytes)
	if err != nil {
		return nil, err
	}
	if len(data) == 0 {
		return nil, errShortStream
	}
	values, size := r.decode(buf, data)
	if size == 0 {
		return nil, errRun
	}
	r.in.at += size
	return values, nil
}

// A position is one in the stream, and how many values to pass from there.
func (r *runs[T]) positions() int { return r.in.positions() + 1 }

func (r *runs[T]) seek(positions []uint64) error {
	passed := positions[len(positions)-1]
	if passed > row.BatchRows {
		return errPosition
	}
	r.rest = nil
	if err := r.in.seek(positions); err != nil {
		return err
	}
	_, err := r.read(int(passed))
	return err
}

// byteRun decodes a repeated byte, or some literal ones.
func byteRun(buf, data []byte) ([]byte, int) {
	control := int(int8(data[0]))
	switch {
	case control >= 0 && len(data) > 1:
		buf = buf[:control+minRepeat]
		row.Fill(buf, data[1])
		return buf, 2
	case control < 0 && len(data) > -control:
		return append(buf, data[1:1-control]...), 1 - control
	}
	return nil, 0
}

// booleans reads bits from runs of bytes, the highest first.
type booleans struct {
	bytes runs[byte]
	flip  byte // 0xff to read each bit as its opposite
	buf   []bool
	rest  []bool // of the last byte
}

// bitsOf has the bits of each byte as eight bytes, in little-endian order.
var bitsOf = func() (table [256]uint64) {
	for b := range table {
		for i := range 8 {
			table[b] |= uint64(b>>(7-i)&1) << (8 * i)
		}
	}
	return table
}()

// read returns the next n values, which are valid until the next call.
func (r *booleans) read(n int) ([]bool, error) {
	have := len(r.rest)
	packed, err := r.bytes.read((n - have + 7) / 8)
	if err != nil {
		return nil, err
	}
	r.buf = row.Sized(r.buf, have+8*len(packed))
	copy(r.buf, r.rest)
	out := row.BytesOf(r.buf[have:])
	for i, b := range packed {
		binary.LittleEndian.PutUint64(out[8*i:], bitsOf[b^r.flip])
	}
	r.rest = r.buf[n:]
	return r.buf[:n], nil
}

// A position is one among the bytes, and how many bits to pass from there.
func (r *booleans) positions() int { return r.bytes.positions() + 1 }

func (r *booleans) seek(positions []uint64) error {
	last := len(positions) - 1
	if positions[last] > 8 {
		return errPosition
	}
	r.rest = nil
	if err := r.bytes.seek(positions[:last]); err != nil {
		return err
	}
	_, err := r.read(int(positions[last]))
	return err
}

func countTrue(marks []bool) int { return bytes.Count(row.BytesOf(marks), []byte{1}) }
