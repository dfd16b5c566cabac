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
	*groupMemory
	finder  *keytable.Finder
	account *spill.Account
	counted int64 // the bytes in the account
	widest  int64 // of the input rows that came alone
	writer  *spill.Writer

	args       []row.Vector
	subset     []row.Vector
	rows, kept []uint32
}

// groupMemory is the large part of a table, which serves one partition after another.
type groupMemory struct {
	keys         *keytable.Table
	accumulators []aggregate.Accumulator
}

func (p *grouping) newTable() *groupTable {
	t := &groupTable{grouping: p, account: p.e.account("Grouping")}
	t.groupMemory, _ = p.spare.Get().(*groupMemory)
	t.empty()
	return t
}

// empty drops the groups. It keeps their memory, unless that is short.
func (t *groupTable) empty() {
	if t.groupMemory == nil || t.refused.Load() {
		t.groupMemory = &groupMemory{keytable.New(t.e.ctx, t.keyKinds), make([]aggregate.Accumulator, len(t.calls))}
		t.account.Grow(-t.counted)
		t.counted = 0
	}
	t.keys.Clear()
	t.finder = t.keys.Finder(true)
	for i, c := range t.calls {
		t.accumulators[i] = aggregate.Emptied(t.accumulators[i], c.Aggregate)
	}
}

// release ends the use of the table.
func (t *groupTable) release() {
	if t.groupMemory != nil && !t.refused.Load() {
		t.spare.Put(t.groupMemory)
	}
	t.groupMemory, t.finder, t.writer = nil, nil, nil
	_ = t.account.Close()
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
	t.empty()
	return nil
}

// partition moves the groups to the partitions. Even in memory they are smaller there, so an
// instance that cannot spill still gains by it.
func (t *groupTable) partition() error {
	if t.groupMemory == nil {
		return nil // it has been merged into another
	}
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
	return holding(splits, t)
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
	r.from = to
	r.out.Len, r.out.Cols = to-from, row.Sized(r.out.Cols, t.width)
	t.keys.Keys(r.out.Cols, from, to)
	out := r.out.Cols[len(t.keyKinds):]
	for i, a := range t.accumulators {
		if saves := len(t.calls[i].Saves); saves > 0 {
			a.Save(out[:saves], from, to)
			out = out[saves:]
			continue
		}
		if err := a.Result(&out[0], from, to); err != nil {
			return nil, err
		}
		out = out[1:]
	}
	return &r.out, nil
}

func (r *groupReader) Close() error { return nil }

// finisher gives the results of rows that are each the saved states of a whole group.
type finisher struct {
	row.BatchStream
	*groupStage
	accumulators []aggregate.Accumulator
	states       []row.Vector
	batch        row.Batch
}

func (f *finisher) Next() (*row.Batch, error) {
	b, err := f.BatchStream.Next()
	if err != nil {
		return nil, err
	}
	f.accumulators = row.Sized(f.accumulators, len(f.calls))
	f.batch.Len, f.batch.Cols = b.Len, row.Sized(f.batch.Cols, f.width)
	keys := copy(f.batch.Cols, b.Cols[:len(f.keyKinds)])
	for i, c := range f.calls {
		a := aggregate.Emptied(f.accumulators[i], c.Aggregate)
		f.accumulators[i] = a
		a.Resize(b.Len)
		f.states, _ = c.inputs(f.states, b)
		if err := a.Merge(row.All(b.Len), f.states); err != nil {
			return nil, err
		}
		if err := a.Result(&f.batch.Cols[keys+i], 0, b.Len); err != nil {
			return nil, err
		}
	}
	return &f.batch, nil
}
