package keyrange

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// maxRanges is how many ranges may come of several columns together. It is upstream's default.
const maxRanges = 200_000

// span is the values of one column between two cuts, or from a cut on if it is open.
type span struct {
	from, to cut
	open     bool
}

// spanAt returns the values of one of the pieces of a column.
func spanAt(pieces []piece, i int) span {
	if i == len(pieces)-1 {
		return span{from: pieces[i].from, open: true}
	}
	return span{from: pieces[i].from, to: pieces[i+1].from}
}

func (s span) whole() bool { return s.open && s.from == bottom }

func (s span) point() bool {
	return !s.open && !s.from.after && s.to.after && row.Compare(s.from.value, s.to.value) == 0
}

func (s span) holds(v row.Value) bool {
	return compareCuts(s.from, cut{value: v}) <= 0 && (s.open || compareCuts(cut{v, true}, s.to) <= 0)
}

// lister lists the ranges of a set, using the first depth columns of the key. Its methods report
// false once the list has grown too long.
type lister struct {
	key    *Key
	depth  int
	box    []span // a span for each column on the way down
	ranges []scan.Range
}

// walk follows each piece of s. Pinned tells that the plain columns so far are points, so that the
// next one can still narrow a range; otherwise it matters only as the input of a computed column.
func (l *lister) walk(s *set, pinned bool) bool {
	column := len(l.box)
	switch {
	case s == none:
		return true
	case s == all, column == l.depth, !pinned && column > l.key.lastInput:
		return l.emit(make([]row.Value, 0, len(l.box)+1))
	}
	var whole [1]piece
	pieces := s.along(column, &whole)
	for i, p := range pieces {
		values := spanAt(pieces, i)
		l.box = append(l.box[:column], values)
		if !l.walk(p.rest, pinned && (values.point() || l.key.parts[column].program != nil)) {
			return false
		}
	}
	return true
}

// emit adds the ranges of the box, given the values chosen for its first columns.
func (l *lister) emit(prefix []row.Value) bool {
	column := len(prefix)
	if column == len(l.box) {
		return l.add(prefix, span{open: true})
	}
	values := l.box[column]
	choices, ok := []row.Value{values.from.value}, values.point()
	if !ok {
		choices, ok = l.computed(column)
	}
	if !ok {
		return l.add(prefix, values)
	}
	for _, v := range choices {
		if len(choices) > 1 {
			prefix = slices.Clip(prefix)
		}
		if values.holds(v) && !l.emit(append(prefix, v)) {
			return false
		}
	}
	return true
}

// computed returns the values that a computed column can have within the box, if they are few.
func (l *lister) computed(column int) ([]row.Value, bool) {
	p := &l.key.parts[column]
	if p.program == nil {
		return nil, false
	}
	if !slices.ContainsFunc(p.inputs, func(i int) bool { return i >= len(l.box) || !l.box[i].point() }) {
		key := make([]row.Value, len(l.box))
		for _, i := range p.inputs {
			key[i] = l.box[i].from.value
		}
		v, err := p.program.Eval(key)
		return []row.Value{v}, err == nil
	}
	return p.residues, p.residues != nil && column+1 < len(l.box) && !l.box[column+1].whole()
}

func (l *lister) add(prefix []row.Value, values span) bool {
	r := scan.Point(slices.Clip(prefix))
	if values.from != bottom {
		r.Lower = scan.Bound{Prefix: append(r.Lower.Prefix, values.from.value), Exclusive: values.from.after}
	}
	if !values.open {
		r.Upper = scan.Bound{Prefix: append(r.Upper.Prefix, values.to.value), Exclusive: !values.to.after}
	}
	l.ranges = append(l.ranges, r)
	return len(l.ranges) <= maxRanges || l.depth == 1
}

// edge is a bound as a place among keys: before all keys with the prefix, or after them all.
type edge struct {
	prefix []row.Value
	after  bool
}

func lower(r scan.Range) edge { return edge{r.Lower.Prefix, r.Lower.Exclusive} }
func upper(r scan.Range) edge { return edge{r.Upper.Prefix, !r.Upper.Exclusive} }

func compareEdges(a, b edge) int {
	n := min(len(a.prefix), len(b.prefix))
	if order := slices.CompareFunc(a.prefix[:n], b.prefix[:n], row.Compare); order != 0 {
		return order
	}
	side := func(e edge) int {
		switch {
		case len(e.prefix) > n:
			return 0
		case e.after:
			return 1
		}
		return -1
	}
	return side(a) - side(b)
}

// merge sorts ranges and joins those that touch. It gives nil if they cover every key.
func merge(ranges []scan.Range) []scan.Range {
	slices.SortFunc(ranges, func(a, b scan.Range) int { return compareEdges(lower(a), lower(b)) })
	merged := ranges[:0]
	for _, r := range ranges {
		switch last := len(merged) - 1; {
		case last < 0 || compareEdges(upper(merged[last]), lower(r)) < 0:
			merged = append(merged, r)
		case compareEdges(upper(merged[last]), upper(r)) < 0:
			merged[last].Upper = r.Upper
		}
	}
	if len(merged) == 1 && len(merged[0].Lower.Prefix)+len(merged[0].Upper.Prefix) == 0 {
		return nil
	}
	return merged
}
