package ast

import "slices"

// maxSets is how many grouping sets a SELECT may have: those of a CUBE of 12 keys.
const maxSets = 1 << 12

// maxSetKeys bounds the sum of their lengths.
const maxSetKeys = 1 << 20

// groupBy parses what follows GROUP. Each set of one element is joined with each of the next.
func (p *parser) groupBy(s *Select) {
	p.need("by")
	s.GroupByAll = p.take("all") || p.take("*")
	if s.GroupByAll {
		return
	}
	s.Sets = [][]int{nil}
	for _, sets := range listed(p, func() [][]int { return p.groupingElement(s) }) {
		s.Sets = p.product(s.Sets, sets)
	}
	p.refuse("WITH ROLLUP", "with", "rollup")
	p.refuse("WITH CUBE", "with", "cube")
	p.refuse("WITH TOTALS", "with", "totals")
}

func (p *parser) groupingElement(s *Select) (sets [][]int) {
	defer p.ascendTo(p.depth)
	p.descend()
	units := func() [][]int { return listed(p, func() []int { return p.groupingUnit(s) }) }
	switch {
	case p.take("grouping", "sets", "("):
		for more := true; more; more = p.take(",") && !p.sees(")") {
			sets = p.addSets(sets, p.groupingElement(s)...)
		}
	case p.take("rollup", "("):
		all := units()
		for n := len(all); n >= 0 && p.err == nil; n-- {
			sets = p.addSets(sets, slices.Concat(all[:n]...))
		}
	case p.take("cube", "("):
		sets = [][]int{nil}
		for _, unit := range units() {
			sets = p.product(sets, [][]int{unit, nil})
		}
	default:
		return [][]int{p.groupingUnit(s)}
	}
	p.need(")")
	return sets
}

// groupingUnit parses a key, or keys in parentheses that come and go together.
func (p *parser) groupingUnit(s *Select) (positions []int) {
	if p.take("(", ")") {
		return nil
	}
	keys := []Expr{p.expr()}
	if tuple, ok := keys[0].(*Tuple); ok {
		keys = tuple.Items
	}
	for _, key := range keys {
		positions = append(positions, len(s.GroupBy))
		s.GroupBy = append(s.GroupBy, key)
	}
	return positions
}

func (p *parser) product(left, right [][]int) (sets [][]int) {
	for _, l := range left {
		for _, r := range right {
			if p.err != nil {
				return left
			}
			sets = p.addSets(sets, slices.Concat(l, r))
		}
	}
	return sets
}

func (p *parser) addSets(sets [][]int, more ...[]int) [][]int {
	for _, set := range more {
		p.setKeys += len(set)
	}
	if len(sets)+len(more) > maxSets || p.setKeys > maxSetKeys {
		p.failf("the query has over %d grouping sets, or too many keys in them", maxSets)
	}
	return append(sets, more...)
}
