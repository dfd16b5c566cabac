package sorted

import (
	"bufio"
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/packed"
)

// testKey gives keys of many lengths, around the size that the B-tree holds inline.
func testKey(n int) []byte {
	return AppendKey(nil, []row.Value{row.String(strings.Repeat("k", n%14) + fmt.Sprint(n))})
}

func put(w *Writes, key []byte, values ...row.Value) {
	var cells []byte
	for _, v := range values {
		cells = packed.AppendValue(cells, v)
	}
	w.Add(Put, key, cells)
}

type testRow [2]row.Value

func contentAt(m *Memtable, ts store.Timestamp) map[string]testRow {
	rows := map[string]testRow{}
	for head := range m.Chains("", row.KeyEnd) {
		if v := head.At(ts); v.Live() {
			var r testRow
			key, cells := v.Content()
			packed.Unpack(r[:], cells)
			rows[key] = r
		}
	}
	return rows
}

// checkIndexes verifies that both indexes and the statistics agree.
func checkIndexes(t *testing.T, m *Memtable) {
	t.Helper()
	if err := m.Check(); err != nil {
		t.Fatal(err)
	}
}

func reload(t *testing.T, m *Memtable) *Memtable {
	t.Helper()
	var file bytes.Buffer
	w := bufio.NewWriter(&file)
	if err := m.Save(w); err != nil || w.Flush() != nil {
		t.Fatal(err)
	}
	if _, err := Load(bufio.NewReader(bytes.NewReader(file.Bytes()[:file.Len()-1]))); err == nil {
		t.Fatal("a memtable that was cut short loaded")
	}
	loaded, err := Load(bufio.NewReader(&file))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func randomWrites(random *rand.Rand, model map[string]testRow) (w Writes) {
	for range 1 + random.IntN(150) {
		key := testKey(random.IntN(1500))
		r, n := model[string(key)], random.Int64N(100)
		switch random.IntN(4) {
		case 0:
			w.Add(Delete, key, nil)
			delete(model, string(key))
			continue
		case 1:
			r[1] = row.Int64(r[1].Int64() + n)
			w.Add(Update, key, packed.AppendCell(packed.AppendCell(nil, packed.Cell{Flags: packed.Absent}), Delta(Sum, row.Int64(n))))
		default:
			r = testRow{row.String(strings.Repeat("v", random.IntN(400))), row.Int64(n)}
			put(&w, key, r[:]...)
		}
		model[string(key)] = r
	}
	return w
}

func TestMemtableFollowsModelThroughClonesAndSweeps(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), New()
	model, frozen := map[string]testRow{}, map[*Memtable]store.Timestamp{}
	history := map[store.Timestamp]map[string]testRow{}
	for ts := store.Timestamp(11); ts < 300; ts++ {
		change, err := ParseChange(AppendChange(nil, &Change{
			Writes: randomWrites(random, model), Retention: Retention{Horizon: ts - 10, MinVersions: 1, MaxVersions: 1},
		}))
		if err != nil {
			t.Fatal(err)
		}
		m.Apply(ts, change)
		history[ts] = maps.Clone(model)
		if ts%37 == 0 {
			frozen[m], m = ts, m.Clone()
		} else if ts%101 == 0 {
			frozen[m], m = ts, reload(t, m)
		}
	}
	frozen[m] = 299
	for memtable, last := range frozen {
		checkIndexes(t, memtable)
		for _, ts := range []store.Timestamp{max(memtable.Retained(), 11), last - 3, last} {
			if !maps.Equal(contentAt(memtable, ts), history[ts]) {
				t.Errorf("the memtable frozen at %d differs from the model at %d", last, ts)
			}
		}
	}
	if s := m.Stats(); m.Retained() == 0 || s.Versions > 3*s.Keys {
		t.Errorf("sweeps left %+v", s)
	}
}

func TestCompactionKeepsWhatRetentionSays(t *testing.T) {
	for _, tc := range []struct {
		name      string
		retention Retention
		want      []store.Timestamp
	}{
		{"all that the horizon needs", Retention{Horizon: 3, MinVersions: 1, MaxVersions: 1}, []store.Timestamp{5, 4, 3}},
		{"one version", Retention{Horizon: 9, MinVersions: 1, MaxVersions: 1}, []store.Timestamp{5}},
		{"min versions", Retention{Horizon: 9, Expiry: 9, MinVersions: 2, MaxVersions: 1}, []store.Timestamp{5, 4}},
		{"max versions", Retention{Horizon: 9, MinVersions: 1, MaxVersions: 4}, []store.Timestamp{5, 4, 3, 2}},
		{"max versions until expiry", Retention{Horizon: 9, Expiry: 3, MinVersions: 1, MaxVersions: 4}, []store.Timestamp{5, 4}},
		{"expired", Retention{Horizon: 9, Expiry: 5, MaxVersions: 1}, nil},
	} {
		m := New()
		for ts := range store.Timestamp(5) {
			var w Writes
			put(&w, testKey(0), row.Int64(1))
			m.Apply(ts+1, &Change{Writes: w})
		}
		m.Apply(10, &Change{Action: Compact, Upper: row.KeyEnd, Retention: tc.retention})
		var got []store.Timestamp
		for v := m.HeadOf(testKey(0)); v != nil; v = v.Older() {
			got = append(got, v.Timestamp())
		}
		if !slices.Equal(got, tc.want) {
			t.Errorf("%s: kept %v, want %v", tc.name, got, tc.want)
		}
		checkIndexes(t, m)
	}
}

func TestReadersRunBesideTheWriter(t *testing.T) {
	const keys = 6000
	m := New()
	var (
		written atomic.Int64
		readers sync.WaitGroup
	)
	readers.Go(func() {
		for n := 0; n < keys; n = int(written.Load()) {
			if n > 0 && !m.HeadOf(testKey(rand.IntN(n))).Live() {
				t.Error("a written key was not found")
				return
			}
		}
	})
	readers.Go(func() {
		for n := 0; n < keys; n = int(written.Load()) {
			if got := len(contentAt(m, store.Timestamp(n))); got != n {
				t.Errorf("a scan at %d gave %d rows", n, got)
				return
			}
		}
	})
	for n := range keys {
		var w Writes
		put(&w, testKey(n), row.Int64(1))
		m.Apply(store.Timestamp(n+1), &Change{Writes: w})
		written.Add(1)
	}
	readers.Wait()
}

func TestAReaderMayMeetTheFirstWrite(t *testing.T) {
	var (
		current atomic.Pointer[Memtable]
		reader  sync.WaitGroup
	)
	current.Store(New())
	reader.Go(func() {
		for m := current.Load(); m != nil; m = current.Load() {
			if m.Head("absent") != nil {
				t.Error("a key was found that nobody has written")
			}
		}
	})
	for range 3000 {
		var w Writes
		put(&w, testKey(0), row.Int64(1))
		current.Store(New())
		current.Load().Apply(1, &Change{Writes: w})
	}
	current.Store(nil)
	reader.Wait()
}

func TestDictSum(t *testing.T) {
	got := DictSum.Apply(row.Any("{a=1;b={c=2;d=1};e=5}"), row.Any("{a=2;b={c=-2;d=-1};f={g=1}}"))
	if want := DictSum.Apply(row.Any("{}"), row.Any("{a=3;e=5;f={g=1}}")); got != want {
		t.Errorf("sum is %q, want %q", got.Bytes(), want.Bytes())
	}
}

func TestLoadOfADeepTree(t *testing.T) {
	var w Writes
	for n := range 2 * fanout * fanout {
		put(&w, testKey(n), row.Int64(int64(n)))
	}
	m := New()
	m.Apply(1, &Change{Writes: w})
	loaded := reload(t, m)
	if checkIndexes(t, loaded); !maps.Equal(contentAt(loaded, 1), contentAt(m, 1)) {
		t.Error("the loaded memtable has other rows")
	}
}

func TestLoadRefusesARepeatedKey(t *testing.T) {
	const version = "\x00\x01\x02\x01k"
	if _, err := Load(bufio.NewReader(strings.NewReader("\x00\x02" + version + version))); err == nil || !strings.Contains(err.Error(), "out of order") {
		t.Errorf("Load = %v", err)
	}
}
