package exec

import (
	"github.com/miniyt/miniyt/internal/base/recycle"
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
	// moved marks the groups that have been merged into another table. It is empty if none can have been.
	moved []bool

	account *spill.Account
	counted int64 // the bytes in the account
	widest  int64 // of the input rows that came alone
	writer  *spill.Writer

	args       []row.Vector
	subset     []row.Vector
	rows, kept []uint32
}

func (p *grouping) newTable() *groupTable {
	t := &groupTable{grouping: p, keys: keytable.New(p.e.ctx, p.keyKinds), account: p.e.account("Grouping")}
	t.accumulators = make([]aggregate.Accumulator, len(t.calls))
	t.begin()
	return t
}

func (t *groupTable) begin() {
	t.finder = t.keys.Finder(true)
	for i, c := range t.calls {
		t.accumulators[i] = aggregate.New(c.Aggregate)
	}
}

// release drops the groups, and gives back their memory.
func (t *groupTable) release() {
	t.finder.Release()
	t.keys.Release()
	for _, a := range t.accumulators {
		a.Release()
	}
	recycle.Give(&t.moved)
	t.account.Grow(-t.counted)
	t.counted = 0
}

// Close implements [io.Closer].
func (t *groupTable) Close() error {
	t.release()
	return nil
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
	case err != nil:
		return err
	case size == t.counted || t.account.Grow(size-t.counted):
		t.counted = size
		if t.keys.Len()+row.BatchRows < t.maxGroups {
			return nil
		}
		return t.partition()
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
	t.args = args
	if c.Merges != nil {
		return a.Merge(ids, args)
	}
	rows, all := aggregate.Counted(t.rows, c.Func, args, filter, b.Len)
	t.rows = rows
	if all {
		return a.Update(ids, args)
	}
	t.kept, t.subset = row.Gather(t.kept, ids, rows), row.Sized(t.subset, len(args))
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
	b := row.Batch{Cols: make([]row.Vector, len(t.savedKinds))}
	for from := 0; from < t.keys.Len(); from += b.Len {
		b.Len = min(t.batchGroups(), t.keys.Len()-from)
		t.keys.Keys(b.Cols, from, from+b.Len)
		for i, a := range t.accumulators {
			a.Save(b.Cols[t.states[i]:t.states[i+1]], from, from+b.Len)
		}
		if err := t.e.interrupted(); err != nil {
			return err
		}
		if err := consume(&b); err != nil {
			return err
		}
	}
	t.release()
	t.begin()
	return nil
}

// partition moves the groups to the partitions. Even in memory they are smaller there, so an
// instance that cannot spill still gains by it.
func (t *groupTable) partition() error {
	t.saved.Store(true)
	if t.writer == nil {
		t.writer = t.parts.Writer(false)
	}
	t.writer.ToDisk = t.refused.Load() && t.account.CanSpill()
	if err := t.save(t.writer.Add); err != nil {
		return err
	}
	return t.writer.Flush()
}
