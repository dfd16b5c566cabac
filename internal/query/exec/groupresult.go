package exec

import (
	"io"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/aggregate"
)

// splitGroups is how many groups of a table one worker takes at a time.
const splitGroups = 16 * row.BatchRows

// results returns the table's groups with their aggregates, but for those that have moved.
func (t *groupTable) results() []row.BatchStream {
	count := t.keys.Len()
	var splits []row.BatchStream
	for from := 0; from < count; from += splitGroups {
		splits = append(splits, &groupReader{t: t, from: from, end: min(count, from+splitGroups)})
	}
	return holding(splits, t)
}

// staying returns, in buf, the positions of the groups from from up to to that have not moved.
func (t *groupTable) staying(buf []uint32, from, to int) []uint32 {
	if len(t.moved) == 0 {
		return row.Unmarked(buf, nil, to-from)
	}
	return row.Unmarked(buf, t.moved[from:to], to-from)
}

type groupReader struct {
	t         *groupTable
	from, end int
	rows      []uint32
	all, some row.Batch
}

func (r *groupReader) Next() (*row.Batch, error) {
	for r.from < r.end {
		from := r.from
		r.from = min(r.end, from+r.t.batchGroups())
		r.rows = r.t.staying(r.rows, from, r.from)
		if len(r.rows) == 0 {
			continue
		}
		if err := r.read(from, r.from); err != nil {
			return nil, err
		}
		if len(r.rows) == r.all.Len {
			return &r.all, nil
		}
		r.some.Gather(&r.all, r.rows)
		return &r.some, nil
	}
	return nil, io.EOF
}

func (r *groupReader) read(from, to int) error {
	t := r.t
	r.all.Len, r.all.Cols = to-from, row.Sized(r.all.Cols, t.width)
	t.keys.Keys(r.all.Cols, from, to)
	out := r.all.Cols[len(t.keyKinds):]
	for i, a := range t.accumulators {
		if saves := len(t.calls[i].Saves); saves > 0 {
			a.Save(out[:saves], from, to)
			out = out[saves:]
			continue
		}
		if err := a.Result(&out[0], from, to); err != nil {
			return err
		}
		out = out[1:]
	}
	return nil
}

func (r *groupReader) Close() error {
	*r = groupReader{}
	return nil
}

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
