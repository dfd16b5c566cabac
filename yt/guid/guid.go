// Package guid holds the 128-bit identifiers of YTsaurus objects.
package guid

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// GUID identifies an object. The zero value is the null id, 0-0-0-0, which means "none".
type GUID struct{ hi, lo uint64 }

// New returns a random GUID. It is unique, not secret.
func New() GUID { return GUID{rand.Uint64(), rand.Uint64()} }

// FromHalves builds a GUID from its first two groups and its last two, as printed.
func FromHalves(hi, lo uint64) GUID { return GUID{hi, lo} }

// Halves is the inverse of [FromHalves].
func (g GUID) Halves() (hi, lo uint64) { return g.hi, g.lo }

// IsZero reports whether g is the null id.
func (g GUID) IsZero() bool { return g == GUID{} }

// Compare orders GUIDs by their groups, left to right.
func (g GUID) Compare(other GUID) int {
	if g.hi != other.hi {
		return cmp.Compare(g.hi, other.hi)
	}
	return cmp.Compare(g.lo, other.lo)
}

// ParseString reads four groups of one to eight hex digits, joined by "-".
func ParseString(s string) (GUID, error) {
	var groups [4]uint64
	rest := s
	for i := range groups {
		text, tail, more := strings.Cut(rest, "-")
		n, err := strconv.ParseUint(text, 16, 32)
		if err != nil || len(text) > 8 || more != (i < 3) {
			return GUID{}, fmt.Errorf("guid: %.64q is not four hex groups joined by \"-\"", s)
		}
		groups[i], rest = n, tail
	}
	return GUID{groups[0]<<32 | groups[1], groups[2]<<32 | groups[3]}, nil
}

// String prints the four groups in lower-case hex without leading zeros.
func (g GUID) String() string {
	var buf [maxTextLen]byte
	return string(g.appendTo(buf[:0]))
}

// MarshalText implements [encoding.TextMarshaler].
func (g GUID) MarshalText() ([]byte, error) { return g.appendTo(make([]byte, 0, maxTextLen)), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (g *GUID) UnmarshalText(text []byte) (err error) {
	*g, err = ParseString(string(text))
	return err
}

const maxTextLen = 4*8 + 3

func (g GUID) appendTo(b []byte) []byte {
	for i, group := range [...]uint64{g.hi >> 32, g.hi & 0xffffffff, g.lo >> 32, g.lo & 0xffffffff} {
		if i > 0 {
			b = append(b, '-')
		}
		b = strconv.AppendUint(b, group, 16)
	}
	return b
}
