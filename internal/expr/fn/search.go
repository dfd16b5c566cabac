package fn

import (
	"iter"
	"strings"
)

// longPart is the length past which the time of [strings.Index], at worst the product of the two
// lengths, could be minutes.
const longPart = 256

// Cut is [strings.Cut], in linear time.
func Cut(s, part string) (before, after string, found bool) {
	if len(part) <= longPart || len(part) > len(s) {
		return strings.Cut(s, part)
	}
	// Knuth, Morris and Pratt: border[i] is the length of the longest proper prefix of part[:i+1]
	// that is also its suffix.
	border := make([]int32, len(part))
	extend := func(matched int32, c byte) int32 {
		for matched > 0 && part[matched] != c {
			matched = border[matched-1]
		}
		if part[matched] == c {
			matched++
		}
		return matched
	}
	for i := 1; i < len(part); i++ {
		border[i] = extend(border[i-1], part[i])
	}
	var matched int32
	for i := range len(s) {
		matched = extend(matched, s[i])
		if int(matched) == len(part) {
			return s[:i+1-len(part)], s[i+1:], true
		}
	}
	return s, "", false
}

// Contains is [strings.Contains], in linear time.
func Contains(s, part string) bool {
	_, _, found := Cut(s, part)
	return found
}

// Split is [strings.SplitSeq], in linear time.
func Split(s, separator string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if separator == "" {
			strings.SplitSeq(s, "")(yield)
			return
		}
		for rest, more := s, true; more; {
			var part string
			part, rest, more = Cut(rest, separator)
			if !yield(part) {
				return
			}
		}
	}
}
