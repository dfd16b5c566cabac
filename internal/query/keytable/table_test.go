package keytable

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
)

// randomKeys returns n rows whose values lie within spread of zero. Strings come with a dictionary half the time.
func randomKeys(r *rand.Rand, kinds []row.Kind, n int, spread int64) *row.Batch {
	b := &row.Batch{Len: n, Cols: make([]row.Vector, len(kinds))}
	for c, kind := range kinds {
		v := &b.Cols[c]
		v.Kind = kind
		hasNulls := r.IntN(2) == 0
		for range n {
			x := r.Int64N(spread) - spread/2
			choices := map[row.Kind]row.Value{
				row.KindInt64: row.Int64(x), row.KindDouble: row.Double(float64(x)), row.KindString: row.String(strconv.Itoa(int(x))),
			}
			choices[row.KindAny] = choices[[]row.Kind{row.KindInt64, row.KindString}[x&1]]
			if hasNulls && r.IntN(20) == 0 {
				choices = nil
			}
			v.Append(choices[kind])
		}
		if kind == row.KindString && r.IntN(2) == 0 {
			v.Dict = &row.Dictionary{Strs: slices.Compact(slices.Sorted(slices.Values(v.Strs)))}
			for _, s := range v.Strs {
				code, _ := slices.BinarySearch(v.Dict.Strs, s)
				v.Codes = append(v.Codes, uint32(code))
			}
			v.Strs = nil
		}
	}
	return b
}

func keyAt(columns []row.Vector, i int) (key string, hasNull bool) {
	var encoded []byte
	for c := range columns {
		encoded = row.AppendKey(encoded, columns[c].Value(i))
		hasNull = hasNull || columns[c].IsNull(i)
	}
	return string(encoded), hasNull
}

// eachShape covers every way in which keys are hashed, remembered or placed.
func eachShape(test func(r *rand.Rand, kinds []row.Kind, spread int64)) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, kinds := range [][]row.Kind{
		{}, {row.KindInt64}, {row.KindString}, {row.KindDouble}, {row.KindAny},
		{row.KindInt64, row.KindInt64}, {row.KindString, row.KindInt64, row.KindString},
	} {
		for _, spread := range []int64{5, 2000, 1_000_000, math.MaxInt64} {
			test(r, kinds, spread)
		}
	}
}

func TestKeysAreNumberedAsTheyAreMet(t *testing.T) {
	for _, hashMask := range []uint64{math.MaxUint64, 0x3ff << 54} {
		eachShape(func(r *rand.Rand, kinds []row.Kind, spread int64) {
			table, model := New(t.Context(), kinds), map[string]uint32{}
			table.hashMask = hashMask
			inserter := table.Finder(true)
			for _, finder := range []*Finder{inserter, inserter, inserter, table.Finder(false)} {
				b := randomKeys(r, kinds, 500, spread)
				ids, err := finder.Find(b.Cols, b.Len)
				if err != nil {
					t.Fatal(err)
				}
				for i, id := range ids {
					key, _ := keyAt(b.Cols, i)
					if _, known := model[key]; !known && finder == inserter {
						model[key] = uint32(len(model))
					}
					if want, known := model[key]; known && id != want || !known && id != None {
						t.Fatalf("%v within %d: key %q has number %d, want %d (known: %v)", kinds, spread, key, id, want, known)
					}
				}
			}
			keys := make([]row.Vector, len(kinds))
			table.Keys(keys, 0, table.Len())
			for id := range len(model) {
				if key, _ := keyAt(keys, id); model[key] != uint32(id) {
					t.Fatalf("%v within %d: key %d is read back as %q", kinds, spread, id, key)
				}
			}
		})
	}
}

func TestIndexFindsEveryRowOfAKeyInOrder(t *testing.T) {
	for _, nullsEqual := range []bool{false, true} {
		eachShape(func(r *rand.Rand, kinds []row.Kind, spread int64) {
			rows, model := randomKeys(r, kinds, row.BatchRows+100, spread), map[string][]uint32{}
			for i := range rows.Len {
				if key, hasNull := keyAt(rows.Cols, i); nullsEqual || !hasNull {
					model[key] = append(model[key], uint32(i))
				}
			}
			index, err := NewIndex(t.Context(), rows, kinds, nullsEqual)
			if err != nil {
				t.Fatal(err)
			}
			var present row.Batch
			present.View(rows, 0, 200)
			for _, wanted := range []*row.Batch{&present, randomKeys(r, kinds, 200, spread)} {
				firsts, _ := index.Searcher().Find(wanted.Cols, wanted.Len)
				for i, first := range firsts {
					if key, _ := keyAt(wanted.Cols, i); !slices.Equal(chain(index, first), model[key]) {
						t.Fatalf("%v within %d: key %q has rows %v, want %v", kinds, spread, key, chain(index, first), model[key])
					}
				}
			}
		})
	}
}

func chain(index *Index, at uint32) (rows []uint32) {
	for at != None {
		rows = append(rows, at)
		if index.Next == nil {
			break
		}
		at = index.Next[at]
	}
	return rows
}

func TestDoublesAreEqualAsTheyCompare(t *testing.T) {
	keys := row.Vector{Kind: row.KindDouble}
	for _, x := range []float64{0, math.NaN(), math.Copysign(0, -1), -math.NaN()} {
		keys.Append(row.Double(x))
	}
	table := New(t.Context(), []row.Kind{row.KindDouble})
	if ids, err := table.Finder(true).Find([]row.Vector{keys}, 4); err != nil || table.Len() != 2 {
		t.Fatalf("numbers %v, error %v", ids, err)
	}
}
