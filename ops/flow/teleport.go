package flow

import (
	"cmp"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/tables/static"
)

// Stretch is a run of an output: either chunks that it takes unread, or rows for jobs to write.
type Stretch struct {
	Chunks chunklist.List
	Rows   Slice
}

// piece is the rows of one span that lie in one chunk.
type piece struct {
	part        int
	span        static.Span
	whole       *chunklist.Chunk // if the piece is all of a chunk that may be teleported
	first, last []row.Value
}

func (s Slice) pieces(eligible func(Part) bool) (all []piece) {
	for i, p := range s {
		chunks, may := p.Table.Chunks, p.Schema() == p.Table.Schema && eligible(p)
		for _, span := range p.Spans {
			for before, c := range chunks.From(chunks.SeekRow(span.From)) {
				if before.Rows >= span.To {
					break
				}
				next := piece{part: i, span: span}
				next.span.From, next.span.To = max(span.From, before.Rows), min(span.To, before.Rows+c.Rows)
				if may && next.span.To-next.span.From == c.Rows {
					next.whole = c
				}
				all = append(all, next)
			}
		}
	}
	return all
}

// stretches joins neighbouring pieces of one sort.
func (s Slice) stretches(pieces []piece) (all []Stretch) {
	for len(pieces) > 0 {
		teleported := pieces[0].whole != nil
		end := slices.IndexFunc(pieces, func(p piece) bool { return (p.whole != nil) != teleported })
		if end < 0 {
			end = len(pieces)
		}
		if teleported {
			chunks := make([]*chunklist.Chunk, end)
			for i := range chunks {
				chunks[i] = pieces[i].whole
			}
			all = append(all, Stretch{Chunks: chunklist.Of(chunks...)})
		} else {
			all = append(all, Stretch{Rows: s.gather(pieces[:end])})
		}
		pieces = pieces[end:]
	}
	return all
}

func (s Slice) gather(pieces []piece) (rows Slice) {
	slices.SortStableFunc(pieces, func(a, b piece) int {
		return cmp.Or(a.part-b.part, a.span.Range-b.span.Range, cmp.Compare(a.span.From, b.span.From))
	})
	for i, p := range pieces {
		if i == 0 || pieces[i-1].part != p.part {
			rows = append(rows, s[p.part].With(p.span))
			continue
		}
		spans := &rows[len(rows)-1].Spans
		if last := &(*spans)[len(*spans)-1]; last.Range == p.span.Range && last.To == p.span.From {
			last.To = p.span.To
		} else {
			*spans = append(*spans, p.span)
		}
	}
	return rows
}

// TeleportInOrder returns the rows one after another, with every whole chunk of an eligible part unread.
func (s Slice) TeleportInOrder(eligible func(Part) bool) []Stretch {
	return s.stretches(s.pieces(eligible))
}

// TeleportAnyhow is [Slice.TeleportInOrder] with the whole chunks first, and all other rows in one stretch.
func (s Slice) TeleportAnyhow(eligible func(Part) bool) []Stretch {
	var whole, cut []piece
	for _, p := range s.pieces(eligible) {
		if p.whole != nil {
			whole = append(whole, p)
		} else {
			cut = append(cut, p)
		}
	}
	return s.stretches(append(whole, cut...))
}

// Grouping says that rows go to reducers. Then a chunk overlaps another if they share one key, and
// overlaps the foreign rows within its join keys.
type Grouping struct {
	Foreign Slice
	JoinBy  Order
}

// TeleportByKey returns sorted parts in key order, with those whole chunks of eligible parts unread
// that overlap no other rows. The grouping is nil for a merge.
func (s Slice) TeleportByKey(cache *chunk.Cache, order Order, reduce *Grouping, eligible func(Part) bool) (_ []Stretch, err error) {
	if !slices.ContainsFunc(s, eligible) {
		return []Stretch{{Rows: s}}, nil
	}
	pieces := s.pieces(eligible)
	for i, p := range pieces {
		if pieces[i].first, pieces[i].last, err = s[p.part].bounds(cache, p.span); err != nil {
			return nil, err
		}
		if p.whole == nil || reduce == nil {
			continue
		}
		joined, err := Slice{s[p.part].With(p.span)}.Join(cache, reduce.Foreign, reduce.JoinBy)
		if err != nil {
			return nil, err
		}
		if len(joined) > 1 {
			pieces[i].whole = nil
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Or(order.compare(a.first, b.first), order.compare(a.last, b.last)) })
	for reach, i := 0, 1; i < len(pieces); i++ { // reach is the piece so far that ends last
		if c := order.compare(pieces[reach].last, pieces[i].first); c > 0 || c == 0 && reduce != nil {
			pieces[reach].whole, pieces[i].whole = nil, nil
		}
		if order.compare(pieces[reach].last, pieces[i].last) <= 0 {
			reach = i
		}
	}
	return s.stretches(pieces), nil
}
