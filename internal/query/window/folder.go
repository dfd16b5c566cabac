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
	call   *plan.Aggregate
	store  *Store
	filter *Column
	// levels[0] is the arguments, and each later level, made on demand, the states of runs of the one before.
	levels [][]*Column
	rows   int

	accumulator aggregate.Accumulator // of one group
	covered     frame                 // by the accumulator
	value       row.Vector            // its result; empty if out of date
	seen        map[string]bool       // for DISTINCT: the arguments that it has taken
	seenBytes   int64
	counted     int64 // the bytes in the store's account

	views, subset []row.Vector
	ids, kept     []uint32
	key           []byte
}

func newFolder(store *Store, call *Call, rows int) *folder {
	f := &folder{call: &call.Aggregate, store: store, filter: call.Filter, levels: [][]*Column{call.Args}, rows: rows}
	f.reset()
	return f
}

func (f *folder) reset() {
	f.accumulator = aggregate.Emptied(f.accumulator, f.call)
	f.accumulator.Resize(1)
	f.seen, f.seenBytes = nil, 0
	if f.call.Distinct {
		f.seen = map[string]bool{}
	}
}

func (f *folder) result(next frame) (row.Value, error) {
	last := f.covered
	if next == last && f.value.Len() > 0 {
		return f.value.Value(0), nil
	}
	f.covered = next
	whole := func(spans frame) bool { return spans == frame{spans[0]} }
	grown := whole(next) && whole(last) && next[0].from == last[0].from && next[0].to >= last[0].to
	if grown {
		next[0].from = last[0].to
	} else {
		f.reset()
	}
	for _, s := range next {
		var err error
		if f.call.Distinct || s.from >= last[0].to && whole(next) {
			err = f.feed(f.accumulator, 0, 0, s) // rows not seen before: a tree would not pay
		} else {
			err = f.fold(0, s)
		}
		if err != nil {
			return row.Value{}, err
		}
	}
	if err := f.accumulator.Result(&f.value, 0, 1); err != nil {
		return row.Value{}, err
	}
	return f.value.Value(0), nil
}

// feed gives items of a level, one by one, to a group of an accumulator.
func (f *folder) feed(a aggregate.Accumulator, group uint32, level int, s span) error {
	for s.len() > 0 && f.store.err == nil {
		count := min(s.len(), row.BatchRows)
		f.views = f.views[:0]
		for _, column := range f.levels[level] {
			f.views = append(f.views, column.Slice(s.from, s.from+count))
			count = f.views[0].Len()
		}
		var err error
		if level == 0 {
			count, err = f.update(a, group, span{s.from, s.from + count})
		} else {
			err = a.Merge(f.repeated(group, count), f.views)
		}
		if err == nil {
			err = f.account()
		}
		if err != nil {
			return err
		}
		s.from += count
	}
	return f.store.err
}

// update takes in those of the rows in f.views that count. It returns how many rows it has looked at.
func (f *folder) update(a aggregate.Accumulator, group uint32, s span) (int, error) {
	var filter *row.Vector
	count := s.len()
	if f.filter != nil {
		filter = new(f.filter.Slice(s.from, s.to))
		count = filter.Len()
	}
	kept, all := aggregate.Counted(f.kept, f.call.Func, f.views, filter, count)
	if all && !f.call.Distinct {
		return count, a.Update(f.repeated(group, count), f.views)
	}
	if all {
		kept = append(kept, row.All(count)...)
	}
	if f.call.Distinct {
		kept = slices.DeleteFunc(kept, f.isRepeat)
	}
	f.kept, f.subset = kept, row.Sized(f.subset, len(f.views))
	for i := range f.views {
		f.subset[i].Gather(&f.views[i], kept)
	}
	return count, a.Update(f.repeated(group, len(kept)), f.subset)
}

func (f *folder) repeated(group uint32, count int) []uint32 {
	f.ids = row.Sized(f.ids, count)
	for i := range f.ids {
		f.ids[i] = group
	}
	return f.ids
}

// isRepeat reports whether the arguments of a row of f.views have been seen, and notes them.
func (f *folder) isRepeat(i uint32) bool {
	const entryBytes = 48
	f.key = f.key[:0]
	for c := range f.views {
		f.key = row.AppendKey(f.key, f.views[c].Value(int(i)))
	}
	if f.seen[string(f.key)] {
		return true
	}
	f.seen[string(f.key)] = true
	f.seenBytes += int64(len(f.key)) + entryBytes
	return false
}

// account counts the memory of the current frame's state, once it has grown by more than a little.
func (f *folder) account() error {
	const little = 64 << 10
	size := f.accumulator.Size() + f.seenBytes
	if size < f.counted+little {
		return nil
	}
	if !f.store.states.Grow(size - f.counted) {
		return f.store.states.Exceeded()
	}
	f.counted = size
	return nil
}

// fold adds items of a level, in order, taking whole runs of them from the level above.
func (f *folder) fold(level int, s span) error {
	if s.len() < 3*fanout {
		return f.feed(f.accumulator, 0, level, s)
	}
	if level+1 == len(f.levels) {
		if err := f.addLevel(); err != nil {
			return err
		}
	}
	above := span{(s.from + fanout - 1) / fanout, s.to / fanout}
	if err := f.feed(f.accumulator, 0, level, span{s.from, above.from * fanout}); err != nil {
		return err
	}
	if err := f.fold(level+1, above); err != nil {
		return err
	}
	return f.feed(f.accumulator, 0, level, span{above.to * fanout, s.to})
}

// addLevel saves the state of each whole run of the highest level.
func (f *folder) addLevel() error {
	level, runs := len(f.levels)-1, f.rows/fanout
	for range level {
		runs /= fanout
	}
	var columns []*Column
	for _, kind := range f.accumulator.StateKinds() {
		columns = append(columns, f.store.Column(kind))
	}
	states := make([]row.Vector, len(columns))
	for run := 0; run < runs; {
		a, groups := aggregate.New(f.call), 0
		for ; run < runs && groups < row.BatchRows && a.Size() < row.BatchBytes; run++ {
			a.Resize(groups + 1)
			if err := f.feed(a, uint32(groups), level, span{run * fanout, (run + 1) * fanout}); err != nil {
				return err
			}
			groups++
		}
		a.Save(states, 0, groups)
		for i, column := range columns {
			column.Append(&states[i])
		}
	}
	f.levels = append(f.levels, columns)
	return f.store.err
}
