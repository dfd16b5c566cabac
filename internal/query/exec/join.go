package exec

import (
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
)

// joinStage builds a hash table of its right input and probes it with its left. The first columns
// of both are the keys. If the right does not fit in memory, both are partitioned to disk by their
// keys, and each pair of partitions is joined in the same way.
type joinStage struct {
	*plan.Join
	left, right *stage
	// layout is that of the join, and the other two are the columns that its inputs offer.
	layout, leftColumns, rightColumns []*expr.Column

	keyKinds  []row.Kind
	output    pairColumns
	onColumns pairColumns
	on        *expr.Filter
}

// pairColumns is the positions of some columns of each side.
type pairColumns struct{ left, right []int }

func compileJoin(n *plan.Join, need columnSet) *stage {
	var left, right []*expr.Expr
	for i, l := range n.LeftKeys {
		r := n.RightKeys[i]
		left, right = append(left, convert(l, r.Type)), append(right, convert(r, l.Type))
	}
	j := &joinStage{Join: n, keyKinds: kindsOf(right), leftColumns: n.Left.Columns(), rightColumns: n.Right.Columns()}
	pick := func(fromLeft, fromRight columnSet) (positions pairColumns, layout []*expr.Column) {
		for _, c := range fromLeft.among(j.leftColumns) {
			positions.left = append(positions.left, place(&left, c))
			layout = append(layout, c)
		}
		for _, c := range fromRight.among(j.rightColumns) {
			positions.right = append(positions.right, place(&right, c))
			layout = append(layout, c)
		}
		return positions, layout
	}
	switch {
	case n.Kind.TestsLeft():
		j.output, j.layout = pick(need, nil)
	case n.Kind.TestsRight():
		j.output, j.layout = pick(nil, need)
	default:
		j.output, j.layout = pick(need, need)
	}
	if n.Kind == plan.Mark || n.Kind == plan.RightMark {
		j.layout = append(j.layout, n.Mark)
	}
	if n.On != nil {
		tested := columnSet{}.with(n.On)
		positions, onLayout := pick(tested, tested)
		j.onColumns, j.on = positions, expr.CompileFilter(onLayout, n.On)
	}
	j.left, j.right = compileAs(n.Left, left), compileAs(n.Right, right)
	s := &stage{layout: j.layout, open: j.open, costly: true, inputs: []*stage{j.left, j.right}, label: j.label}
	if n.Lookup != nil {
		s.open = j.openLookup
	}
	return s
}

var joinNames = map[plan.JoinKind]string{
	plan.Inner: "inner", plan.Left: "left", plan.Right: "right", plan.Full: "full",
	plan.Semi: "semi", plan.Anti: "anti", plan.Mark: "mark", plan.Single: "single",
	plan.RightSemi: "right semi", plan.RightAnti: "right anti", plan.RightMark: "right mark",
}

func (j *joinStage) label() string {
	text := "HashJoin "
	if j.Lookup != nil {
		text = "LookupJoin "
	}
	text += joinNames[j.Kind]
	if len(j.LeftKeys) > 0 {
		text += " " + list(j.LeftKeys) + " = " + list(j.RightKeys)
	}
	if j.On != nil {
		text += " on " + j.On.String()
	}
	return text
}

// joining is one pass: over the inputs at depth 0, and below that over a pair of partitions.
type joining struct {
	*joinStage
	e     env
	depth int
	facts *rightFacts
	// openLeft opens the left input, which may leave out the rows that the filters drop.
	openLeft func(keys []keyFilter) ([]row.BatchStream, error)
}

// rightFacts is what IN needs to know of the whole right input, whichever partition it probes.
type rightFacts struct{ hasRows, hasNullKey atomic.Bool }

func (f *rightFacts) note(b *row.Batch, keys int) {
	f.hasRows.Store(true)
	for c := range keys {
		if slices.Contains(b.Cols[c].Nulls, true) {
			f.hasNullKey.Store(true)
		}
	}
}

func (j *joinStage) open(e env) ([]row.BatchStream, error) {
	forLeft, forRight := j.filtersForInputs(e.keys)
	right, err := j.right.open(e.forDrain(forRight))
	if err != nil {
		return nil, err
	}
	p := &joining{joinStage: j, e: e.plain(), facts: new(rightFacts)}
	p.openLeft = func(keys []keyFilter) ([]row.BatchStream, error) {
		below := e.forLeftOfJoin(j.Kind.KeepsLeft())
		if j.Kind.TestsRight() {
			below = e.forDrain(nil)
		}
		below.keys = append(keys, forLeft...)
		return j.left.open(below)
	}
	return p.join(right)
}

// forLeftOfJoin keeps the hints for an input whose rows come out in order, perhaps fewer.
func (e env) forLeftOfJoin(keepsAll bool) env {
	e.hints = hints{limit: e.limit, filtered: e.filtered || !keepsAll, anyOrder: e.anyOrder}
	return e
}

func (p *joining) join(right []row.BatchStream) ([]row.BatchStream, error) {
	table := p.newJoinTable(p.e, p.facts, p.e.account("Joining"))
	seed := rand.Uint64()
	spilled := sync.OnceValue(func() *spill.Partitions { return p.partitions(p.right, seed) })
	writers := make([]*spill.Writer, p.e.Workers)
	var full atomic.Bool
	err := p.e.drain(right, func(worker int, b *row.Batch) error {
		p.facts.note(b, len(p.keyKinds))
		if !full.Load() && table.add(b) {
			return nil
		}
		if !table.account.CanSpill() {
			return table.account.Exceeded()
		}
		if writers[worker] == nil {
			writers[worker] = spilled().Writer(true)
		}
		full.Store(true)
		if err := table.moveTo(writers[worker]); err != nil {
			return err
		}
		return p.e.setAside(writers[worker], b)
	})
	switch {
	case err != nil:
		return nil, err
	case !full.Load():
		return p.probe(table)
	}
	last := spilled().Writer(true) // for a batch that slipped in as the table filled
	if err := table.moveTo(last); err != nil {
		return nil, err
	}
	if err := flushAll(append(writers, last)); err != nil {
		return nil, err
	}
	return p.joinPartitions(spilled(), seed)
}

func flushAll(writers []*spill.Writer) error {
	for _, w := range writers {
		if w == nil {
			continue
		}
		if err := w.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (p *joining) partitions(side *stage, seed uint64) *spill.Partitions {
	parts := p.e.space().Account("Joining").Partitions(kindsOf(side.layout), len(p.keyKinds), seed)
	p.e.own(parts)
	return parts
}

func (p *joining) probe(table *joinTable) ([]row.BatchStream, error) {
	if table.count == 0 && p.Kind.NeedsOnlyMatchedLeft() {
		return nil, nil
	}
	if err := table.finish(); err != nil {
		return nil, err
	}
	left, err := p.openLeft(table.filters())
	if err != nil {
		return nil, err
	}
	splits := table.probe(left)
	if p.Kind.TestsRight() {
		splits, err = table.testRight(splits)
	}
	return holding(splits, table), err
}

func (p *joining) joinPartitions(right *spill.Partitions, seed uint64) ([]row.BatchStream, error) {
	splits, err := p.openLeft(nil)
	if err != nil {
		return nil, err
	}
	left, writers := p.partitions(p.left, seed), make([]*spill.Writer, p.e.Workers)
	for i := range writers {
		writers[i] = left.Writer(true)
	}
	err = p.e.drain(splits, func(worker int, b *row.Batch) error { return p.e.setAside(writers[worker], b) })
	if err == nil {
		err = flushAll(writers)
	}
	splits = make([]row.BatchStream, spill.Fanout)
	for i := range splits {
		below := *p
		below.depth++
		below.openLeft = func([]keyFilter) ([]row.BatchStream, error) { return single(left.Read(i)), nil }
		splits[i] = lazily(func() ([]row.BatchStream, error) {
			if below.depth == maxSpillDepth || right.Only(i) {
				return below.joinInPieces(right.Read(i)), nil
			}
			return below.join(single(right.Read(i)))
		})
	}
	return holding(p.e.withinBudget(splits), left, right), err
}

// joinInPieces joins a right input that hashing does not divide, because its rows share a key. It
// probes each piece that fits with the whole left input, and remembers from one piece to the next
// which left rows have found a match.
func (p *joining) joinInPieces(right row.BatchStream) []row.BatchStream {
	var next *row.Batch // did not fit in the last piece
	history := &leftHistory{}
	return single(&chain{more: func() (_ []row.BatchStream, err error) {
		if history.lastPiece {
			return nil, io.EOF
		}
		table := p.newJoinTable(p.e, p.facts, p.e.account("Joining"))
		table.history = history
		history.at = 0
		for next == nil || table.add(next) {
			next, err = right.Next()
			if err == io.EOF {
				history.lastPiece = true
				return p.probe(table)
			} else if err != nil {
				return nil, err
			}
		}
		if table.count == 0 {
			return nil, table.account.Exceeded()
		}
		return p.probe(table)
	}})
}
