package exec

import (
	"hash/maphash"
	"io"
	"slices"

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
	keyKinds    []row.Kind
	output      pairColumns
	onColumns   pairColumns
	on          *expr.Filter
}

// pairColumns is the positions of some columns of each side.
type pairColumns struct{ left, right []int }

func compileJoin(n *plan.Join, need columnSet) *stage {
	var left, right []*expr.Expr
	for i, l := range n.LeftKeys {
		r := n.RightKeys[i]
		left, right = append(left, convert(l, r.Type)), append(right, convert(r, l.Type))
	}
	j := &joinStage{Join: n, keyKinds: kindsOf(right)}
	pick := func(set columnSet, withRight bool) (positions pairColumns, layout []*expr.Column) {
		for _, c := range set.among(n.Left.Columns()) {
			positions.left, layout = append(positions.left, place(&left, c)), append(layout, c)
		}
		for _, c := range set.among(n.Right.Columns()) {
			if withRight {
				positions.right, layout = append(positions.right, place(&right, c)), append(layout, c)
			}
		}
		return positions, layout
	}
	var layout []*expr.Column
	j.output, layout = pick(need, !j.testsOnly())
	if n.Kind == plan.Mark {
		layout = append(layout, n.Mark)
	}
	if n.On != nil {
		positions, onLayout := pick(columnSet{}.with(n.On), true)
		j.onColumns, j.on = positions, expr.CompileFilter(onLayout, n.On)
	}
	j.left, j.right = compileAs(n.Left, left), compileAs(n.Right, right)
	s := &stage{layout: layout, open: j.open, costly: true, inputs: []*stage{j.left, j.right}, label: j.label}
	if n.Lookup != nil {
		s.open = j.openLookup
	}
	return s
}

func (j *joinStage) label() string {
	text := "HashJoin "
	if j.Lookup != nil {
		text = "LookupJoin "
	}
	text += [...]string{"inner", "left", "right", "full", "semi", "anti", "mark", "single"}[j.Kind]
	if len(j.LeftKeys) > 0 {
		text += " " + list(j.LeftKeys) + " = " + list(j.RightKeys)
	}
	if j.On != nil {
		text += " on " + j.On.String()
	}
	return text
}

// testsOnly reports whether the join only asks if a left row has a match.
func (j *joinStage) testsOnly() bool {
	return j.Kind == plan.Semi || j.Kind == plan.Anti || j.Kind == plan.Mark
}

// keepsLeft reports whether a left row with no match is given, with nulls on the right.
func (j *joinStage) keepsLeft() bool {
	return j.Kind == plan.Left || j.Kind == plan.Full || j.Kind == plan.Single
}

func (j *joinStage) keepsRight() bool { return j.Kind == plan.Right || j.Kind == plan.Full }

// joining is one pass: over the inputs at depth 0, and below that over a pair of partitions.
type joining struct {
	*joinStage
	e        env
	depth    int
	facts    *rightFacts
	openLeft func() ([]row.BatchStream, error)
}

// rightFacts is what IN needs to know of the whole right input, whichever partition it probes.
type rightFacts struct{ hasRows, hasNullKey bool }

func (j *joinStage) open(e env) ([]row.BatchStream, error) {
	right, err := j.right.open(e.plain())
	if err != nil {
		return nil, err
	}
	p := &joining{joinStage: j, e: e.plain(), facts: new(rightFacts)}
	p.openLeft = func() ([]row.BatchStream, error) { return j.left.open(e.forLeftOfJoin(j.keepsLeft())) }
	return p.join(right)
}

// forLeftOfJoin keeps the hint of a limit for an input whose rows come out in order, perhaps fewer.
func (e env) forLeftOfJoin(keepsAll bool) env {
	e.hints = hints{limit: e.limit, filtered: e.filtered || !keepsAll}
	return e
}

func (p *joining) join(right []row.BatchStream) ([]row.BatchStream, error) {
	var (
		table   = p.newJoinTable(p.e, p.facts, p.e.account("Joining"))
		seed    = maphash.MakeSeed()
		spilled *spill.Partitions
		writer  *spill.Writer
	)
	err := p.e.drainSerially(right, func(b *row.Batch) error {
		p.facts.note(b, len(p.keyKinds))
		if spilled != nil {
			return p.e.setAside(writer, b)
		}
		if fits, err := table.add(b); fits || err != nil {
			return err
		}
		if !table.account.CanSpill() {
			return table.account.Exceeded()
		}
		spilled = p.partitions(p.right, seed)
		writer = spilled.Writer(true)
		return table.moveTo(writer)
	})
	switch {
	case err != nil:
		return nil, err
	case spilled == nil:
		return p.probe(table)
	}
	if err := writer.Flush(); err != nil {
		return nil, err
	}
	return p.joinPartitions(spilled, seed)
}

func (f *rightFacts) note(b *row.Batch, keys int) {
	f.hasRows = true
	for c := range keys {
		f.hasNullKey = f.hasNullKey || slices.Contains(b.Cols[c].Nulls, true)
	}
}

func (p *joining) partitions(side *stage, seed maphash.Seed) *spill.Partitions {
	parts := p.e.space().Account("Joining").Partitions(kindsOf(side.layout), len(p.keyKinds), seed)
	p.e.own(parts)
	return parts
}

func (p *joining) probe(table *joinTable) ([]row.BatchStream, error) {
	if table.rows.Len == 0 && (p.Kind == plan.Inner || p.Kind == plan.Semi || p.Kind == plan.Right) {
		return nil, nil
	}
	left, err := p.openLeft()
	if err != nil {
		return nil, err
	}
	splits, err := table.probe(left)
	return holding(splits, table.account), err
}

func (p *joining) joinPartitions(right *spill.Partitions, seed maphash.Seed) ([]row.BatchStream, error) {
	splits, err := p.openLeft()
	if err != nil {
		return nil, err
	}
	left, writers := p.partitions(p.left, seed), make([]*spill.Writer, p.e.Workers)
	for i := range writers {
		writers[i] = left.Writer(true)
	}
	err = p.e.drain(splits, func(worker int, b *row.Batch) error { return p.e.setAside(writers[worker], b) })
	for i := 0; i < len(writers) && err == nil; i++ {
		err = writers[i].Flush()
	}
	splits = make([]row.BatchStream, spill.Fanout)
	for i := range splits {
		below := *p
		below.depth++
		below.openLeft = func() ([]row.BatchStream, error) { return single(left.Read(i)), nil }
		splits[i] = lazily(func() ([]row.BatchStream, error) {
			if below.depth == maxSpillDepth || right.Only(i) {
				return below.joinInPieces(right.Read(i)), nil
			}
			return below.join(single(right.Read(i)))
		})
	}
	return holding(single(concat(splits)), left, right), err
}

// joinInPieces joins a right input that hashing does not divide, because its rows share a key. It
// probes each piece that fits with the whole left input, which is sound unless the join must know
// whether a left row has any match at all.
func (p *joining) joinInPieces(right row.BatchStream) []row.BatchStream {
	done := false
	return single(&chain{more: func() ([]row.BatchStream, error) {
		if done {
			return nil, io.EOF
		}
		table := p.newJoinTable(p.e, p.facts, p.e.account("Joining"))
		for fits := true; fits; {
			b, err := right.Next()
			done = err == io.EOF
			if done {
				return p.probe(table)
			}
			if err == nil {
				fits, err = table.add(b)
			}
			if err != nil {
				return nil, err
			}
		}
		if p.Kind != plan.Inner && p.Kind != plan.Right {
			return nil, table.account.Exceeded()
		}
		return p.probe(table)
	}})
}
