package yson

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// endOfInput stands for the next byte when there is none.
	endOfInput = -1

	minReadSize = 4 << 10
	maxReadSize = 64 << 10
)

// scanner reads literals from a window on the input. The window grows only as bytes arrive, never
// by a length that the input claims.
type scanner struct {
	in    io.Reader // nil if the window holds the whole input
	inErr error     // what in gave last; it counts once the bytes before it are used up
	err   error     // the first error, which ends the stream

	buf    []byte
	base   int64 // the offset of buf[0] in the input
	pos    int   // the next byte to read
	start  int   // where the current token starts; the window keeps it
	pinned int   // where the raw value being read starts, or -1; the window keeps that too

	typ     Type
	bits    uint64
	str     []byte
	scratch []byte // holds str when it had escapes
}

func (s *scanner) tokenOffset() int64 { return s.base + int64(s.start) }

// failf ends the stream with a syntax error at the current token, unless it has an error already.
func (s *scanner) failf(format string, args ...any) error {
	if s.err == nil {
		s.err = &SyntaxError{Message: fmt.Sprintf(format, args...), Offset: s.tokenOffset()}
	}
	return s.err
}

func (s *scanner) unexpected(c int, expected string) error {
	if c == endOfInput {
		return s.failf("premature end of stream, expected %s", expected)
	}
	return s.failf("unexpected %q, expected %s", []byte{byte(c)}, expected)
}

// fill reads more input, and reports whether any came. It may move the window.
func (s *scanner) fill() bool {
	if s.in == nil {
		return false
	}
	if cap(s.buf)-len(s.buf) < minReadSize {
		s.makeRoom()
	}
	for s.inErr == nil {
		var n int
		n, s.inErr = s.in.Read(s.buf[len(s.buf):cap(s.buf)])
		if n > 0 {
			s.buf = s.buf[:len(s.buf)+n]
			return true
		}
	}
	if s.err == nil && s.inErr != io.EOF {
		s.err = s.inErr
	}
	return false
}

func (s *scanner) makeRoom() {
	drop := s.start
	if s.pinned >= 0 {
		drop, s.pinned = s.pinned, 0
	}
	s.buf = s.buf[:copy(s.buf, s.buf[drop:])]
	s.base += int64(drop)
	s.pos -= drop
	s.start -= drop
	s.buf = slices.Grow(s.buf, max(len(s.buf), minReadSize, int(min(s.base, maxReadSize))))
}

// need reports whether n bytes are there to read.
func (s *scanner) need(n int) bool {
	for len(s.buf)-s.pos < n {
		if !s.fill() {
			return false
		}
	}
	return true
}

// peek skips spaces, starts a token and returns its first byte.
func (s *scanner) peek() int {
	for {
		s.start = s.pos
		if s.pos == len(s.buf) && !s.fill() {
			return endOfInput
		}
		if c := s.buf[s.pos]; !isSpace(c) {
			return int(c)
		}
		s.pos++
	}
}

// literal reads the scalar that starts with c.
func (s *scanner) literal(c int, expected string) error {
	switch c {
	case markString:
		return s.binaryString()
	case markInt64:
		v, err := s.varint()
		s.typ, s.bits = TypeInt64, v>>1^-(v&1)
		return err
	case markUint64:
		v, err := s.varint()
		s.typ, s.bits = TypeUint64, v
		return err
	case markDouble:
		if !s.need(9) {
			return s.unexpected(endOfInput, "a double")
		}
		s.typ, s.bits = TypeFloat64, binary.LittleEndian.Uint64(s.buf[s.pos+1:])
		s.pos += 9
	case markFalse, markTrue:
		s.typ, s.bits = TypeBool, uint64(c-markFalse)
		s.pos++
	case '#':
		s.typ = TypeEntity
		s.pos++
	default:
		return s.textLiteral(c, expected)
	}
	return nil
}

// varint reads a marker and the number after it.
func (s *scanner) varint() (uint64, error) {
	if next := s.pos + 1; next < len(s.buf) && s.buf[next] < 0x80 {
		s.pos += 2
		return uint64(s.buf[next]), nil
	}
	for {
		v, n := binary.Uvarint(s.buf[s.pos+1:])
		switch {
		case n > 0:
			s.pos += 1 + n
			return v, nil
		case n < 0:
			return 0, s.failf("varint is too long")
		case !s.fill():
			return 0, s.unexpected(endOfInput, "a varint")
		}
	}
}

func (s *scanner) binaryString() error {
	zigzag, err := s.varint()
	if err != nil {
		return err
	}
	if zigzag&1 != 0 || zigzag>>1 > math.MaxInt32 {
		return s.failf("invalid binary string length %d", int64(zigzag>>1^-(zigzag&1)))
	}
	n := int(zigzag >> 1)
	if !s.need(n) {
		return s.unexpected(endOfInput, "the rest of a string")
	}
	s.typ, s.str = TypeString, s.buf[s.pos:s.pos+n:s.pos+n]
	s.pos += n
	return nil
}

func (s *scanner) textLiteral(c int, expected string) error {
	switch {
	case c == '"':
		return s.quotedString()
	case c == '%':
		return s.percentLiteral(s.word('+'))
	case c == '-' || c == '+' || isDigit(byte(c)):
		return s.number(s.word('+'))
	case isLetter(byte(c)):
		s.typ, s.str = TypeString, s.word('%')
		return s.err
	}
	return s.unexpected(c, expected)
}

// word reads one byte, and then the bytes of a bare string and extra.
func (s *scanner) word(extra byte) []byte {
	s.pos++
	for s.need(1) && (isWordByte(s.buf[s.pos]) || s.buf[s.pos] == extra) {
		s.pos++
	}
	return s.buf[s.start:s.pos:s.pos]
}

func (s *scanner) quotedString() error {
	escaped := false
	for s.pos++; s.need(1); s.pos++ {
		switch s.buf[s.pos] {
		case '\\':
			escaped = true
			if s.need(2) {
				s.pos++
			}
		case '"':
			s.typ, s.str = TypeString, s.buf[s.start+1:s.pos:s.pos]
			s.pos++
			if escaped {
				s.scratch = appendUnescaped(s.scratch[:0], s.str)
				s.str = s.scratch
			}
			return nil
		}
	}
	return s.unexpected(endOfInput, "a closing quote")
}

func (s *scanner) percentLiteral(word []byte) error {
	switch string(word) {
	case "%false":
		s.typ, s.bits = TypeBool, 0
	case "%true":
		s.typ, s.bits = TypeBool, 1
	case "%nan":
		s.typ, s.bits = TypeFloat64, quietNaN
	case "%inf", "%+inf":
		s.typ, s.bits = TypeFloat64, math.Float64bits(math.Inf(1))
	case "%-inf":
		s.typ, s.bits = TypeFloat64, math.Float64bits(math.Inf(-1))
	default:
		return s.failf("incorrect %%-literal %.64q", word)
	}
	return s.err
}

// quietNaN is the NaN that a cluster parses; that of package math has another bit set.
const quietNaN = 0x7FF8 << 48

func (s *scanner) number(word []byte) error {
	var err error
	switch text := borrow(word); {
	case text[len(text)-1] == 'u':
		s.typ = TypeUint64
		s.bits, err = strconv.ParseUint(strings.TrimPrefix(text[:len(text)-1], "+"), 10, 64)
	case strings.ContainsAny(text, ".eE"):
		var v float64
		v, err = strconv.ParseFloat(text, 64)
		if errors.Is(err, strconv.ErrRange) {
			err = nil // an infinity, as on a cluster
		}
		if strings.ContainsAny(text, "xX_") {
			err = strconv.ErrSyntax // forms that only Go has
		}
		s.typ, s.bits = TypeFloat64, math.Float64bits(v)
	default:
		var v int64
		v, err = strconv.ParseInt(text, 10, 64)
		s.typ, s.bits = TypeInt64, uint64(v)
	}
	if err != nil {
		return s.failf("failed to parse %s literal %.64q", s.typ, word)
	}
	return s.err
}
