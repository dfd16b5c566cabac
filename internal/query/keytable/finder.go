package keytable

import "github.com/miniyt/miniyt/internal/data/row"

// Finder looks batches of keys up in a table. One goroutine uses it at a time.
type Finder struct {
	t      *Table
	insert bool

	hasher     row.Hasher
	ids, fresh []uint32
	columns    []row.Vector // in the form of the table
	forms      []form       // the memory of those that had another

	memo memo
}

type form struct {
	vector row.Vector
	bytes  []byte
}

// Finder returns a finder, which adds the keys it does not find if insert is set.
func (t *Table) Finder(insert bool) *Finder {
	return &Finder{t: t, insert: insert, hasher: row.Hasher{Seed: t.seed}}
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
		fillNone(f.ids)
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
	columns = f.inTableForm(columns)
	hashes := f.hasher.Hash(columns, n)
	if t.hashMask+1 != 0 {
		for i := range hashes {
			hashes[i] &= t.hashMask
		}
	}
	if !f.findTrustingHashes(columns, hashes) {
		for i, hash := range hashes {
			f.ids[i] = t.findOne(columns, uint32(i), hash, f.insert)
		}
	}
	return f.ids, nil
}

// findTrustingHashes takes keys with one hash for equal, and then checks that, a column at a time. In
// the rare case that two were not, it leaves the table as it was, and reports false.
func (f *Finder) findTrustingHashes(columns []row.Vector, hashes []uint64) bool {
	t, known := f.t, f.t.count
	f.fresh = t.findByHash(f.ids, hashes, f.insert, row.Sized(f.fresh, len(hashes)))
	if len(f.fresh) > 0 {
		t.add(columns, f.fresh)
	}
	for c := 0; c < len(columns) && len(f.fresh) < len(hashes); c++ {
		if !allSame(&t.columns[c], f.ids, &columns[c]) {
			if t.count > known {
				t.truncate(known)
			}
			return false
		}
	}
	return true
}

func fillNone(ids []uint32) {
	for i := range ids {
		ids[i] = None
	}
}

// inTableForm returns columns whose bits or bytes are equal just where the values are.
func (f *Finder) inTableForm(columns []row.Vector) []row.Vector {
	f.columns = append(f.columns[:0], columns...)
	for c := range columns {
		v := &columns[c]
		if v.Kind != row.KindDouble && !isEncoded(v.Kind) {
			continue
		}
		f.forms = row.Sized(f.forms, len(columns))
		if v.Kind == row.KindDouble {
			f.forms[c].setDoubles(v)
		} else {
			f.forms[c].setValues(v)
		}
		f.columns[c] = f.forms[c].vector
	}
	return f.columns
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
