package optimize

import (
	"math"
	"math/bits"
	"slices"
)

// This file chooses the order of the joins of a region.

// size is the estimates of a relation.
type size struct {
	rows   float64
	table  float64   // the rows of the largest table in it
	values []float64 // by class: how many it has at most, or 0 if it offers no member
}

func (r *region) measure(rel *relation) {
	rel.size = size{rows: r.rows(rel.node), table: r.widest(rel.node), values: make([]float64, len(r.classes))}
	for c, key := range rel.keys {
		if key != nil {
			rel.values[c] = r.distinct(key, rel.node)
			r.classes[c].domain = min(r.classes[c].domain, rel.values[c])
		}
	}
}

// joinRows estimates the rows of a join, and reports whether it has a key.
func (r *region) joinRows(a, b *size) (rows float64, keyed bool) {
	keys := make([]keyPair, 0, 8)
	for c, k := range r.classes {
		if a.values[c] > 0 && b.values[c] > 0 {
			keys = append(keys, keyPair{domain: k.domain, left: min(a.values[c], a.rows), right: min(b.values[c], b.rows)})
		}
	}
	return max(1, a.rows*b.rows/spread(keys, a.table, b.table)), len(keys) > 0
}

func (r *region) joinSize(a, b *size) size {
	joined := size{table: max(a.table, b.table), values: make([]float64, len(r.classes))}
	joined.rows, _ = r.joinRows(a, b)
	for c := range joined.values {
		left, right := min(a.values[c], a.rows), min(b.values[c], b.rows)
		joined.values[c] = min(left, right)
		if joined.values[c] == 0 {
			joined.values[c] = max(left, right)
		}
	}
	return joined
}

// joinSmallestPair makes the join with the fewest rows, and one with a key if there is any.
func (r *region) joinSmallestPair() {
	first, second, fewest, bestKeyed := r.relations[0], r.relations[1], math.Inf(1), false
	for i, a := range r.relations {
		for _, b := range r.relations[i+1:] {
			rows, keyed := r.joinRows(&a.size, &b.size)
			if keyed && !bestKeyed || keyed == bestKeyed && rows < fewest {
				first, second = a, b
				fewest, bestKeyed = rows, keyed
			}
		}
	}
	r.joinMeasured(first, second)
}

// maxSearched is the most relations whose every order is considered. The work triples with each.
const maxSearched = 10

// tree is the cheapest way found to join a set of relations by their keys. A set has a bit for each.
type tree struct {
	size
	cost float64
	left uint // the set of one input
}

// joinCost weighs the rows of a join. A hashed row is copied and indexed, whereas most rows of the
// other input that have no match are dropped by their scan.
func joinCost(a, b, joined float64) float64 { return 3*min(a, b) + 0.2*max(a, b) + joined }

// joinCheapestTree joins the largest set of relations that keys connect, and reports whether there is one.
func (r *region) joinCheapestTree() bool {
	relations := slices.Clone(r.relations)
	trees := make([]*tree, 1<<len(relations))
	for i, rel := range relations {
		trees[1<<i] = &tree{size: rel.size}
	}
	largest := uint(1)
	for set := uint(1); set < uint(len(trees)); set++ {
		if trees[set] == nil {
			trees[set] = r.cheapest(trees, set)
		}
		if trees[set] != nil && bits.OnesCount(set) > bits.OnesCount(largest) {
			largest = set
		}
	}
	var build func(set uint) *relation
	build = func(set uint) *relation {
		left := trees[set].left
		if left == 0 {
			return relations[bits.TrailingZeros(set)]
		}
		return r.joinMeasured(build(left), build(set&^left))
	}
	build(largest)
	return bits.OnesCount(largest) > 1
}

// cheapest returns the tree of a set, given those of its subsets, or nil if keys do not connect it.
func (r *region) cheapest(trees []*tree, set uint) *tree {
	var bestLeft uint
	bestCost, lowest := math.Inf(1), set&-set
	for left := (set - 1) & set; left > 0; left = (left - 1) & set {
		a, b := trees[left], trees[set&^left]
		if left&lowest == 0 || a == nil || b == nil {
			continue
		}
		rows, keyed := r.joinRows(&a.size, &b.size)
		if cost := a.cost + b.cost + joinCost(a.rows, b.rows, rows); keyed && cost < bestCost {
			bestLeft, bestCost = left, cost
		}
	}
	if bestLeft == 0 {
		return nil
	}
	return &tree{size: r.joinSize(&trees[bestLeft].size, &trees[set&^bestLeft].size), cost: bestCost, left: bestLeft}
}
