package exec

import (
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/spill"
)

// groupTable is the groups that one worker has met.
type groupTable struct {
	*grouping
	keys         *keytable.Table
	finder       *keytable.Finder
	accumulators []aggregate.Accumulator
	account      *spill.Account
	counted      int64 // the bytes in the account
	widest       int64 // of the input rows that came alone

	args       []row.Vector
	subset     []row.Vector
	rows, kept []uint32
}

func (p *grouping) newTable() *groupTable {
	t := &groupTable{grouping: p, account: p.e.account("Grouping")}
	t.reset()
	return t
}

func (t *groupTable) reset() {
	t.keys = keytable.New(t.e.ctx, t.keyKinds)
	t.finder, t.accumulators = t.keys.Finder(true), make([]aggregate.Accumulator, len(t.calls))
	for i, c := range t.calls {
		t.accumulators[i] = aggregate.New(c.Aggregate)
	}
	t.account.Grow(-t.counted)
	t.counted = 0
}

// add takes in a batch of input rows, or of saved groups.
func (t *groupTable) add(b *row.Batch, saved bool) error {
	ids, err := t.finder.Find(b.Cols[:len(t.keyKinds)], b.Len)
	size := t.keys.Size()
	if !saved {
		t.widest = max(t.widest, widestRow(b))
	}
	for i := 0; i < len(t.calls) && err == nil; i++ {
		a := t.accumulators[i]
		a.Resize(t.keys.Len())
		if saved {
			err = a.Merge(ids, b.Cols[t.states[i]:t.states[i+1]])
		} else {
			err = t.update(a, &t.calls[i], ids, b)
		}
		size += a.Size()
	}
	switch {
	case err != nil || size == t.counted:
		return err
	case t.account.Grow(size - t.counted):
		t.counted = size
		return nil
	case t.depth == maxSpillDepth || len(t.keyKinds) == 0:
		return t.account.Exceeded()
	}
	if err := t.e.space().CheckRow(t.widest); err != nil {
		return err
	}
	t.refused.Store(true)
	return t.partition()
}

func (t *groupTable) update(a aggregate.Accumulator, c *call, ids []uint32, b *row.Batch) error {
	args, filter := c.inputs(t.args, b)
	rows, all := aggregate.Counted(t.rows, c.Func, args, filter, b.Len)
	t.args, t.rows = args, rows
	if all {
		return a.Update(ids, args)
	}
	t.kept, t.subset = row.Sized(t.kept, len(rows)), row.Sized(t.subset, len(args))
	for i, at := range rows {
		t.kept[i] = ids[at]
	}
	for i := range args {
		t.subset[i].Gather(&args[i], rows)
	}
	return a.Update(t.kept, t.subset)
}

// batchGroups returns how many groups of the table's mean size make a batch.
func (t *groupTable) batchGroups() int {
	mean := 1 + t.counted/int64(max(1, t.keys.Len()))
	return int(min(row.BatchRows, 1+row.BatchBytes/mean))
}

// save empties the table into batches of keys and states.
func (t *groupTable) save(consume func(*row.Batch) error) error {
	keys, accumulators, step := t.keys, t.accumulators, t.batchGroups()
	t.reset()
	b := row.Batch{Cols: make([]row.Vector, len(t.savedKinds))}
	for from := 0; from < keys.Len(); from += b.Len {
		b.Len = min(step, keys.Len()-from)
		keys.Keys(b.Cols, from, from+b.Len)
		for i, a := range accumulators {
			a.Save(b.Cols[t.states[i]:t.states[i+1]], from, from+b.Len)
		}
		if err := t.e.interrupted(); err != nil {
			return err
		}
		if err := consume(&b); err != nil {
			return err
		}
	}
	return nil
}

// partition moves the groups to the partitions. Even in memory they are smaller there, so an
// instance that cannot spill still gains by it.
func (t *groupTable) partition() error {
	w := t.parts.Writer(t.refused.Load() && t.account.CanSpill())
	if err := t.save(w.Add); err != nil {
		return err
	}
	return w.Flush()
}

// results returns the table's groups with their aggregates.
func (t *groupTable) results() []row.BatchStream {
	const splitGroups = 16 * row.BatchRows
	count := t.keys.Len()
	if len(t.keyKinds) == 0 && t.depth == 0 {
		count = 1
		for _, a := range t.accumulators {
			a.Resize(1)
		}
	}
	var splits []row.BatchStream
	for from := 0; from < count; from += splitGroups {
		splits = append(splits, &groupReader{t: t, from: from, end: min(count, from+splitGroups)})
	}
	return holding(splits, t.account)
}

type groupReader struct {
	t         *groupTable
	from, end int
	out       row.Batch
}

func (r *groupReader) Next() (*row.Batch, error) {
	if r.from == r.end {
		return nil, io.EOF
	}
	t, from, to := r.t, r.from, min(r.end, r.from+r.t.batchGroups())
	r.from, r.out.Len, r.out.Cols = to, to-from, row.Sized(r.out.Cols, len(t.keyKinds)+len(t.calls))
	t.keys.Keys(r.out.Cols, from, to)
	for i, a := range t.accumulators {
		if err := a.Result(&r.out.Cols[len(t.keyKinds)+i], from, to); err != nil {
			return nil, err
		}
	}
	return &r.out, nil
}

func (r *groupReader) Close() error { return nil }
