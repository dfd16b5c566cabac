package window

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// fanout is how many items of one level of a folder's tree make an item of the next.
const fanout = 32

// folder computes an aggregate over frames. A frame that only grows adds its new rows to the last
// result. Any other is folded from a tree of saved states, in time logarithmic in its length.
type folder struct {
	call    *plan.Aggregate
	reserve func(bytes int64) error
	// levels[0] is the arguments of the rows that count, and each later level, made on demand, the
	// states of runs of the one before.
	levels [][]row.Vector
	rows   int
	// counted has the rows that count, or is nil if all do.
	counted []uint32

	accumulator aggregate.Accumulator // of one group
	covered     span                  // by the accumulator, in levels[0]
	seen        map[string]bool       // for DISTINCT: the arguments that it has taken
	value       row.Vector            // its result; empty if out of date
	last        row.Value             // the latest result that has bytes
	views       []row.Vector
	zeros       [fanout]uint32
}

func newFolder(call *plan.Aggregate, args []row.Vector, filter *row.Vector, rows int, reserve func(int64) error) *folder {
	f := &folder{call: call, reserve: reserve, rows: rows, accumulator: aggregate.New(call), seen: map[string]bool{}}
	if counted, all := aggregate.Counted(nil, call.Func, args, filter, rows); !all {
		subset := make([]row.Vector, len(args))
		for i := range args {
			subset[i].Gather(&args[i], counted)
		}
		args, f.counted, f.rows = subset, counted, len(counted)
	}
	f.levels = [][]row.Vector{args}
	f.accumulator.Resize(1)
	return f
}

func (f *folder) result(frame span) (_ row.Value, err error) {
	if f.counted != nil {
		frame.from, _ = slices.BinarySearch(f.counted, uint32(frame.from))
		frame.to, _ = slices.BinarySearch(f.counted, uint32(frame.to))
	}
	if frame == f.covered && f.value.Len() > 0 {
		return f.value.Value(0), nil
	}
	added := span{f.covered.to, frame.to}
	if frame.from != f.covered.from || frame.to < f.covered.to {
		f.accumulator.Resize(0)
		f.accumulator.Resize(1)
		clear(f.seen)
		added = frame
	}
	switch {
	case f.call.Distinct:
		err = f.addDistinct(added)
	case frame.from >= f.covered.to || added != frame:
		err = f.add(0, added) // rows not seen before: a tree would not pay
	default:
		err = f.fold(0, added)
	}
	f.covered = frame
	if err != nil {
		return row.Value{}, err
	}
	return f.newResult()
}

// newResult takes the accumulator's result. It shares the memory of the last one if they are the same.
func (f *folder) newResult() (row.Value, error) {
	if err := f.accumulator.Result(&f.value, 0, 1); err != nil {
		return row.Value{}, err
	}
	v := f.value.Value(0)
	switch {
	case v.Bytes() == "":
		return v, nil
	case v == f.last:
		f.value.Set(0, f.last)
		return f.last, nil
	}
	f.last = v
	return v, f.reserve(v.Weight())
}

func (f *folder) addDistinct(s span) error {
	var key []byte
	for i := s.from; i < s.to; i++ {
		key = key[:0]
		for c := range f.levels[0] {
			key = row.AppendKey(key, f.levels[0][c].Value(i))
		}
		if !f.seen[string(key)] {
			f.seen[string(key)] = true
			if err := f.add(0, span{i, i + 1}); err != nil {
				return err
			}
		}
	}
	return nil
}

// feed gives items of a level to an accumulator.
func feed(a aggregate.Accumulator, level int, ids []uint32, items []row.Vector) error {
	if level == 0 {
		return a.Update(ids, items)
	}
	return a.Merge(ids, items)
}

// add adds items of a level one by one.
func (f *folder) add(level int, s span) error {
	for ; s.from < s.to; s.from += fanout {
		to := min(s.to, s.from+fanout)
		f.views = f.views[:0]
		for c := range f.levels[level] {
			f.views = append(f.views, f.levels[level][c].Slice(s.from, to))
		}
		if err := feed(f.accumulator, level, f.zeros[:to-s.from], f.views); err != nil {
			return err
		}
	}
	return nil
}

// fold adds items of a level, in order, taking whole runs of them from the level above.
func (f *folder) fold(level int, s span) error {
	if s.len() < 3*fanout {
		return f.add(level, s)
	}
	if level+1 == len(f.levels) {
		if err := f.addLevel(); err != nil {
			return err
		}
	}
	above := span{(s.from + fanout - 1) / fanout, s.to / fanout}
	if err := f.add(level, span{s.from, above.from * fanout}); err != nil {
		return err
	}
	if err := f.fold(level+1, above); err != nil {
		return err
	}
	return f.add(level, span{above.to * fanout, s.to})
}

func (f *folder) addLevel() error {
	level, items := len(f.levels)-1, f.rows
	for range level {
		items = (items + fanout - 1) / fanout
	}
	ids, runs := make([]uint32, items), (items+fanout-1)/fanout
	for i := range ids {
		ids[i] = uint32(i / fanout)
	}
	a := aggregate.New(f.call)
	a.Resize(runs)
	if err := feed(a, level, ids, f.levels[level]); err != nil {
		return err
	}
	states := make([]row.Vector, len(a.StateKinds()))
	a.Save(states, 0, runs)
	f.levels = append(f.levels, states)
	return f.reserve(a.Size())
}
