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
	random, h := rand.New(rand.NewPCG(3, 4)), New()
	model, readers, history := map[string]testRow{}, snapshots{}, snapshots{}
	const last = 400
	for ts := store.Timestamp(11); ts <= last; ts++ {
		// The horizon falls at times, as after a remount.
		r := Retention{Horizon: ts - 1 - store.Timestamp(random.IntN(8)), MinVersions: 1, MaxVersions: 1, Readers: readers}
		h.Apply(ts, &Change{Writes: randomWrites(random, model), Retention: r})
		history[ts] = maps.Clone(model)
		if ts%50 == 0 && ts < last {
			readers[ts] = history[ts]
			delete(readers, ts-150)
		}
		if ts%37 == 0 {
			h = h.Clone()
			checkIndexes(t, h)
		}
	}
	compact := func(readers snapshots) {
		r := Retention{Horizon: last, MinVersions: 1, MaxVersions: 1, Readers: readers}
		h.Apply(last+1, &Change{Action: Compact, Upper: row.KeyEnd, Retention: r})
		checkIndexes(t, h)
	}
	for range 2 {
		for ts, want := range history {
			if readers[ts] != nil && !h.Readable(ts) {
				t.Fatalf("the reader at %d has lost its versions", ts)
			}
			if h.Readable(ts) && (ts%10 == 0 || ts > last-10) && !maps.Equal(contentAt(h, ts), want) {
				t.Fatalf("a read at %d is allowed, and wrong", ts)
			}
		}
		compact(readers)
	}
	if s := h.Stats(); h.Readable(last-1) || s.Versions > 7*s.Keys {
		t.Errorf("three readers keep %+v", s)
	}
	if saved := reload(t, h); Compare(h, saved) != nil || saved.Stats().Versions != saved.Stats().Keys {
		t.Errorf("the saved heap has %+v: %v", saved.Stats(), Compare(h, saved))
	}
	compact(nil)
	if !h.Stats().Settled() || h.Readable(350) {
		t.Errorf("with no reader left, the heap has %+v", h.Stats())
	}
}

func TestCompareFindsEveryDifference(t *testing.T) {
	heapOf := func(values ...int64) *Heap {
		h := New()
		for ts := range store.Timestamp(2) {
			var w Writes
			for i, v := range values {
				put(&w, testKey(i), row.Int64(v))
			}
			h.Apply(ts+1, &Change{Writes: w})
		}
		return h
	}
	damaged := func(damage func(*Heap)) *Heap {
		h := heapOf(1, 2)
		damage(h)
		return h
	}
	if err := Compare(heapOf(1, 2), heapOf(1, 2)); err != nil {
		t.Fatal(err)
	}
	for name, other := range map[string]*Heap{
		"a value":       heapOf(1, 3),
		"a lost row":    heapOf(1),
		"a further row": heapOf(1, 2, 3),
		"statistics":    damaged(func(h *Heap) { h.stats.Bytes++ }),
		"timestamps":    damaged(func(h *Heap) { h.slots.head(0).Older().timestamp = 5 }),
		"generations":   damaged(func(h *Heap) { h.slots.head(0).Older().generation++ }),
		"held":          damaged(func(h *Heap) { h.slots.head(0).Older().flags |= flagHeld }),
		"hash index": damaged(func(h *Heap) {
			h.byHash.remove(h.byHash.hash(h.slots.head(0).Key()), 0, h.generation)
		}),
		"B-tree": damaged(func(h *Heap) { h.unordered = h.unordered[:1] }),
	} {
		if Compare(heapOf(1, 2), other) == nil {
			t.Errorf("a difference in %s passes", name)
		}
	}
}
