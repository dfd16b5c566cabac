package keytable

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
)

// Finder looks batches of keys up in a table. One goroutine uses it at a time.
type Finder struct {
	t      *Table
	insert bool

	ids   []uint32
	words []uint64
	keys  []string
	bytes []byte
	flat  row.Vector
	hits  []uint32

	memo memo
}

// memo remembers the number of each combination of dictionary codes, so that keys made only of
// dictionary strings and booleans are hashed once per dictionary rather than once per row.
type memo struct {
	dicts   []*row.Dictionary
	rows    int      // seen with these dictionaries
	ids     []uint32 // by combination; empty until enough rows have been seen
	combos  []uint32 // of each row
	unknown []uint32 // the rows that bring a new combination
	subset  []row.Vector
}

const (
	maxCombinations = 1 << 20
	notLooked       = None - 1
)

// Finder returns a finder, which adds the keys it does not find if insert is set.
func (t *Table) Finder(insert bool) *Finder { return &Finder{t: t, insert: insert} }

// Find returns the number of the key of each of n rows. The caller may change the slice, which is
// valid until the next call.
func (f *Finder) Find(columns []row.Vector, n int) ([]uint32, error) {
	if f.memo.prepare(columns, n) {
		return f.findByCodes(columns, n)
	}
	return f.findByHash(columns, n)
}

func (f *Finder) findByHash(columns []row.Vector, n int) ([]uint32, error) {
	t := f.t
	f.ids = row.Sized(f.ids, n)
	if t.form == formEmpty && t.Len() == 0 && f.insert {
		t.words = append(t.words, 0)
	}
	switch {
	case t.Len() == 0 && !f.insert:
		for i := range f.ids {
			f.ids[i] = None
		}
		return f.ids, nil
	case t.form == formEmpty:
		clear(f.ids)
		return f.ids, nil
	case t.dense != nil:
		return f.findDense(&columns[0]), nil
	case f.insert:
		if err := t.reserve(n); err != nil {
			return nil, err
		}
	}
	words, keys, nulls := f.encode(columns, n)
	t.findWords(f.ids, words, keys, nulls, f.insert)
	return f.ids, nil
}

// encode puts keys in the form of the table.
func (f *Finder) encode(columns []row.Vector, n int) (words []uint64, keys []string, nulls []bool) {
	first := &columns[0]
	switch f.t.form {
	case formWord:
		return f.bitsOf(first), nil, first.Nulls
	case formText:
		keys, nulls = first.Flat(&f.flat).Strs, first.Nulls
	case formFixed:
		keys = f.encodeFixed(columns, n)
	default:
		f.keys, f.bytes = row.Sized(f.keys, n), f.bytes[:0]
		for i := range n {
			start := len(f.bytes)
			for c := range columns {
				f.bytes = row.AppendKeyValue(f.bytes, columns[c].Value(i), false)
			}
			f.keys[i] = spill.Freeze(f.bytes[start:])
		}
		keys = f.keys
	}
	f.words = row.Sized(f.words, n)
	for i, key := range keys {
		f.words[i] = maphash.String(f.t.seed, key)
	}
	return f.words, keys, nulls
}

// bitsOf returns bits that are equal where the values are.
func (f *Finder) bitsOf(v *row.Vector) []uint64 {
	if v.Kind != row.KindDouble {
		return v.Bits
	}
	f.words = row.Sized(f.words, len(v.Bits))
	for i, x := range row.As[float64](v.Bits) {
		if math.IsNaN(x) {
			x = math.NaN()
		} else if x == 0 {
			x = 0 // and not -0
		}
		f.words[i] = math.Float64bits(x)
	}
	return f.words
}

func (f *Finder) encodeFixed(columns []row.Vector, n int) []string {
	width := fixedCell * len(columns)
	f.keys, f.bytes = row.Sized(f.keys, n), row.Sized(f.bytes, n*width)
	clear(f.bytes)
	for c := range columns {
		v, cells := &columns[c], f.bytes[c*fixedCell:]
		for i, word := range f.bitsOf(v) {
			if v.IsNull(i) {
				cells[i*width+8] = 1
			} else {
				binary.LittleEndian.PutUint64(cells[i*width:], word)
			}
		}
	}
	all := spill.Freeze(f.bytes)
	for i := range f.keys {
		f.keys[i] = all[i*width:][:width]
	}
	return f.keys
}

// codeCount returns how many codes a column has, null included, or 0 if it has none.
func codeCount(v *row.Vector) int {
	switch {
	case v.Dict != nil:
		return len(v.Dict.Strs) + 1
	case v.Kind == row.KindBoolean:
		return 3
	}
	return 0
}

// prepare reports whether the memo serves these columns.
func (m *memo) prepare(columns []row.Vector, n int) bool {
	combinations := min(len(columns), 1)
	for c := range columns {
		combinations = min(combinations*codeCount(&columns[c]), maxCombinations+1)
	}
	if combinations == 0 || combinations > maxCombinations {
		return false
	}
	if m.dicts == nil {
		m.dicts, m.subset = make([]*row.Dictionary, len(columns)), make([]row.Vector, len(columns))
	}
	for c := range columns {
		if m.dicts[c] != columns[c].Dict {
			m.dicts[c], m.rows, m.ids = columns[c].Dict, 0, m.ids[:0]
		}
	}
	m.rows += n
	if len(m.ids) == 0 && m.rows >= combinations {
		m.ids = row.Sized(m.ids, combinations)
		for i := range m.ids {
			m.ids[i] = notLooked
		}
	}
	return len(m.ids) > 0
}

// combine returns the combination of each row.
func (m *memo) combine(columns []row.Vector, n int) []uint32 {
	if v := &columns[0]; len(columns) == 1 && v.Dict != nil && len(v.Nulls) == 0 {
		return v.Codes
	}
	m.combos = row.Sized(m.combos, n)
	combos := m.combos
	clear(combos)
	for c := range columns {
		v := &columns[c]
		count := uint32(codeCount(v))
		for i, code := range v.Codes {
			combos[i] = combos[i]*count + code
		}
		for i, x := range v.Bits {
			combos[i] = combos[i]*count + uint32(x&1)
		}
		for i, null := range v.Nulls {
			if null {
				combos[i] += count - 1 - combos[i]%count
			}
		}
	}
	return combos
}

func (f *Finder) findByCodes(columns []row.Vector, n int) ([]uint32, error) {
	m := &f.memo
	combos, known := m.combine(columns, n), m.ids
	f.ids, m.unknown = row.Sized(f.ids, n), m.unknown[:0]
	ids := f.ids
	for i, combo := range combos {
		ids[i] = known[combo]
		if ids[i] == notLooked {
			known[combo], m.unknown = None, append(m.unknown, uint32(i))
		}
	}
	if len(m.unknown) == 0 {
		return ids, nil
	}
	for c := range columns {
		m.subset[c].Gather(&columns[c], m.unknown)
	}
	found, err := f.findByHash(m.subset, len(m.unknown))
	for i, id := range found {
		known[combos[m.unknown[i]]] = id
	}
	f.ids = slices.Grow(f.ids[:0], n)
	for _, combo := range combos {
		f.ids = append(f.ids, known[combo])
	}
	return f.ids, err
}
