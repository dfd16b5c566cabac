package aggregate

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
)

// tallies serves the aggregates of a key and a value. It counts the rows of each distinct key or,
// for Least and Greatest, keeps the best rows.
type tallies struct {
	boxes[tally]
	fn     plan.Func
	kind   row.Kind
	option row.Value // the constant third argument
	bytes  int64
}

// tally has the entries of a group, in the order of their first rows.
type tally struct {
	entries []entry
	index   map[row.Value]int // by key; nil while a search is quicker
}

type entry struct {
	key, value row.Value
	count      int64
}

// entryBytes is the memory of an entry, with its place in an index and the room that both keep.
const entryBytes = 160

func (e entry) size() int64 { return entryBytes + int64(len(e.key.Bytes())+len(e.value.Bytes())) }

func newTallies(a *plan.Aggregate) *tallies {
	t := &tallies{fn: a.Func, kind: a.Out.Type.Kind()}
	if len(a.Args) > 2 {
		t.option = a.Args[2].Value
	}
	return t
}

func (t *tallies) Resize(n int) {
	if n == 0 {
		t.bytes = 0
	}
	t.boxes.Resize(n)
}

func (t *tallies) keep(group *tally, e entry) {
	shared := e.key == e.value
	e.key = e.key.Clone()
	if shared {
		e.value = e.key
	} else {
		e.value = e.value.Clone()
	}
	group.entries = append(group.entries, e)
	t.bytes += e.size()
}

func (t *tallies) add(group *tally, e entry) {
	if t.fn == plan.Least || t.fn == plan.Greatest {
		t.addIfBest(group, e)
		return
	}
	e.key = canonical(e.key)
	if at, found := group.find(e.key); found {
		group.entries[at].count += e.count
		return
	}
	t.keep(group, e)
	const few = 8
	if group.index == nil && len(group.entries) > few {
		group.index = map[row.Value]int{}
	}
	for i := len(group.index); group.index != nil && i < len(group.entries); i++ {
		group.index[group.entries[i].key] = i
	}
}

// canonical gives both zeros the same bits, and all NaNs.
func canonical(key row.Value) row.Value {
	switch {
	case key.Kind() != row.KindDouble:
	case key.Double() == 0:
		return row.Double(0)
	case math.IsNaN(key.Double()):
		return row.Double(math.NaN())
	}
	return key
}

func (g *tally) find(key row.Value) (at int, found bool) {
	if g.index != nil {
		at, found = g.index[key]
		return at, found
	}
	at = slices.IndexFunc(g.entries, func(e entry) bool { return e.key == key })
	return at, at >= 0
}

// better orders entries for Least or Greatest, the best first.
func (t *tallies) better(a, b entry) int {
	if t.fn == plan.Greatest {
		return row.Compare(b.key, a.key)
	}
	return row.Compare(a.key, b.key)
}

// addIfBest keeps up to 2n entries. Once there are n, the first n are in order, so the last of them is
// the one to beat.
func (t *tallies) addIfBest(group *tally, e entry) {
	n := int(t.option.Int64())
	if len(group.entries) >= n && t.better(e, group.entries[n-1]) >= 0 {
		return
	}
	t.keep(group, e)
	if len(group.entries)%n != 0 {
		return
	}
	slices.SortStableFunc(group.entries, t.better)
	for _, dropped := range group.entries[n:] {
		t.bytes -= dropped.size()
	}
	group.entries = slices.Delete(group.entries, n, len(group.entries))
}

func (t *tallies) Update(ids []uint32, args []row.Vector) error {
	for i, id := range ids {
		t.add(&t.of[id], entry{args[0].Value(i), args[1].Value(i), 1})
	}
	return nil
}

func (t *tallies) Merge(ids []uint32, state []row.Vector) error {
	for i, id := range ids {
		for rest := state[0].Str(i); rest != ""; {
			var e entry
			var count row.Value
			e.key, rest = spill.CutValue(rest)
			e.value, rest = spill.CutValue(rest)
			count, rest = spill.CutValue(rest)
			e.count = count.Int64()
			t.add(&t.of[id], e)
		}
	}
	return nil
}

func (t *tallies) StateKinds() []row.Kind { return []row.Kind{row.KindString} }
func (t *tallies) Size() int64            { return 32*int64(cap(t.of)) + t.bytes }

func (t *tallies) Save(state []row.Vector, from, to int) {
	state[0].Resize(row.KindString, to-from)
	for i, group := range t.of[from:to] {
		var packed []byte
		for _, e := range group.entries {
			for _, v := range [...]row.Value{e.key, e.value, row.Int64(e.count)} {
				packed = spill.AppendValue(packed, v)
			}
		}
		state[0].Strs[i] = row.Freeze(packed)
	}
}

func (t *tallies) Result(out *row.Vector, from, to int) error {
	out.Reset(t.kind)
	for _, group := range t.of[from:to] {
		if len(group.entries) == 0 {
			out.Append(row.Value{})
			continue
		}
		v, err := t.result(group.entries)
		if err != nil {
			return err
		}
		out.Append(v)
	}
	return nil
}
