package sorted

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// modelled is a tree beside the sorted numbers of its keys, which are their slots too.
type modelled struct {
	tree
	generation uint32
	numbers    []int
}

// keyOf gives keys that differ in each of the three parts.
func keyOf(n int) string {
	key := fmt.Sprintf("%08d%04d", n/64, n/8%8)
	if n%8 != 0 {
		key += fmt.Sprint(n % 8)
	}
	return key
}

func (m *modelled) add(numbers ...int) {
	var items []item
	for _, n := range numbers {
		if at, found := slices.BinarySearch(m.numbers, n); !found {
			m.numbers, items = slices.Insert(m.numbers, at, n), append(items, newItem(keyOf(n), slot(n)))
		}
	}
	m.insert(items, m.generation)
}

func (m *modelled) drop(at int) {
	m.remove(newOrderKey(keyOf(m.numbers[at])), m.generation)
	m.numbers = slices.Delete(m.numbers, at, at+1)
}

func (m *modelled) check(t *testing.T) (leaves int) {
	t.Helper()
	var walk func(n *node, height int)
	walk = func(n *node, height int) {
		if n.len() == 0 || (n.branch == nil) != (height == 0) {
			t.Fatalf("a node at height %d has %d items and the branch %p", height, n.len(), n.branch)
		}
		if height == 0 {
			leaves++
			return
		}
		for _, child := range n.branch.children[:n.len()] {
			walk(child, height-1)
		}
	}
	if m.root != nil {
		walk(m.root, m.height)
	}
	if m.len() != len(m.numbers) {
		t.Fatalf("the tree has %d keys, want %d", m.len(), len(m.numbers))
	}
	slots := make([]slot, m.len())
	m.copySlots(slots, 0)
	for i, n := range m.numbers {
		if rank := m.rank(newOrderKey(keyOf(n))); rank != i || slots[i] != slot(n) {
			t.Fatalf("key %d has rank %d, want %d, where the slot is %d", n, rank, i, slots[i])
		}
	}
	return leaves
}

func TestTreeAgreesWithASortedList(t *testing.T) {
	random, m := rand.New(rand.NewPCG(1, 2)), &modelled{}
	var frozen []*modelled
	for _, size := range []int{9000, 3000, 8000, 300, 5000, 0, 100} {
		for len(m.numbers) < size {
			first := random.IntN(1 << 15)
			m.add(first, first+1, first+2, random.IntN(1<<15), random.IntN(1<<15))
		}
		for len(m.numbers) > size {
			// Runs empty whole nodes, and single keys thin them out.
			at := random.IntN(len(m.numbers))
			for run := 1 + random.IntN(40)/39*random.IntN(600); run > 0 && at < len(m.numbers); run-- {
				m.drop(at)
			}
		}
		if leaves := m.check(t); leaves > 2+len(m.numbers)/(fanout/8) {
			t.Errorf("%d keys take %d leaves", len(m.numbers), leaves)
		}
		frozen, m = append(frozen, m), &modelled{m.tree, m.generation + 1, slices.Clone(m.numbers)}
	}
	for _, old := range frozen {
		old.check(t)
	}
}

func TestAscendingKeysFillTheirLeaves(t *testing.T) {
	const leaves = fanout + 2
	inserted, loaded := &modelled{}, &modelled{}
	var level []*node
	for n := range leaves * fanout {
		inserted.add(n)
		level = appendItem(level, newItem(keyOf(n), slot(n)), 0)
	}
	loaded.stack(level)
	loaded.numbers = slices.Clone(inserted.numbers)
	for _, m := range []*modelled{inserted, loaded} {
		if got := m.check(t); got != leaves {
			t.Errorf("%d leaves, want %d", got, leaves)
		}
		for len(m.numbers) > 10 {
			m.drop(len(m.numbers) - 1)
		}
		if m.check(t); m.height != 0 {
			t.Errorf("ten keys have %d branches above them", m.height)
		}
	}
}
