package sorted

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
)

// snapshots is readers, with what each must see.
type snapshots map[store.Timestamp]map[string]testRow

func (s snapshots) Timestamps() []store.Timestamp { return slices.Collect(maps.Keys(s)) }

func TestReadersKeepOnlyWhatTheySee(t *testing.T) {
	random, m := rand.New(rand.NewPCG(3, 4)), New()
	model, readers, history := map[string]testRow{}, snapshots{}, snapshots{}
	const last = 400
	for ts := store.Timestamp(11); ts <= last; ts++ {
		// The horizon falls at times, as after a remount.
		r := Retention{Horizon: ts - 1 - store.Timestamp(random.IntN(8)), MinVersions: 1, MaxVersions: 1, Readers: readers}
		m.Apply(ts, &Change{Writes: randomWrites(random, model), Retention: r})
		history[ts] = maps.Clone(model)
		if ts%50 == 0 && ts < last {
			readers[ts] = history[ts]
			delete(readers, ts-150)
		}
		if ts%37 == 0 {
			m = m.Clone()
			checkIndexes(t, m)
		}
	}
	compact := func(readers snapshots) {
		r := Retention{Horizon: last, MinVersions: 1, MaxVersions: 1, Readers: readers}
		m.Apply(last+1, &Change{Action: Compact, Upper: row.KeyEnd, Retention: r})
		checkIndexes(t, m)
	}
	for range 2 {
		for ts, want := range history {
			if readers[ts] != nil && !m.Readable(ts) {
				t.Fatalf("the reader at %d has lost its versions", ts)
			}
			if m.Readable(ts) && (ts%10 == 0 || ts > last-10) && !maps.Equal(contentAt(m, ts), want) {
				t.Fatalf("a read at %d is allowed, and wrong", ts)
			}
		}
		compact(readers)
	}
	if s := m.Stats(); m.Readable(last-1) || s.Versions > 7*s.Keys {
		t.Errorf("three readers keep %+v", s)
	}
	if saved := reload(t, m); Compare(m, saved) != nil || saved.Stats().Versions != saved.Stats().Keys {
		t.Errorf("the saved memtable has %+v: %v", saved.Stats(), Compare(m, saved))
	}
	compact(nil)
	if !m.Stats().Settled() || m.Readable(350) {
		t.Errorf("with no reader left, the memtable has %+v", m.Stats())
	}
}

func TestCompareFindsEveryDifference(t *testing.T) {
	memtableOf := func(values ...int64) *Memtable {
		m := New()
		for ts := range store.Timestamp(2) {
			var w Writes
			for i, v := range values {
				put(&w, testKey(i), row.Int64(v))
			}
			m.Apply(ts+1, &Change{Writes: w})
		}
		return m
	}
	damaged := func(damage func(*Memtable)) *Memtable {
		m := memtableOf(1, 2)
		damage(m)
		return m
	}
	if err := Compare(memtableOf(1, 2), memtableOf(1, 2)); err != nil {
		t.Fatal(err)
	}
	for name, other := range map[string]*Memtable{
		"a value":       memtableOf(1, 3),
		"a lost row":    memtableOf(1),
		"a further row": memtableOf(1, 2, 3),
		"statistics":    damaged(func(m *Memtable) { m.stats.Bytes++ }),
		"timestamps":    damaged(func(m *Memtable) { m.slots.head(0).Older().timestamp = 5 }),
		"generations":   damaged(func(m *Memtable) { m.slots.head(0).Older().generation++ }),
		"held":          damaged(func(m *Memtable) { m.slots.head(0).Older().flags |= flagHeld }),
		"hash index": damaged(func(m *Memtable) {
			m.byHash.remove(m.byHash.hash(m.slots.head(0).Key()), 0, m.generation)
		}),
		"B-tree": damaged(func(m *Memtable) { m.unordered = m.unordered[:1] }),
	} {
		if Compare(memtableOf(1, 2), other) == nil {
			t.Errorf("a difference in %s passes", name)
		}
	}
}
