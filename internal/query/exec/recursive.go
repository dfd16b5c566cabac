package exec

import (
	"errors"
	"io"
	"maps"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
)

func compilePrevious(n *plan.Previous) *stage {
	open := func(e env) ([]row.BatchStream, error) {
		return e.previous[n.Of].Splits(splitsPerWorker * e.Workers), nil
	}
	return &stage{layout: n.Out, open: open, label: func() string { return "Previous round of " + n.Of.Name }}
}

func compileRecursive(n *plan.Recursive) *stage {
	base, step := compileAs(n.Base.Root, n.Base.Output), compileAs(n.Step.Root, n.Step.Output)
	open := func(e env) (_ []row.BatchStream, err error) {
		e = e.plain()
		if err := computeSteady(e, step, map[*plan.Common]bool{}); err != nil {
			return nil, err
		}
		r := &recursion{node: n, step: step, e: e, commons: maps.Clone(e.commons), account: e.account(recursionName)}
		if n.Distinct {
			r.seen = keytable.New(e.ctx, kindsOf(n.Out))
			r.finder = r.seen.Finder(true)
		}
		e.own(r)
		return single(r), r.start(base, nil)
	}
	label := func() string { return "Recursive " + n.Name + " " + list(n.Out) }
	return &stage{layout: n.Out, open: open, inputs: []*stage{base, step}, label: label}
}

const recursionName = "A recursive query"

// computeSteady computes the common queries under s that are the same in every round.
func computeSteady(e env, s *stage, visited map[*plan.Common]bool) error {
	inputs := s.inputs
	if r := s.reuse; r != nil && !visited[r.Of] && e.commons[r.Of] == nil {
		visited[r.Of] = true
		if !plan.VariesByRound(r.Of.Root) {
			return r.compute(e)
		}
		inputs = []*stage{r.common}
	}
	for _, in := range inputs {
		if err := computeSteady(e, in, visited); err != nil {
			return err
		}
	}
	return nil
}

// recursion gives the rows of each round as they come, so a reader that has had enough ends it. It
// keeps the rows of two rounds, which can spill, and under Distinct all those that it has given.
type recursion struct {
	node    *plan.Recursive
	step    *stage
	e       env
	commons map[*plan.Common]*spill.Partitions

	// Each round is a run of its own, which frees all that it held before the next starts.
	round *run
	rows  row.BatchStream
	given *spill.Partitions // by this round
	adder *spill.Writer     // to given; nil if that is empty

	seen    *keytable.Table
	finder  *keytable.Finder
	account *spill.Account
	counted int64 // the bytes in the account
	fresh   []uint32
	out     row.Batch
}

// start opens a round. It takes over the rows of the one before, if any.
func (r *recursion) start(s *stage, previous *spill.Partitions) error {
	r.round = &run{Options: r.e.Options, ctx: r.e.ctx, commons: maps.Clone(r.commons)}
	r.round.previous = map[*plan.Recursive]*spill.Partitions{r.node: previous}
	maps.Copy(r.round.previous, r.e.previous)
	if previous != nil {
		r.round.own(previous)
	}
	r.given = r.e.space().Account(recursionName).Partitions(kindsOf(r.node.Out), 0, 0)
	r.adder = nil
	r.rows = &chain{}
	rows, err := env{run: r.round, scope: r.e.scope}.openOrdered(s)
	if err == nil {
		r.rows = &row.Narrower{BatchStream: rows}
	}
	return err
}

func (r *recursion) Next() (*row.Batch, error) {
	for {
		if err := r.e.interrupted(); err != nil {
			return nil, err
		}
		b, err := r.rows.Next()
		switch {
		case err == io.EOF && r.adder != nil:
			err = r.advance()
		case err == nil:
			b, err = r.keep(b)
		}
		if err != nil || b != nil {
			return b, err
		}
	}
}

func (r *recursion) advance() error {
	if err := errors.Join(r.round.close(r.rows), r.adder.Flush()); err != nil {
		return err
	}
	return r.start(r.step, r.given)
}

// keep sets the new rows of b aside for the next round, and returns them, or nil if there are none.
func (r *recursion) keep(b *row.Batch) (_ *row.Batch, err error) {
	if r.seen != nil {
		if b, err = r.unseen(b); err != nil || b.Len == 0 {
			return nil, err
		}
	}
	if r.adder == nil {
		r.adder = r.given.Writer(false)
	}
	return b, r.e.setAside(r.adder, b)
}

func (r *recursion) unseen(b *row.Batch) (*row.Batch, error) {
	known := uint32(r.seen.Len())
	ids, err := r.finder.Find(b.Cols, b.Len)
	if err != nil {
		return nil, err
	}
	size := r.seen.Size()
	if !r.account.Grow(size - r.counted) {
		return nil, r.account.Exceeded()
	}
	r.counted = size
	taken := make([]bool, r.seen.Len()-int(known))
	r.fresh = r.fresh[:0]
	for i, id := range ids[:b.Len] {
		if id >= known && !taken[id-known] {
			taken[id-known] = true
			r.fresh = append(r.fresh, uint32(i))
		}
	}
	r.out.Gather(b, r.fresh)
	return &r.out, nil
}

func (r *recursion) Close() error {
	round := r.round
	if round == nil {
		return nil
	}
	r.round, r.seen, r.finder = nil, nil, nil
	return errors.Join(round.close(r.rows), r.given.Close(), r.account.Close())
}
