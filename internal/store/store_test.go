package store

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"testing"
	"testing/synctest"

	"github.com/miniyt/miniyt/yt/guid"
)

type counter struct{ total int64 }

func (c *counter) Apply(_ Timestamp, delta int64) { c.total += delta }
func (c *counter) Size() int64                    { return 8 }
func (c *counter) Clone() *counter                { return &counter{c.total} }
func (c *counter) Save(w *bufio.Writer) error {
	_, err := w.Write(binary.AppendVarint(nil, c.total))
	return err
}

var (
	testWords    = NewCollection[string, int]("test.words", cmp.Compare[string])
	testCounters = NewMemtables("test.counters", MemtableCodec[*counter, int64]{
		Compare: func(live, restored *counter) error {
			if *live != *restored {
				return errors.New("the total comes back changed")
			}
			return nil
		},
		Load: func(r *bufio.Reader) (*counter, error) {
			total, err := binary.ReadVarint(r)
			return &counter{total}, err
		},
		AppendChange: binary.AppendVarint,
		ParseChange: func(data []byte) (int64, error) {
			delta, _ := binary.Varint(data)
			return delta, nil
		},
	})
	counterA, counterB = guid.FromHalves(0, 1), guid.FromHalves(0, 2)
	errRefused         = errors.New("refused")
)

func mustUpdate(t *testing.T, s *Store, fn func(*Txn)) {
	t.Helper()
	if err := s.Update(func(txn *Txn) error { fn(txn); return nil }); err != nil {
		t.Fatal(err)
	}
}

func wantWords(t *testing.T, r Reader, want map[string]int) {
	t.Helper()
	if got := maps.Collect(testWords.All(r)); !maps.Equal(got, want) {
		t.Fatalf("words = %v, want %v", got, want)
	}
}

func wantTotal(t *testing.T, s *Store, id guid.GUID, want int64) {
	t.Helper()
	if c, _ := testCounters.Get(s.View(), id); c.total != want {
		t.Fatalf("counter %v = %d, want %d", id, c.total, want)
	}
}

func TestFailedWorkLeavesNothing(t *testing.T) {
	s := New()
	spoil := func(txn *Txn) error {
		testWords.Put(txn, "kept", 2)
		testWords.Put(txn, "lost", 2)
		testCounters.Change(txn, counterA, 5)
		txn.OnVisible(func() { t.Error("the hook of failed work ran") })
		return errRefused
	}
	mustUpdate(t, s, func(txn *Txn) {
		testWords.Put(txn, "kept", 1)
		testCounters.Put(txn, counterA, &counter{})
		_ = txn.Try(func() error { return spoil(txn) })
	})
	if err := s.Update(spoil); !errors.Is(err, errRefused) {
		t.Fatalf("Update = %v, want the function's error", err)
	}
	wantWords(t, s.View(), map[string]int{"kept": 1})
	wantTotal(t, s, counterA, 0)
}

func TestLoopDoesNotSeeItsEdits(t *testing.T) {
	s := New()
	mustUpdate(t, s, func(txn *Txn) {
		testWords.Put(txn, "a", 1)
		testWords.Put(txn, "b", 2)
		for word, n := range testWords.All(txn) {
			testWords.Delete(txn, word)
			testWords.Put(txn, word+word, n)
		}
	})
	wantWords(t, s.View(), map[string]int{"aa": 1, "bb": 2})
}

func TestForksAndSharedMemtablesAreIndependent(t *testing.T) {
	parent := New()
	mustUpdate(t, parent, func(txn *Txn) { testCounters.Put(txn, counterA, &counter{1}) })
	fork, err := parent.Fork()
	if err != nil {
		t.Fatal(err)
	}
	mustUpdate(t, parent, func(txn *Txn) {
		testWords.Put(txn, "parent", 1)
		testCounters.Change(txn, counterA, 10)
	})
	mustUpdate(t, fork, func(txn *Txn) {
		testCounters.Share(txn, counterB, counterA)
		testCounters.Change(txn, counterA, 100)
	})
	wantWords(t, fork.View(), nil)
	wantTotal(t, parent, counterA, 11)
	wantTotal(t, fork, counterA, 101)
	wantTotal(t, fork, counterB, 1)
}

func TestForkNeverPrecedesItsParent(t *testing.T) {
	parent := New()
	ts, _ := parent.NewTimestamp()
	synctest.Test(t, func(t *testing.T) {
		fork, _ := parent.Fork()
		if now := fork.Clock().Now(); now.Before(ts.Time()) {
			t.Fatalf("the fork's clock shows %v, before %v", now, ts.Time())
		}
	})
}
