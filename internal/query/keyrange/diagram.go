package keyrange

import "github.com/miniyt/miniyt/internal/data/row"

// cut is a place between values: just before a value, or just after it.
type cut struct {
	value row.Value
	after bool
}

// bottom is the cut below every value, since null is the least.
var bottom = cut{}

func compareCuts(a, b cut) int {
	switch order := row.Compare(a.value, b.value); {
	case order != 0 || a.after == b.after:
		return order
	case a.after:
		return 1
	}
	return -1
}

// set is a set of keys, as a decision diagram. It splits the values of one key column into pieces,
// and each piece leads to a set over later columns, down to all or none. Sets are immutable.
//
// Invariants: the first piece starts at bottom, the starts increase, and there are two or more.
type set struct {
	column int
	pieces []piece
}

// piece is the values from a cut up to the start of the next piece.
type piece struct {
	from cut
	rest *set
}

var all, none = &set{}, &set{}

// add appends a piece that starts no lower than the last.
func (s *set) add(from cut, rest *set) {
	if last := len(s.pieces) - 1; last >= 0 && compareCuts(s.pieces[last].from, from) == 0 {
		s.pieces = s.pieces[:last]
	}
	if last := len(s.pieces) - 1; last < 0 || s.pieces[last].rest != rest {
		s.pieces = append(s.pieces, piece{from, rest})
	}
}

func (s *set) finish() *set {
	if len(s.pieces) == 1 {
		return s.pieces[0].rest
	}
	return s
}

// between returns the set that has inside for the values between two cuts, and below and above around them.
func between(column int, below *set, from cut, inside *set, to cut, above *set) *set {
	s := &set{column: column, pieces: make([]piece, 0, 3)}
	s.add(bottom, below)
	s.add(from, inside)
	s.add(to, above)
	return s.finish()
}

// maxWork bounds the pieces that one inference makes. Past it every answer is all, which is safe.
const maxWork = 1 << 21

// combine returns the intersection of two sets, or else their union.
func (in *inference) combine(a, b *set, intersect bool) *set {
	neutral, absorbing := none, all
	if intersect {
		neutral, absorbing = all, none
	}
	switch {
	case a == absorbing, b == neutral, a == b:
		return a
	case b == absorbing, a == neutral:
		return b
	case in.work > maxWork:
		return all
	}
	column := min(a.column, b.column)
	var wholeA, wholeB [1]piece
	as, bs := a.along(column, &wholeA), b.along(column, &wholeB)
	in.work += len(as) + len(bs)

	s := &set{column: column, pieces: make([]piece, 0, len(as)+len(bs)-1)}
	for from := bottom; ; {
		s.add(from, in.combine(as[0].rest, bs[0].rest, intersect))
		var order int
		switch {
		case len(as) == 1 && len(bs) == 1:
			return s.finish()
		case len(as) == 1:
			order = 1
		case len(bs) == 1:
			order = -1
		default:
			order = compareCuts(as[1].from, bs[1].from)
		}
		if order <= 0 {
			as, from = as[1:], as[1].from
		}
		if order >= 0 {
			bs, from = bs[1:], bs[1].from
		}
	}
}

// along returns the pieces of s on a column no later than its own. If s does not split that column,
// there is one piece, which is put in whole.
func (s *set) along(column int, whole *[1]piece) []piece {
	if s != all && s.column == column {
		return s.pieces
	}
	whole[0].rest = s
	return whole[:]
}
