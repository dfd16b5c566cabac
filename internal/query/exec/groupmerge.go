package exec

import (
	"sync"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/aggregate"
	"github.com/miniyt/miniyt/internal/query/keytable"
)

// This file merges the tables of a grouping where they lie. The groups of every later table are looked up
// in the first, and move to it if it has them. The rest are looked up in the second, and so on. No key is
// copied and no table grows, but the work can reach the square of the number of tables.

// reserveMerge reports whether the budget has room for the states that a merge may copy, and takes it.
func reserveMerge(tables []*groupTable) bool {
	var copied int64
	for _, t := range tables[1:] {
		for _, a := range t.accumulators {
			if !aggregate.Flat(a) {
				copied += a.Size()
			}
		}
	}
	fits := tables[0].account.Grow(copied)
	if fits {
		tables[0].counted += copied
	}
	return fits
}

// mergeInTurn empties the later tables into the first, and so needs room to copy only one of them.
// It serves a grouping with no keys, which cannot be partitioned.
func mergeInTurn(tables []*groupTable) error {
	add := func(b *row.Batch) error { return tables[0].add(b, true) }
	for _, t := range tables[1:] {
		if err := t.save(add); err != nil {
			return err
		}
	}
	return nil
}

// merge leaves each group in the first table that has it.
func (p *grouping) merge(tables []*groupTable) error {
	type share struct {
		of   *groupTable
		from int
	}
	for _, t := range tables[1:] {
		t.moved = recycle.Zeroed[bool](t.keys.Len())
	}
	for i, into := range tables {
		var shares []share
		for _, t := range tables[i+1:] {
			for from := 0; from < t.keys.Len(); from += splitGroups {
				shares = append(shares, share{t, from})
			}
		}
		locks := make([]sync.Mutex, len(p.calls))
		movers := make([]mover, min(p.e.Workers, len(shares)))
		for m := range movers {
			movers[m] = mover{into: into, locks: locks, finder: into.keys.Finder(false)}
		}
		err := parallel.Each(len(movers), len(shares), func(worker, s int) error {
			return movers[worker].moveFrom(shares[s].of, shares[s].from)
		})
		if err != nil {
			return err
		}
		for m := range movers {
			movers[m].finder.Release()
		}
	}
	return nil
}

// mover is one worker of a merge.
type mover struct {
	into   *groupTable
	locks  []sync.Mutex // of its accumulators
	finder *keytable.Finder

	rows      []uint32
	all, some row.Batch
}

// moveFrom moves what it can of one share of a table.
func (m *mover) moveFrom(t *groupTable, from int) error {
	for end := min(from+splitGroups, t.keys.Len()); from < end; {
		to := min(end, from+t.batchGroups())
		if err := t.e.interrupted(); err != nil {
			return err
		}
		if err := m.move(t, from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func (m *mover) move(t *groupTable, from, to int) error {
	m.rows = t.staying(m.rows, from, to)
	if len(m.rows) == 0 {
		return nil
	}
	m.all.Cols = row.Sized(m.all.Cols, len(t.keyKinds))
	t.keys.Keys(m.all.Cols, from, to)
	m.some.Gather(&m.all, m.rows)
	ids, err := m.finder.Find(m.some.Cols, m.some.Len)
	if err != nil {
		return err
	}
	found := uint64(0)
	for i, at := range m.rows {
		id := ids[i]
		t.moved[from+int(at)] = id != keytable.None
		ids[found], m.rows[found] = id, at
		found += simd.Bit(id != keytable.None)
	}
	for i := 0; i < len(t.calls) && found > 0 && err == nil; i++ {
		m.all.Cols = row.Sized(m.all.Cols, t.states[i+1]-t.states[i])
		t.accumulators[i].Save(m.all.Cols, from, to)
		m.some.Gather(&m.all, m.rows[:found])
		err = m.mergeStates(i, ids[:found])
	}
	return err
}

func (m *mover) mergeStates(call int, ids []uint32) error {
	m.locks[call].Lock()
	defer m.locks[call].Unlock()
	return m.into.accumulators[call].Merge(ids, m.some.Cols)
}
