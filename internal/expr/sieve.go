package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
)

// sieve keeps the rows whose value in one column is in a set.
type sieve struct {
	position int
	set      *row.IntSet
	// hasher is set if the set holds the top bits of the hashes of values, and not integers themselves.
	hasher *row.Hasher
	shift  uint

	optional bool    // the rows that it drops would be dropped later anyway
	rest     int     // runs of rows that an optional sieve still sits out, for dropping too few
	share    float64 // of the rows that have lately passed
}

// Hint lets the selector drop the rows whose integer in a column is not in a set, as far as that
// pays. The set may change between calls of Select.
func (s *Selector) Hint(position int, set *row.IntSet) {
	s.sieves = append(s.sieves, sieve{position: position, set: set, optional: true})
}

// HintHashes is [Selector.Hint] for a column of any kind. The set holds hashes with this seed, shifted right.
func (s *Selector) HintHashes(position int, set *row.IntSet, seed uint64, shift uint) {
	hasher := &row.Hasher{Seed: seed}
	s.sieves = append(s.sieves, sieve{position: position, set: set, hasher: hasher, shift: shift, optional: true})
}

// addSieve adds a conjunct. Two ranges of one column, as in BETWEEN, make one sieve.
func (s *Selector) addSieve(position int, set *row.IntSet) {
	set = set.Plainest()
	for _, earlier := range s.sieves {
		if earlier.position == position && intersect(earlier.set, set) {
			return
		}
	}
	s.sieves = append(s.sieves, sieve{position: position, set: set})
}

// intersect narrows a to its overlap with b, if both are ranges that overlap as signed integers.
func intersect(a, b *row.IntSet) bool {
	low := max(int64(a.Low), int64(b.Low))
	high := min(int64(a.Low+a.Span), int64(b.Low+b.Span))
	if !isSignedRange(a) || !isSignedRange(b) || low > high {
		return false
	}
	*a = row.IntSet{Low: uint64(low), Span: uint64(high - low), Null: a.Null && b.Null}
	return true
}

func isSignedRange(s *row.IntSet) bool {
	return s.Members == nil && int64(s.Low) <= int64(s.Low+s.Span)
}

// sift passes rows through the sieves.
func (s *Selector) sift(source row.Lazy, rows []uint32) (_ []uint32, err error) {
	const worthwhile, restRuns, weight = 0.8, 24, 0.25
	for i := 0; i < len(s.sieves) && len(rows) > 0; i++ {
		v, before := &s.sieves[i], len(rows)
		if v.rest > 0 {
			v.rest--
			continue
		}
		if rows, err = s.pass(v, source, rows); err != nil {
			return nil, err
		}
		share := float64(len(rows)) / float64(before)
		v.share += weight * (share - v.share)
		if v.optional && share > worthwhile {
			v.rest = restRuns
		}
	}
	slices.SortStableFunc(s.sieves, func(a, b sieve) int { return cmp.Compare(a.rank(), b.rank()) })
	return rows, nil
}

// rank is the cost of a sieve for each row that it drops.
func (v *sieve) rank() float64 {
	cost := 1.0
	switch {
	case v.hasher != nil:
		cost = 8
	case v.set.Members == nil:
		cost = 0.5
	}
	return cost / (1.01 - v.share)
}

func (s *Selector) pass(v *sieve, source row.Lazy, rows []uint32) ([]uint32, error) {
	if v.hasher == nil {
		numbers, ok, err := source.Packed(v.position)
		if err != nil {
			return nil, err
		}
		if ok {
			return v.set.Keep(s.kept, &numbers, rows), nil
		}
	}
	values, err := source.Read(&s.values, v.position, rows)
	if err != nil {
		return nil, err
	}
	words := values.Bits
	if v.hasher != nil {
		words = v.hasher.Hash([]row.Vector{values}, len(rows))
		for i := range words {
			words[i] >>= v.shift & 63
		}
	}
	numbers := row.PackedOf(words, values.Nulls)
	s.passed = v.set.Keep(row.Sized(s.passed, len(rows)), &numbers, row.All(len(rows)))
	for i, at := range s.passed {
		s.kept[i] = rows[at]
	}
	return s.kept[:len(s.passed)], nil
}

// IntSetOf returns the values of the one integer column in a condition for which it is true. It
// knows comparisons with a value, and IN with a list of values that lie close together.
func IntSetOf(condition *Expr, params []row.Value) (_ *row.IntSet, ok bool) {
	if condition.Op == OpIn {
		return listedInts(condition, params)
	}
	b, ok := condition.AsBound()
	if !ok {
		return nil, false
	}
	x, ok := intValue(b.Value, b.Column, params)
	if !ok {
		return nil, false
	}
	set := CompareSet(b.Op, row.FromBits(b.Column.Type.Kind(), x))
	set.Null = b.Rules&NullLeast != 0 && b.Op.Holds(-1)
	return &set, true
}

// CompareSet returns the integers x of the kind of v for which "x op v" holds.
func CompareSet(op Op, v row.Value) row.IntSet {
	x, least := v.Bits(), uint64(0)
	if v.Kind() == row.KindInt64 {
		least = 1 << 63
	}
	greatest := least - 1
	switch {
	case op == OpLt && x == least, op == OpGt && x == greatest:
		return row.NewIntSet(0, 0)
	case op == OpEq:
		return row.IntSet{Low: x}
	case op == OpNe:
		return row.IntSet{Low: x + 1, Span: math.MaxUint64 - 1}
	case op == OpLt:
		return row.IntSet{Low: least, Span: x - 1 - least}
	case op == OpLe:
		return row.IntSet{Low: least, Span: x - least}
	case op == OpGt:
		return row.IntSet{Low: x + 1, Span: greatest - x - 1}
	}
	return row.IntSet{Low: x, Span: greatest - x}
}

// intValue returns the bits of an invariant, if it and a column are integers or booleans of one kind.
func intValue(e *Expr, column *Column, params []row.Value) (bits uint64, ok bool) {
	kind := column.Type.Kind()
	if column.Op != OpColumn || !kind.Fixed() || kind == row.KindDouble {
		return 0, false
	}
	v, err := EvalCheap(e, params)
	return v.Bits(), err == nil && v.Kind() == kind
}

func listedInts(in *Expr, params []row.Value) (_ *row.IntSet, ok bool) {
	const spanPerValue = 1 << 12
	if in.Index != 1 || len(in.Args) == 1 {
		return nil, false
	}
	values := make([]int64, len(in.Args)-1)
	for i, item := range in.Args[1:] {
		x, ok := intValue(item, in.Args[0], params)
		if !ok {
			return nil, false
		}
		values[i] = int64(x)
	}
	low := uint64(slices.Min(values))
	span := uint64(slices.Max(values)) - low
	if span > spanPerValue*uint64(min(len(values), spanPerValue)) {
		return nil, false
	}
	set := row.NewIntSet(low, span)
	for _, x := range values {
		set.Add(uint64(x))
	}
	return &set, true
}
