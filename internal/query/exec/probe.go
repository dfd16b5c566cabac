package exec

import (
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// prober joins one split of the left input with a table, keeping its order.
type prober struct {
	row.BatchStream
	t        *joinTable
	finder   *keytable.Finder
	selector *expr.Selector
	tail     *unmatched // set when the split has ended

	in *row.Batch
	// candidates has, for each row of in, the next right row to pair it with. Rows before at have
	// no more, and those before settled have given all their output.
	candidates  []uint32
	at, settled int
	matched     []bool

	pairs, spare pairs
	gathered     row.Batch
	out          row.Batch // refers to the memory of in and gathered
}

// pairs is rows of the left batch, ascending, each with a row of the table.
type pairs struct{ left, right []uint32 }

func (p *pairs) add(left, right uint32) {
	p.left, p.right = append(p.left, left), append(p.right, right)
}

func (p *pairs) resize(n int) { p.left, p.right = row.Sized(p.left, n), row.Sized(p.right, n) }

func (p *prober) Next() (*row.Batch, error) {
	for p.tail == nil {
		if p.in == nil || p.at == p.in.Len {
			if err := p.load(); err != nil {
				return nil, err
			}
			continue
		}
		b, err := p.step()
		if err == nil {
			err = p.t.e.interrupted()
		}
		if err != nil || b != nil && b.Len > 0 {
			return b, err
		}
	}
	return p.tail.Next()
}

// load reads the next left batch and finds the first candidate of each row.
func (p *prober) load() (err error) {
	t := p.t
	p.in, err = p.BatchStream.Next()
	if err == io.EOF {
		// The last split to end gives the unmatched right rows.
		p.tail = (&unmatched{t: t})
		if t.probing.Add(-1) > 0 {
			p.tail.at = len(t.matched)
		}
		return nil
	} else if err != nil {
		return err
	}
	if p.finder == nil {
		p.finder = t.keys.Finder(false)
		if t.on != nil {
			p.selector = t.on.Selector(t.e.exprEnv())
		}
	}
	keys := p.in.Cols[:len(t.keyKinds)]
	if p.candidates, err = p.finder.Find(keys, p.in.Len); err != nil {
		return err
	}
	for c := 0; c < len(keys) && !t.NullsEqual; c++ {
		for i, null := range keys[c].Nulls {
			if null {
				p.candidates[i] = keytable.None
			}
		}
	}
	if t.first != nil {
		for i, key := range p.candidates {
			if key != keytable.None {
				p.candidates[i] = t.first[key]
			}
		}
	}
	p.at, p.settled, p.matched = 0, 0, row.Sized(p.matched, p.in.Len)
	clear(p.matched)
	return nil
}

// step works through some candidates. It may return no batch, or an empty one.
func (p *prober) step() (*row.Batch, error) {
	t := p.t
	p.pair()
	if t.on != nil && len(p.pairs.left) > 0 {
		rows, err := p.selector.Select(p.assemble(t.onColumns))
		if err != nil {
			return nil, err
		}
		for i, at := range rows {
			p.pairs.left[i], p.pairs.right[i] = p.pairs.left[at], p.pairs.right[at]
		}
		p.pairs.resize(len(rows))
	}
	if t.Kind != plan.Inner {
		if err := p.noteMatches(); err != nil {
			return nil, err
		}
	}
	switch {
	case t.testsOnly() && p.at < p.in.Len:
		return nil, nil
	case t.testsOnly():
		return p.verdicts(), nil
	case t.keepsLeft():
		p.addUnmatched()
	}
	return p.assemble(t.output), nil
}

// pair takes the next batch of candidates.
func (p *prober) pair() {
	next := p.t.next
	if next == nil {
		p.pairs.resize(p.in.Len)
		left, right, count := p.pairs.left, p.pairs.right, 0
		for i, candidate := range p.candidates {
			left[count], right[count] = uint32(i), candidate
			if candidate != keytable.None {
				count++
			}
		}
		p.pairs.resize(count)
		p.at = p.in.Len
		return
	}
	testsOnly := p.t.testsOnly()
	for p.pairs.resize(0); p.at < p.in.Len && len(p.pairs.left) < row.BatchRows; {
		if candidate := p.candidates[p.at]; candidate == keytable.None || testsOnly && p.matched[p.at] {
			p.at++
		} else {
			p.pairs.add(uint32(p.at), candidate)
			p.candidates[p.at] = next[candidate]
		}
	}
}

func (p *prober) noteMatches() error {
	for _, left := range p.pairs.left {
		if p.matched[left] && p.t.Kind == plan.Single {
			return errs.Generic("A subquery used as a value returned more than one row")
		}
		p.matched[left] = true
	}
	if matched := p.t.matched; matched != nil {
		for _, right := range p.pairs.right {
			if !matched[right].Load() {
				matched[right].Store(true)
			}
		}
	}
	return nil
}

// addUnmatched pairs the left rows that have run out of candidates unmatched with the row of nulls.
func (p *prober) addUnmatched() {
	p.spare.resize(0)
	settle := func(end int) {
		for ; p.settled < end; p.settled++ {
			if !p.matched[p.settled] {
				p.spare.add(uint32(p.settled), p.t.nullRow)
			}
		}
	}
	for i, left := range p.pairs.left {
		settle(int(left))
		p.spare.add(left, p.pairs.right[i])
	}
	settle(p.at)
	p.pairs, p.spare = p.spare, p.pairs
}

// verdicts returns the output of a semi, anti or mark join for the whole left batch.
func (p *prober) verdicts() *row.Batch {
	t := p.t
	p.pairs.resize(0)
	for i, matched := range p.matched {
		if t.Kind == plan.Mark || matched == (t.Kind == plan.Semi) {
			p.pairs.left = append(p.pairs.left, uint32(i))
		}
	}
	out := p.assemble(t.output)
	if t.Kind != plan.Mark {
		return out
	}
	p.gathered.Cols = row.Sized(p.gathered.Cols, len(out.Cols)+1)
	mark := &p.gathered.Cols[len(out.Cols)]
	mark.Reset(row.KindBoolean)
	for i, matched := range p.matched {
		if !matched && !t.Exists && t.facts.hasRows && (t.facts.hasNullKey || p.in.Cols[0].IsNull(i)) {
			mark.Append(row.Value{})
		} else {
			mark.Append(row.Boolean(matched))
		}
	}
	out.Cols = append(out.Cols, *mark)
	return out
}

// assemble returns some columns of the current pairs.
func (p *prober) assemble(columns pairColumns) *row.Batch {
	width := len(columns.left) + len(columns.right)
	p.gathered.Cols = row.Sized(p.gathered.Cols, width)
	p.out.Len, p.out.Cols = len(p.pairs.left), row.Sized(p.out.Cols, width)
	// When no left row can come twice, as many pairs as rows are the rows themselves.
	whole := p.out.Len == p.in.Len && p.t.next == nil
	for i, c := range columns.left {
		if whole {
			p.out.Cols[i] = p.in.Cols[c]
			continue
		}
		p.gathered.Cols[i].Gather(&p.in.Cols[c], p.pairs.left)
		p.out.Cols[i] = p.gathered.Cols[i]
	}
	for i, c := range columns.right {
		i += len(columns.left)
		p.t.gather(&p.gathered.Cols[i], c, p.pairs.right)
		p.out.Cols[i] = p.gathered.Cols[i]
	}
	return &p.out
}

func (p *prober) Close() error {
	if p.selector != nil {
		p.selector.Release()
	}
	*p = prober{BatchStream: p.BatchStream}
	return p.BatchStream.Close()
}
