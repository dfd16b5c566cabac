package sqlfn

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

func upper(r rune) rune {
	if r == 'ß' {
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

// isSpace takes in the no-break space and its kin, but not tabs or the ends of lines.
func isSpace(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

// oneOf returns the test for some characters, which takes constant time however many they are.
func oneOf(characters string) func(rune) bool {
	const few = 64
	if len(characters) <= few {
		return func(r rune) bool { return strings.ContainsRune(characters, r) }
	}
	set := new(big.Int)
	for _, r := range characters {
		if set.Bit(int(r)) == 0 {
			set.SetBit(set, int(r), 1)
		}
	}
	return func(r rune) bool { return set.Bit(int(r)) != 0 }
}

// length passes over ASCII eight bytes at a time.
func length(s string) int64 {
	const highBits = 0x8080808080808080
	ascii := 0
	for ascii+8 <= len(s) && binary.LittleEndian.Uint64(row.String(s[ascii:]).YSON())&highBits == 0 {
		ascii += 8
	}
	return int64(ascii + utf8.RuneCountInString(s[ascii:]))
}

func lengthOfText() *expr.Function {
	f := fn.Of1("length", length)
	f.Vector = func(out *row.Vector, args []*row.Vector) error {
		simd.Wide(out.Bits, args[0].Strs)
		for i, text := range args[0].Strs {
			if out.Bits[i] == 0 {
				out.Bits[i] = uint64(len(text))
			} else {
				out.Bits[i] = uint64(length(text))
			}
		}
		return nil
	}
	return f
}

// offset returns the size in bytes of the first n characters of s, or of all there are.
func offset(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	for at := range s {
		n--
		if n < 0 {
			return at
		}
	}
	return len(s)
}

// start returns how many characters precede a position, which counts from the end if negative.
func start(s string, position int64) int64 {
	if position < 0 {
		return length(s) + max(position, math.MinInt64/2)
	}
	return position - 1
}

// substring takes the characters before the position if count is negative.
func substring(s string, from, count int64) (string, error) {
	skipped := start(s, from)
	if count < 0 {
		count = -max(count, math.MinInt64/4)
		skipped -= count
	}
	s = s[offset(s, skipped):]
	return s[:offset(s, count+min(skipped, 0))], nil
}

func left(s string, n int64) string {
	if n < 0 {
		n += length(s)
	}
	return s[:offset(s, n)]
}

func right(s string, n int64) string {
	if n < 0 {
		return s[offset(s, -max(n, -math.MaxInt64)):]
	}
	return s[offset(s, length(s)-n):]
}

func position(s, part string) int64 {
	before, _, found := fn.Cut(s, part)
	if !found {
		return 0
	}
	return length(before) + 1
}

func replace(s, old, with string) (string, error) {
	if old == "" {
		return s, nil
	}
	before, rest, found := fn.Cut(s, old)
	if !found {
		return s, nil
	}
	var out strings.Builder
	out.Grow(len(s))
	out.WriteString(before)
	for part := range fn.Split(rest, old) {
		if err := fn.CheckLength(int64(out.Len() + len(with) + len(part))); err != nil {
			return "", err
		}
		out.WriteString(with)
		out.WriteString(part)
	}
	return out.String(), nil
}

func repeat(s string, count int64) (string, error) {
	count = min(max(count, 0), fn.MaxStringLength+1)
	if err := fn.CheckLength(int64(len(s)) * count); err != nil {
		return "", err
	}
	return strings.Repeat(s, int(count)), nil
}

func pad(s string, width int64, fill string, before bool) (string, error) {
	missing := min(max(width, 0), 2*fn.MaxStringLength) - length(s)
	if missing <= 0 || fill == "" {
		return s[:offset(s, width)], nil
	}
	padding, err := repeat(fill, missing/length(fill)+1)
	if err != nil {
		return "", err
	}
	padding = left(padding, missing)
	if err := fn.CheckLength(int64(len(padding) + len(s))); err != nil {
		return "", err
	}
	if before {
		return padding + s, nil
	}
	return s + padding, nil
}

// reverse keeps together the characters that are written as one, so that an accent stays on its letter.
func reverse(s string) string {
	out := make([]byte, len(s))
	for s != "" {
		n := clusterLength(s)
		copy(out[len(s)-n:], s[:n])
		s = s[n:]
	}
	return string(out)
}

// clusterLength returns the bytes of the first character of s, with its marks and what is joined to it.
func clusterLength(s string) int {
	const zeroWidthJoiner, firstMark = 0x200d, 0x300
	isFlagHalf := func(r rune) bool { return unicode.Is(unicode.Regional_Indicator, r) }
	isSkinTone := func(r rune) bool { return r >= 0x1f3fb && r <= 0x1f3ff }
	last, n := utf8.DecodeRuneInString(s)
	for count := 1; n < len(s); count++ {
		r, size := utf8.DecodeRuneInString(s[n:])
		joins := r >= firstMark && (unicode.IsMark(r) || r == zeroWidthJoiner || last == zeroWidthJoiner ||
			isSkinTone(r) || count == 1 && isFlagHalf(last) && isFlagHalf(r))
		if !joins {
			break
		}
		last, n = r, n+size
	}
	return n
}

func splitPart(s, separator string, n int64) (string, error) {
	if n < 0 {
		for range fn.Split(s, separator) {
			n++
		}
		n++
	}
	for part := range fn.Split(s, separator) {
		if n == 1 {
			return part, nil
		}
		n--
	}
	return "", nil
}

func firstRune(s string) int64 {
	for _, r := range s {
		return int64(r)
	}
	return 0
}

func character(code int64) (string, error) {
	if code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return "", errs.Generic("%d is not the code of a character", code)
	}
	return string(rune(code)), nil
}

// translate replaces each character of from by that at its place in to, or drops it if there is none.
func translate(s, from, to string) (string, error) {
	replacements, with := map[rune]rune{}, []rune(to)
	for i, r := range []rune(from) {
		if _, seen := replacements[r]; seen {
			continue
		}
		replacements[r] = -1
		if i < len(with) {
			replacements[r] = with[i]
		}
	}
	s = strings.Map(func(r rune) rune {
		if other, found := replacements[r]; found {
			return other
		}
		return r
	}, s)
	return s, fn.CheckLength(int64(len(s)))
}
