package simd

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// twins fails unless a job gives the same with the assembly as without, for many seeds.
func twins(t *testing.T, job func(r *rand.Rand) any) {
	if !enabled {
		t.Skip("this processor runs only the plain twins")
	}
	defer func() { enabled = true }()
	for seed := range uint64(2000) {
		enabled = true
		got := job(rand.New(rand.NewPCG(seed, 0)))
		enabled = false
		if want := job(rand.New(rand.NewPCG(seed, 0))); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: the assembly gives %v, and plain Go %v", seed, got, want)
		}
	}
}

// numbers returns values of one magnitude, around 0 or around where signed ones wrap.
func numbers[T Word | int64](r *rand.Rand, n int) []T {
	values, shift, centre := make([]T, n), r.UintN(64), uint64(r.UintN(2))<<63
	for i := range values {
		values[i] = T(uint64(int64(r.Uint64())>>shift) + centre)
	}
	return values
}

func keepSome[T Word](r *rand.Rand) []uint32 {
	n := r.IntN(100)
	values, rows, nulls := numbers[T](r, n), make([]uint32, n), make([]bool, n*r.IntN(2))
	for i := range rows {
		rows[i] = uint32(i)
	}
	for i := range nulls {
		nulls[i] = r.IntN(4) == 0
	}
	s := Set{Offset: r.Uint64N(3000), Span: r.Uint64() >> r.UintN(64)}
	if n > 0 {
		s.Offset -= uint64(values[0])
	}
	if r.IntN(2) == 0 {
		s.Span = r.Uint64N(3000)
		s.Members = make([]uint64, (s.Span+1)/64+1)
		for i := range s.Span + 1 {
			s.Members[i/64] |= r.Uint64N(2) << (i % 64)
		}
	}
	return Keep(rows, s, values, nulls, rows)
}

func TestKeep(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		return [][]uint32{keepSome[uint8](r), keepSome[uint16](r), keepSome[uint32](r), keepSome[uint64](r)}
	})
}

func widenSome[S Word](r *rand.Rand) any {
	in := numbers[S](r, r.IntN(50))
	narrow, wide := make([]uint32, len(in)+8), make([]uint64, len(in)+8)
	Widen(narrow, in, r.Uint32())
	Widen(wide, in, r.Uint64())
	return []any{narrow, wide}
}

func TestWiden(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		return []any{widenSome[uint8](r), widenSome[uint16](r), widenSome[uint32](r), widenSome[uint64](r)}
	})
}

func TestBoundsAndTotals(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		values, groups := numbers[int64](r, r.IntN(100)), 1+r.IntN(FewGroups)
		ids := make([]uint32, len(values))
		for i := range ids {
			ids[i] = uint32(r.IntN(groups))
		}
		low, high := Bounds(values)
		return []any{low, high, Totals(groups, ids, values)}
	})
}

func TestApplyAndBlend(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		n := r.IntN(50)
		all := numbers[uint64](r, 2*n)
		a, b := all[:n], all[n:]
		var results [][]uint64
		for op := range Mix + 1 {
			out := slices.Clone(a)
			Apply(op, out, out, b)
			results = append(results, out)
		}
		Blend(a, results[Less], b)
		marks := numbers[uint8](r, 2*n)
		Blend(marks[:n], results[Less], marks[n:])
		return []any{results, a, marks}
	})
}

// Hashes crowd into the last slots, so that searches fill buckets and wrap round.
func TestProbe(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		var results [][]uint32
		slots, count, crowding := make(Slots, 128), 0, ^uint64(math.MaxUint64>>r.UintN(8))
		for range 4 {
			hashes := make([]uint64, r.IntN(100))
			for i := range hashes {
				hashes[i] = r.Uint64N(200)*mixSecond | crowding
			}
			ids := make([]uint32, len(hashes))
			fresh := slots.Probe(ids, hashes, r.IntN(3) > 0, count, make([]uint32, len(hashes)))
			count += len(fresh)
			results = append(results, ids, fresh)
			longer := make(Slots, 2*len(slots))
			longer.Adopt(slots, slots.Mask())
			slots = longer
		}
		return results
	})
}

func texts(r *rand.Rand, letters string) []string {
	all := make([]string, r.IntN(20))
	for i := range all {
		text := make([]byte, r.IntN(1<<r.IntN(9)))
		for j := range text {
			text[j] = letters[r.IntN(len(letters))]
		}
		all[i] = string(text)
	}
	return all
}

func TestWide(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		all := texts(r, strings.Repeat("a", 100)+"\x80")
		out := make([]uint64, len(all))
		Wide(out, all)
		return out
	})
}

func TestMayContainMissesNothing(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		all, needle := texts(r, "ab\x00cd"), "a\x00bab"[:r.IntN(6)]
		out := make([]uint64, len(all))
		MayContain(out, all, needle)
		for i, text := range all {
			if enabled && len(needle) <= 3 && out[i] != Bit(strings.Contains(text, needle)) {
				t.Fatalf("%q in %q: %d", needle, text, out[i])
			}
			out[i] &= Bit(strings.Contains(text, needle))
		}
		return out
	})
}

func TestFindAll(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		text := strings.Repeat(strings.Join(texts(r, "ab\x00,\n"[:2+r.IntN(4)]), ","), 1+40*(r.IntN(50)/49))
		return append(FindAll(nil, text, [4]byte{',', 0, '\n', 'b'}), 7)
	})
}

func TestReadDigits(t *testing.T) {
	twins(t, func(r *rand.Rand) any {
		all := append(texts(r, "01234567899./:\xb1"), strings.Repeat("9", r.IntN(35)))
		out := make([]Digits, len(all))
		ReadDigits(out, all)
		return out
	})
}
