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
	numbers, ends row.Packed // numbers has the nulls and the dictionary too
	bytes         string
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
	s.bytes = row.Freeze(d.Rest())
	d.require(!d.bad() && s.sound())
	if !d.bad() && s.ends.Len > 0 && s.numbers.Len > 0 {
		s.numbers.Dict = &row.Dictionary{Strs: make([]string, s.ends.Len)}
		s.cutStrings(s.numbers.Dict.Strs, 0)
	}
	if !d.bad() && s.kind != mixed {
		s.numbers.Nulls = row.View[bool](s.tags)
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
		return s.numbers.Len == s.count
	case s.numbers.Len == 0:
		return s.ends.Len == s.count && ascendsWithin(&s.ends, len(s.bytes))
	}
	return s.numbers.Len == s.count && s.ends.Len <= s.count && ascendsWithin(&s.ends, len(s.bytes)) && allBelow(&s.numbers, s.ends.Len)
}

func (s *segment) soundMixed() bool {
	if len(s.tags) != s.count || s.numbers.Len != s.count {
		return false
	}
	for i, tag := range s.tags {
		span := s.numbers.At(i)
		if kind := row.Kind(tag); kind >= mixed || kind >= row.KindString && span>>32+span&(present-1) > uint64(len(s.bytes)) {
			return false
		}
	}
	return true
}

// size returns the memory that a segment parsed from data holds.
func (s *segment) size(data []byte) int64 {
	size := len(data) + int(unsafe.Sizeof(*s))
	if s.numbers.Dict != nil {
		size += len(s.numbers.Dict.Strs) * int(unsafe.Sizeof(""))
	}
	return int64(size)
}

// cutStrings fills out with the strings that the ends delimit, from position from on.
func (s *segment) cutStrings(out []string, from int) {
	var ends [256]uint32
	var start uint32
	if from > 0 {
		start = uint32(s.ends.At(from - 1))
	}
	for len(out) > 0 {
		n := min(len(out), len(ends))
		part := s.ends.Slice(from, from+n)
		for i, end := range row.Unpack(ends[:0], &part, row.All(n)) {
			out[i] = s.bytes[start:end]
			start = end
		}
		out, from = out[n:], from+n
	}
}

func (s *segment) value(i int) row.Value {
	switch {
	case s.kind == mixed:
		kind := row.Kind(s.tags[i])
		if kind >= row.KindString {
			return row.FromBytes(kind, cutSpan(s.bytes, s.numbers.At(i)))
		}
		return row.FromBits(kind, s.numbers.At(i))
	case s.kind == row.KindNull || len(s.tags) > 0 && s.tags[i] != 0:
		return row.Value{}
	case s.kind.Fixed():
		return row.FromBits(s.kind, s.numbers.At(i))
	case s.numbers.Dict != nil:
		return row.FromBytes(s.kind, s.numbers.Dict.Strs[s.numbers.At(i)])
	}
	return row.FromBytes(s.kind, s.text(i))
}

// text returns string i of a segment that has no dictionary.
func (s *segment) text(i int) string {
	if i == 0 {
		return s.bytes[:s.ends.At(0)]
	}
	return s.bytes[s.ends.At(i-1):s.ends.At(i)]
}

// isPacked reports whether the numbers are the values, or their codes.
func (s *segment) isPacked() bool { return s.kind.Fixed() || s.numbers.Dict != nil }

// holds reports whether the segment can be scanned as vectors of a kind without looking at values.
func (s *segment) holds(kind row.Kind) bool {
	return s.kind == kind && kind != row.KindAny && kind != row.KindNull || s.kind == row.KindUint64 && kind == row.KindInt64
}

// vector returns some of the rows from position from up to position to, in a kind that the segment
// holds. The result points into the segment where it can, and else into buf.
func (s *segment) vector(buf *row.Vector, kind row.Kind, from, to int, rows []uint32) row.Vector {
	if s.isPacked() {
		part := s.numbers.Slice(from, to)
		return part.Vector(buf, kind, rows)
	}
	buf.Strs = row.Sized(buf.Strs, len(rows))
	v := row.Vector{Kind: kind, Strs: buf.Strs}
	if nulls := s.numbers.Nulls; len(nulls) > 0 {
		v.Nulls = row.NullsOf(buf, nulls[from:to:to], rows)
	}
	if len(rows) == to-from {
		s.cutStrings(v.Strs, from)
		return v
	}
	for i, at := range rows {
		v.Strs[i] = s.text(from + int(at))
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
