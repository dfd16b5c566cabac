package row

import (
	"hash/maphash"
	"math"

	"github.com/miniyt/miniyt/internal/base/simd"
)

// textSeed is one for the process. Each [Hasher] mixes its own seed in afterwards.
var textSeed = maphash.MakeSeed()

const nullWord = 0x2545f4914f6cdd1d

// Hasher hashes the rows of columns. Values that [Compare] holds equal hash alike, given the same
// kinds of column and the same seed. One goroutine uses it at a time.
type Hasher struct {
	Seed uint64

	hashes, words, masked []uint64
	entries               []entryHashes // by column
}

// entryHashes holds the hashes of the strings of a dictionary, once it has served as many rows.
type entryHashes struct {
	of     *Dictionary
	rows   int
	hashes []uint64
}

// Hash returns a hash for each of n rows, of which only the top bits are good. The caller
// may change them; they last until the next call.
func (h *Hasher) Hash(columns []Vector, n int) []uint64 {
	h.hashes = Sized(h.hashes, n)
	hashes := h.hashes
	Fill(hashes, h.Seed)
	for c := range columns {
		words, nulls := h.wordsOf(c, &columns[c])[:n], columns[c].Nulls
		if len(nulls) > 0 {
			h.masked = Sized(h.masked, n)
			masked := h.masked[:len(nulls)]
			for i, word := range words[:len(nulls)] {
				masked[i] = word ^ (word^nullWord)&-simd.Bit(nulls[i])
			}
			words = masked
		}
		simd.Apply(simd.Mix, hashes, hashes, words)
	}
	return hashes
}

// wordsOf returns a word for each value of column c.
func (h *Hasher) wordsOf(c int, v *Vector) []uint64 {
	if v.Kind.Fixed() && v.Kind != KindDouble {
		return v.Bits
	}
	h.words = Sized(h.words, v.Len())
	words := h.words
	switch {
	case v.Kind == KindDouble:
		for i, x := range v.Bits {
			words[i] = CanonicalDouble(x)
		}
	case v.Kind != KindString:
		for i, x := range v.Values {
			words[i] = wordOf(x)
		}
	case v.Dict != nil && h.hashEntries(c, v):
		Gather(words, h.entries[c].hashes, v.Codes)
	default:
		for i := range words {
			words[i] = maphash.String(textSeed, v.Str(i))
		}
	}
	return words
}

func wordOf(v Value) uint64 {
	switch v.kind {
	case KindString, KindAny:
		return maphash.String(textSeed, v.str)
	case KindDouble:
		return CanonicalDouble(v.bits)
	}
	return v.bits
}

// hashEntries reports whether the dictionary of column c has been hashed, and does that if it pays.
func (h *Hasher) hashEntries(c int, v *Vector) bool {
	for len(h.entries) <= c {
		h.entries = append(h.entries, entryHashes{})
	}
	e := &h.entries[c]
	if e.of != v.Dict {
		*e = entryHashes{of: v.Dict, hashes: e.hashes[:0]}
	}
	e.rows += len(v.Codes)
	if len(e.hashes) == 0 && e.rows >= len(v.Dict.Strs)/2 {
		for _, s := range v.Dict.Strs {
			e.hashes = append(e.hashes, maphash.String(textSeed, s))
		}
	}
	return len(e.hashes) > 0
}

// CanonicalDouble takes the bits of a double to bits that are the same for all equal doubles.
func CanonicalDouble(bits uint64) uint64 {
	switch x := math.Float64frombits(bits); {
	case math.IsNaN(x):
		return math.Float64bits(math.NaN())
	case x == 0:
		return 0
	}
	return bits
}
