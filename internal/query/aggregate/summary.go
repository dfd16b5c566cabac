package aggregate

import (
	"encoding/binary"
	"math"

	"github.com/miniyt/miniyt/internal/data/row"
)

// summary is a count of rows, and sums of their distances from the means, which do not cancel as
// sums of powers do.
type summary [6]float64

// summaries keeps a summary of each group. Its state and its result are both that summary as a string,
// from which scalar functions compute the many statistics that share it.
type summaries struct {
	states[summary]
	observe func(args []row.Vector, i int) summary
	merge   func(a, b summary) summary
}

func (s *summaries) add(id uint32, other summary) {
	if s.of[id][0] == 0 {
		s.of[id] = other
	} else {
		s.of[id] = s.merge(s.of[id], other)
	}
}

func (s *summaries) Update(ids []uint32, args []row.Vector) error {
	for i, id := range ids {
		s.add(id, s.observe(args, i))
	}
	return nil
}

func (s *summaries) Merge(ids []uint32, state []row.Vector) error {
	for i, id := range ids {
		if !state[0].IsNull(i) {
			s.add(id, summaryOf(state[0].Value(i)))
		}
	}
	return nil
}

func (s *summaries) StateKinds() []row.Kind                { return []row.Kind{row.KindString} }
func (s *summaries) Size() int64                           { return 48 * int64(cap(s.of)) }
func (s *summaries) Save(state []row.Vector, from, to int) { s.fill(&state[0], from, to) }

func (s *summaries) Result(out *row.Vector, from, to int) error {
	s.fill(out, from, to)
	return nil
}

func (s *summaries) fill(out *row.Vector, from, to int) {
	out.Reset(row.KindString)
	for _, group := range s.of[from:to] {
		if group[0] == 0 {
			out.Append(row.Value{})
			continue
		}
		packed := make([]byte, 0, 48)
		for _, x := range group {
			packed = binary.BigEndian.AppendUint64(packed, math.Float64bits(x))
		}
		out.Append(row.String(string(packed)))
	}
}

func summaryOf(v row.Value) (s summary) {
	for i := range s {
		s[i] = math.Float64frombits(binary.BigEndian.Uint64(v.YSON()[8*i:]))
	}
	return s
}

// Moments has the sums of the second to fourth powers of the distances of N numbers from their mean.
type Moments struct{ N, Mean, M2, M3, M4 float64 }

// MomentsOf reads a result of the aggregate of that name.
func MomentsOf(v row.Value) Moments { return summaryOf(v).moments() }

func (s summary) moments() Moments { return Moments{s[0], s[1], s[2], s[3], s[4]} }

func observeValue(args []row.Vector, i int) summary {
	return summary{1, math.Float64frombits(args[0].Bits[i])}
}

// mergeMoments uses Pébay's formulas.
func mergeMoments(first, second summary) summary {
	a, b := first.moments(), second.moments()
	n, delta := a.N+b.N, b.Mean-a.Mean
	step, cross := delta/n, delta*delta*a.N*b.N/n
	return summary{
		n,
		a.Mean + step*b.N,
		a.M2 + b.M2 + cross,
		a.M3 + b.M3 + cross*step*(a.N-b.N) + 3*step*(a.N*b.M2-b.N*a.M2),
		a.M4 + b.M4 + cross*step*step*(a.N*a.N-a.N*b.N+b.N*b.N) +
			6*step*step*(a.N*a.N*b.M2+b.N*b.N*a.M2) + 4*step*(a.N*b.M3-b.N*a.M3),
	}
}

// Comoments has the sums of the products of the distances of N pairs from their means.
type Comoments struct{ N, MeanY, MeanX, YY, XX, XY float64 }

// ComomentsOf reads a result of the aggregate of that name.
func ComomentsOf(v row.Value) Comoments { return summaryOf(v).comoments() }

func (s summary) comoments() Comoments { return Comoments{s[0], s[1], s[2], s[3], s[4], s[5]} }

func observePair(args []row.Vector, i int) summary {
	return summary{1, math.Float64frombits(args[0].Bits[i]), math.Float64frombits(args[1].Bits[i])}
}

func mergeComoments(first, second summary) summary {
	a, b := first.comoments(), second.comoments()
	n, dy, dx := a.N+b.N, b.MeanY-a.MeanY, b.MeanX-a.MeanX
	weight := a.N * b.N / n
	return summary{
		n, a.MeanY + dy*b.N/n, a.MeanX + dx*b.N/n,
		a.YY + b.YY + dy*dy*weight, a.XX + b.XX + dx*dx*weight, a.XY + b.XY + dx*dy*weight,
	}
}
