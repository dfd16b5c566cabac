package chunk

import (
	"bytes"
	"unsafe"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// segment is the values of one column of a block, as views of its encoded bytes. It is immutable.
type segment struct {
	kind          row.Kind // or mixed
	count         int
	tags          []byte
	numbers, ends packed
	bytes         string
	dict          *row.Dictionary
}

// parse reads a segment of count values.
func (s *segment) parse(data []byte, count int) error {
	d := newDecoder(aligned(data))
	*s = segment{kind: row.Kind(d.Uint()), count: count, tags: d.take(d.count())}
	if s.kind != row.KindNull {
		s.numbers = d.packed()
	}
	if s.kind == row.KindString || s.kind == row.KindAny {
		s.ends = d.packed()
	}
	s.bytes = asString(d.Rest())
	d.require(!d.bad() && s.sound())
	if !d.bad() && s.ends.count > 0 && s.numbers.count > 0 {
		s.dict = &row.Dictionary{Strs: make([]string, s.ends.count)}
		s.cutStrings(s.dict.Strs, 0)
	}
	return d.err()
}

// sound reports whether every value can be read.
func (s *segment) sound() bool {
	switch {
	case s.kind == mixed:
		return s.soundMixed()
	case s.kind > mixed || len(s.tags) > 0 && (len(s.tags) != s.count || bytes.Count(s.tags, []byte{0})+bytes.Count(s.tags, []byte{1}) != s.count):
		return false
	case s.kind == row.KindNull:
		return true
	case s.kind.Fixed():
		return s.numbers.count == s.count
	case s.numbers.count == 0:
		return s.ends.count == s.count && s.ends.ascendsWithin(len(s.bytes))
	}
	return s.numbers.count == s.count && s.ends.count <= s.count && s.ends.ascendsWithin(len(s.bytes)) && s.numbers.allBelow(s.ends.count)
}

func (s *segment) soundMixed() bool {
	if len(s.tags) != s.count || s.numbers.count != s.count {
		return false
	}
	for i, tag := range s.tags {
		span := s.numbers.at(i)
		if kind := row.Kind(tag); kind >= mixed || kind >= row.KindString && span>>32+span&(present-1) > uint64(len(s.bytes)) {
			return false
		}
	}
	return true
}

// size returns the memory that a segment parsed from data holds.
func (s *segment) size(data []byte) int64 {
	size := len(data) + int(unsafe.Sizeof(*s))
	if s.dict != nil {
		size += len(s.dict.Strs) * int(unsafe.Sizeof(""))
	}
	return int64(size)
}

// cutStrings fills out with the strings that the ends delimit, from position from on.
func (s *segment) cutStrings(out []string, from int) {
	var ends [256]uint32
	var start uint32
	if from > 0 {
		start = uint32(s.ends.at(from - 1))
	}
	for len(out) > 0 {
		n := min(len(out), len(ends))
		unpack(ends[:n], &s.ends, from)
		for i, end := range ends[:n] {
			out[i], start = s.bytes[start:end], end
		}
		out, from = out[n:], from+n
	}
}

func (s *segment) value(i int) row.Value {
	switch {
	case s.kind == mixed:
		kind := row.Kind(s.tags[i])
		if kind >= row.KindString {
			return row.FromBytes(kind, cutSpan(s.bytes, s.numbers.at(i)))
		}
		return row.FromBits(kind, s.numbers.at(i))
	case s.kind == row.KindNull || len(s.tags) > 0 && s.tags[i] != 0:
		return row.Value{}
	case s.kind.Fixed():
		return row.FromBits(s.kind, s.numbers.at(i))
	case s.dict != nil:
		return row.FromBytes(s.kind, s.dict.Strs[s.numbers.at(i)])
	case i == 0:
		return row.FromBytes(s.kind, s.bytes[:s.ends.at(0)])
	}
	return row.FromBytes(s.kind, s.bytes[s.ends.at(i-1):s.ends.at(i)])
}

// holds reports whether the segment can be scanned as vectors of a kind without looking at values.
func (s *segment) holds(kind row.Kind) bool {
	return s.kind == kind && kind != row.KindAny && kind != row.KindNull || s.kind == row.KindUint64 && kind == row.KindInt64
}

// vector returns the values from position from up to position to, of a kind that the segment holds.
// The result points into the segment where it can, and else into buf.
func (s *segment) vector(kind row.Kind, from, to int, buf *row.Vector) row.Vector {
	v := row.Vector{Kind: kind, Dict: s.dict}
	if len(s.tags) > 0 {
		v.Nulls = view[bool](s.tags)[from:to:to]
	}
	switch {
	case kind.Fixed() && s.numbers.width == 8:
		v.Bits = view[uint64](s.numbers.data)[from:to:to]
	case kind.Fixed():
		buf.Bits = row.Sized(buf.Bits, to-from)
		v.Bits = buf.Bits
		unpack(v.Bits, &s.numbers, from)
	case s.dict != nil:
		buf.Codes = row.Sized(buf.Codes, to-from)
		v.Codes = buf.Codes
		unpack(v.Codes, &s.numbers, from)
	default:
		buf.Strs = row.Sized(buf.Strs, to-from)
		v.Strs = buf.Strs
		s.cutStrings(v.Strs, from)
	}
	return v
}

// appendAs adds a value to a vector whose kind it may not have.
func appendAs(v *row.Vector, x row.Value, name string) error {
	if kind := x.Kind(); kind != v.Kind && kind != row.KindNull && v.Kind != row.KindAny && (kind != row.KindUint64 || v.Kind != row.KindInt64) {
		return yterrors.Errorf(yterrors.CodeSchemaViolation, "Column %q holds a value of type %q where %q is expected", name, kind, v.Kind)
	}
	v.Append(x)
	return nil
}
