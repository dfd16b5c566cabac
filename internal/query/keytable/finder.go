package keytable

import (
	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Finder looks batches of keys up in a table. One goroutine uses it at a time.
type Finder struct {
	t      *Table
	insert bool

	hasher     row.Hasher
	comparer   comparer
	ids        []uint32
	fresh, old []uint32     // the rows whose keys are new, and those that have found one
	columns    []row.Vector // in the form of the table
	forms      []form       // the memory of those that had another

	memo memo
}

type form struct {
	vector row.Vector
	bytes  []byte
	part   *Finder
}

// Finder returns a finder, which adds the keys it does not find if insert is set.
func (t *Table) Finder(insert bool) *Finder {
	return &Finder{t: t, insert: insert, hasher: row.Hasher{Seed: t.seed}}
}

// Release lets others use the finder's memory.
func (f *Finder) Release() {
	recycle.Give(&f.memo.ids)
	for _, form := range f.forms {
		if form.part != nil {
			form.part.Release()
		}
	}
}

// Find returns the number of the key of each of n rows. The caller may change the slice, which is
// valid until the next call.
func (f *Finder) Find(columns []row.Vector, n int) ([]uint32, error) {
	if f.memo.prepare(columns, n) {
		return f.findByCodes(columns, n)
	}
	return f.findByKeys(columns, n)
}

func (f *Finder) findByKeys(columns []row.Vector, n int) ([]uint32, error) {
	t := f.t
	f.ids = row.Sized(f.ids, n)
	switch {
	case t.count == 0 && !f.insert:
		row.Fill(f.ids, None)
		return f.ids, nil
	case len(columns) == 0:
		if f.insert {
			t.count = 1
		}
		clear(f.ids)
		return f.ids, nil
	case f.insert:
		if err := t.Reserve(n); err != nil {
			return nil, err
		}
	}
	columns, err := f.inTableForm(columns, n)
	if err != nil {
		return nil, err
	}
	hashes := f.hasher.Hash(columns, n)
	if t.hashMask+1 != 0 {
		for i := range hashes {
			hashes[i] &= t.hashMask
		}
	}
	if !f.findTrustingHashes(columns, hashes) {
		for i, hash := range hashes {
			f.ids[i] = f.findOne(columns, uint32(i), hash)
		}
	}
	return f.ids, nil
}

// findTrustingHashes takes keys with one hash for equal, and then checks that, a column at a time. In
// the rare case that two were not, it leaves the table as it was, and reports false.
func (f *Finder) findTrustingHashes(columns []row.Vector, hashes []uint64) bool {
	t := f.t
	f.fresh = t.slots.Probe(f.ids, hashes, f.insert, t.count, row.Sized(f.fresh, len(hashes)))
	if len(f.fresh) > 0 {
		t.add(columns, f.fresh)
	}
	if f.allSame(columns, f.foundRows(t.count-len(f.fresh))) {
		return true
	}
	t.takeBack(hashes, f.fresh)
	return false
}

// foundRows returns the rows that have the number of a key which they did not bring, where the first that
// was brought has the number next.
func (f *Finder) foundRows(next int) []uint32 {
	if f.insert && len(f.fresh) == 0 {
		return row.All(len(f.ids))
	}
	f.old = row.Sized(f.old, len(f.ids))
	old, count, known := f.old, uint64(0), uint32(next)
	for i, id := range f.ids {
		old[count] = uint32(i)
		count += simd.Bit(id < known)
		known += uint32(simd.Bit(id == known))
	}
	return old[:count]
}

func (f *Finder) allSame(columns []row.Vector, rows []uint32) bool {
	for c := range columns {
		if !f.comparer.allSame(&f.t.columns[c], &columns[c], f.ids, rows) {
			return false
		}
	}
	return true
}

// findOne returns the number of the key of row i, comparing it with every key that has its hash.
func (f *Finder) findOne(columns []row.Vector, i uint32, hash uint64) uint32 {
	t := f.t
	mask, at := t.slots.Mask(), t.slots.Home(hash)
	for ; t.slots[at] != 0; at = (at + 1) & mask {
		f.ids[i] = uint32(t.slots[at]&mask) - 1
		if (t.slots[at]^hash)&^mask == 0 && f.allSame(columns, []uint32{i}) {
			return f.ids[i]
		}
	}
	if !f.insert {
		return None
	}
	t.add(columns, []uint32{i})
	t.slots[at] = hash&^mask | uint64(t.count)
	return uint32(t.count - 1)
}

// inTableForm returns columns whose bits or bytes are equal just where the values are.
func (f *Finder) inTableForm(columns []row.Vector, n int) ([]row.Vector, error) {
	f.columns = append(f.columns[:0], columns...)
	f.forms = row.Sized(f.forms, len(columns))
	for c := range columns {
		form := &f.forms[c]
		switch v := &columns[c]; {
		case f.t.parts[c] != nil:
			if form.part == nil {
				form.part = f.t.parts[c].Finder(f.insert)
			}
			ids, err := form.part.Find(columns[c:c+1], n)
			if err != nil {
				return nil, err
			}
			form.vector.Resize(row.KindUint64, n)
			simd.Widen(form.vector.Bits, ids, 0)
		case v.Kind == row.KindDouble:
			form.setDoubles(v)
		case isEncoded(v.Kind):
			form.setValues(v)
		default:
			continue
		}
		f.columns[c] = form.vector
	}
	return f.columns, nil
}

func (f *form) setDoubles(v *row.Vector) {
	f.vector.Resize(row.KindUint64, len(v.Bits))
	f.vector.Nulls = append(f.vector.Nulls, v.Nulls...)
	for i, x := range v.Bits {
		f.vector.Bits[i] = row.CanonicalDouble(x)
	}
}

func (f *form) setValues(v *row.Vector) {
	f.vector.Resize(row.KindString, len(v.Values))
	f.bytes = f.bytes[:0]
	for i := range v.Values {
		start := len(f.bytes)
		f.bytes = row.AppendKeyValue(f.bytes, v.Value(i), false)
		f.vector.Strs[i] = row.Freeze(f.bytes[start:])
	}
}
