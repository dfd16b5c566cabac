package store

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestCollectionAgreesWithAMapInEveryVersion(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	s, model := New(), map[string]int{}
	past := map[*Snapshot]map[string]int{}
	for round := range 600 {
		mustUpdate(t, s, func(txn *Txn) {
			for range 1 + random.IntN(6) {
				// Spells of growth and of shrinking, so that the tree fills and empties.
				if key := strconv.Itoa(random.IntN(80)); round%200 < 80 && random.IntN(4) > 0 {
					testWords.Put(txn, key, round)
					model[key] = round
				} else {
					testWords.Delete(txn, key)
					delete(model, key)
				}
			}
		})
		past[s.View()] = maps.Clone(model)
	}
	for view, want := range past {
		wantWords(t, view, want)
		from, limit := strconv.Itoa(random.IntN(99)), 1+random.IntN(20)
		keys := slices.Sorted(maps.Keys(want))
		wantKeys(t, testWords.Ascend(view, from), limit, slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key < from }))
		slices.Reverse(keys)
		wantKeys(t, testWords.Descend(view, from), limit, slices.DeleteFunc(keys, func(key string) bool { return key > from }))
		wantValue, wantFound := want[from]
		if value, found := testWords.Get(view, from); value != wantValue || found != wantFound || testWords.Len(view) != len(want) {
			t.Fatalf("Get(%q) = %d, %v and Len = %d in %v", from, value, found, testWords.Len(view), want)
		}
	}
}

func wantKeys(t *testing.T, walk iter.Seq2[string, int], limit int, want []string) {
	t.Helper()
	var got []string
	for key := range walk {
		if got = append(got, key); len(got) == limit {
			break
		}
	}
	if want = want[:min(limit, len(want))]; !slices.Equal(got, want) {
		t.Fatalf("keys = %q, want %q", got, want)
	}
}

func TestShortLivedKeyLeavesTheTreeAlone(t *testing.T) {
	s := New()
	mustUpdate(t, s, func(txn *Txn) {
		for i := range 10*maxRecent + 1 {
			testWords.Put(txn, strconv.Itoa(i), i)
		}
	})
	before := testWords.read(s.View(), false).tree
	mustUpdate(t, s, func(txn *Txn) { testWords.Put(txn, "5x", 1) })
	mustUpdate(t, s, func(txn *Txn) { testWords.Delete(txn, "5x") })
	if testWords.read(s.View(), false).tree != before {
		t.Fatal("the tree was copied")
	}
}
