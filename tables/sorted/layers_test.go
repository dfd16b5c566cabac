package sorted

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/tables/run"
)

type fixedReaders []store.Timestamp

func (r fixedReaders) Timestamps() []store.Timestamp { return slices.Clone(r) }

// layered is a table that flushes and compacts when it is told to, beside a memtable that frees nothing.
type layered struct {
	*testing.T
	Layers
	all *Memtable
}

func (l *layered) write(ts store.Timestamp, writes Writes, r Retention) {
	l.all.Apply(ts, &Change{Writes: writes})
	change := &Change{Writes: writes, Retention: r}
	var err error
	if change.Retention.Covers = l.Deep(); l.Deep() {
		change.Bases, err = l.Under().AppendBases(nil, writes, l.Active, math.MaxUint64)
	}
	replayed, parseErr := ParseChange(AppendChange(nil, change))
	if err != nil || parseErr != nil {
		l.Fatal(err, parseErr)
	}
	replayed.Retention.Readers = r.Readers
	l.Active.Apply(ts, replayed)
}

// merge replaces the runs from first up to end, and the frozen memtable if it is given, by one run.
func (l *layered) merge(frozen *Memtable, first, end int, r Retention) {
	r.Covers = first > 0
	m := &Merge{Layers: Layers{Frozen: frozen, Disk: &Disk{Runs: l.Disk.Runs[first:end]}}, Retention: r}
	merged, err := m.Run(l.Context(), nil)
	if err != nil {
		l.Fatal(err)
	}
	for _, c := range merged.Runs.From(0) {
		if err := run.Check(c); err != nil {
			l.Fatal(err)
		}
	}
	l.Disk = &Disk{Runs: slices.Concat(l.Disk.Runs[:first], OpenRuns(merged.Runs), l.Disk.Runs[end:]), Past: l.Disk.Past.And(merged.Past)}
}

func (l *layered) rowsAt(ts store.Timestamp) map[string]testRow {
	rows := map[string]testRow{}
	var s Scanner
	s.Start(&l.Layers, "", row.KeyEnd, ts)
	defer s.Close()
	for buffer := make([]*Version, 7); ; {
		versions, err := s.Next(buffer)
		if err != nil {
			l.Fatal(err)
		}
		if len(versions) == 0 {
			return rows
		}
		for _, v := range versions {
			if v.Live() {
				var r testRow
				key, cells := v.Content()
				packed.Unpack(r[:], cells)
				rows[key] = r
			}
		}
	}
}

// checkKey compares what each way of reading a key gives at a readable timestamp.
func (l *layered) checkKey(key string, ts store.Timestamp) {
	want := l.all.Head(key).At(ts)
	found, err := l.Find(key, ts)
	if err != nil || found.Live() != want.Live() || want.Live() && found.timestamp != want.timestamp {
		l.Fatalf("Find(%q, %d) differs from the model: %v", key, ts, err)
	}
	// A history may end early, but has no gap, and has all that is after the retained timestamp.
	v, err := l.History(key, ts)
	for ; v != nil && err == nil; v, want = v.Previous(), want.Older() {
		if want == nil || v.timestamp != want.timestamp || v.Deleted() != want.Deleted() {
			l.Fatalf("the history of %q from %d has a gap before %d", key, ts, v.timestamp)
		}
	}
	if err != nil || want != nil && want.timestamp > l.Retained() {
		l.Fatalf("the history of %q from %d ends early: %v", key, ts, err)
	}
}

func TestLayersFollowTheModelThroughFlushesAndMerges(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 3))
		l := &layered{T: t, Layers: Layers{Active: New(), Disk: new(Disk)}, all: New()}
		model, reader := map[string]testRow{}, store.Timestamp(1)
		for ts := store.Timestamp(21); ts < 220; ts++ {
			l.Active.sweeper.waste = SweepThreshold * int64(seed%2)
			r := Retention{Horizon: ts - 1 - store.Timestamp(random.IntN(20)), MinVersions: 1, MaxVersions: 1}
			stored := r
			r.Readers, stored.Horizon = fixedReaders{reader}, min(r.Horizon, reader)
			l.write(ts, randomWrites(random, model), r)
			switch runs := len(l.Disk.Runs); random.IntN(12) {
			case 0, 1:
				if l.Frozen == nil {
					l.Active, l.Frozen = New(), l.Active
				}
			case 2, 3:
				l.merge(l.Frozen, runs, runs, stored)
				l.Frozen = nil
			case 4:
				first := random.IntN(runs + 1)
				l.merge(nil, first, first+random.IntN(runs-first+1), stored)
			case 5:
				reader = ts
			}
			if reader > 1 && !l.Readable(reader) {
				t.Fatalf("seed %d: at %d, the reader at %d has lost its versions", seed, ts, reader)
			}
			for _, at := range []store.Timestamp{reader, max(l.Retained(), 1), ts} {
				if !l.Readable(at) {
					continue
				}
				if ts%8 == 0 && !maps.Equal(l.rowsAt(at), contentAt(l.all, at)) {
					t.Fatalf("seed %d: at %d, a scan at %d differs from the model", seed, ts, at)
				}
				for range 20 {
					l.checkKey(string(testKey(random.IntN(1500))), at)
				}
			}
		}
		l.merge(l.Frozen, len(l.Disk.Runs), len(l.Disk.Runs), Retention{})
		l.merge(l.Active, 0, len(l.Disk.Runs), Retention{Horizon: 300, MinVersions: 1, MaxVersions: 1})
		if s := l.Disk.Runs[0].Stats; !s.Settled() || s.Keys != int64(len(model)) {
			t.Errorf("seed %d: a merge of all leaves %+v of %d rows", seed, s, len(model))
		}
	}
}
