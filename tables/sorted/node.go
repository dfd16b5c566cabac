package sorted

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"sort"
	"strings"
)

const (
	inlineKeySize = 12
	fanout        = 62 // with its header, a node is 1 KiB
)

// orderKey is a key as the B-tree compares it. Its first bytes are numbers, padded with zeros, so that
// most comparisons touch no other memory. Padding keeps the order because no value starts with a zero.
type orderKey struct {
	high uint64
	low  uint32
	rest string
}

// newOrderKey shares the memory of key.
func newOrderKey(key string) orderKey {
	var head [inlineKeySize]byte
	n := copy(head[:], key)
	return orderKey{binary.BigEndian.Uint64(head[:]), binary.BigEndian.Uint32(head[8:]), key[n:]}
}

func (k orderKey) compare(other orderKey) int {
	switch {
	case k.high != other.high:
		return cmp.Compare(k.high, other.high)
	case k.low != other.low:
		return cmp.Compare(k.low, other.low)
	}
	return strings.Compare(k.rest, other.rest)
}

// item is an element of a node: in a leaf, a key and its slot; in a branch, a child, its number of keys
// and a key that is above all those of earlier children and none of its own. The first child needs no key.
type item struct {
	orderKey
	slot  slot
	child *node
	size  int
}

// newItem copies what it keeps of key, so that the tree holds on to no old version.
func newItem(key string, s slot) item {
	e := item{orderKey: newOrderKey(key), slot: s}
	e.rest = strings.Clone(e.rest)
	return e
}

// node holds items by field, so that a search reads few cache lines, and the collector reads
// nothing of a leaf but its first two words.
type node struct {
	rests      *[fanout]string // nil while every key fits inline
	branch     *branch         // nil in a leaf
	generation uint32
	count      int32
	highs      [fanout]uint64
	lows       [fanout]uint32
	slots      [fanout]slot
}

type branch struct {
	children [fanout]*node
	sizes    [fanout]int
}

func newNode(generation uint32, isBranch bool) *node {
	n := &node{generation: generation}
	if isBranch {
		n.branch = new(branch)
	}
	return n
}

// own returns n, or a copy of it, for generation to change.
func (n *node) own(generation uint32) *node {
	if n.generation == generation {
		return n
	}
	c := *n
	c.generation = generation
	if n.rests != nil {
		c.rests = new(*n.rests)
	}
	if n.branch != nil {
		c.branch = new(*n.branch)
	}
	return &c
}

func (n *node) len() int { return int(n.count) }

// size returns the number of keys under n.
func (n *node) size() int {
	if n.branch == nil {
		return n.len()
	}
	return n.branch.sizeBefore(n.len())
}

func (b *branch) sizeBefore(i int) (size int) {
	for _, s := range b.sizes[:i] {
		size += s
	}
	return size
}

// asChild returns the item that stands for n in its parent.
func (n *node) asChild() item { return item{orderKey: n.key(0), child: n, size: n.size()} }

func (n *node) key(i int) orderKey {
	k := orderKey{high: n.highs[i], low: n.lows[i]}
	if n.rests != nil {
		k.rest = n.rests[i]
	}
	return k
}

func (n *node) item(i int) item {
	e := item{orderKey: n.key(i), slot: n.slots[i]}
	if n.branch != nil {
		e.child, e.size = n.branch.children[i], n.branch.sizes[i]
	}
	return e
}

func (n *node) set(i int, e item) {
	n.highs[i], n.lows[i], n.slots[i] = e.high, e.low, e.slot
	if n.rests == nil && e.rest != "" {
		n.rests = new([fanout]string)
	}
	if n.rests != nil {
		n.rests[i] = e.rest
	}
	if n.branch != nil {
		n.branch.children[i], n.branch.sizes[i] = e.child, e.size
	}
}

// search returns the first item, from low on, whose key is not below k, and whether it is k.
func (n *node) search(low int, k *orderKey) (at int, found bool) {
	// The first bytes mostly decide. Arithmetic stands in for a branch that would often be mispredicted.
	for size := n.len() - low; size > 0; size /= 2 {
		_, below := bits.Sub64(n.highs[low+size/2], k.high, 0)
		low += (size + 1) / 2 & -int(below)
	}
	if low == n.len() || n.highs[low] != k.high {
		return low, false
	}
	at, found = sort.Find(n.len()-low, func(i int) int { return k.compare(n.key(low + i)) })
	return low + at, found
}

// childOf returns the item of a branch under which k belongs.
func (n *node) childOf(k *orderKey) int {
	at, found := n.search(1, k)
	if found {
		return at
	}
	return at - 1
}

// shift moves the items from one place on to another, which opens or closes a gap.
func (n *node) shift(from, to int) {
	end := n.len()
	copy(n.highs[to:], n.highs[from:end])
	copy(n.lows[to:], n.lows[from:end])
	copy(n.slots[to:], n.slots[from:end])
	if n.rests != nil {
		copy(n.rests[to:], n.rests[from:end])
	}
	if n.branch != nil {
		copy(n.branch.children[to:], n.branch.children[from:end])
		copy(n.branch.sizes[to:], n.branch.sizes[from:end])
	}
	n.resize(end + to - from)
}

func (n *node) resize(count int) {
	for i := count; i < n.len(); i++ {
		n.set(i, item{}) // so that it keeps nothing alive
	}
	n.count = int32(count)
}

func (n *node) push(e item) {
	n.set(n.len(), e)
	n.count++
}

// insert adds an item. If n is full it returns a new node, to follow it. The last node of a level
// splits at its end, so that ascending keys leave full nodes behind.
func (n *node) insert(at int, e item, last bool) (next *node) {
	into := n
	if n.len() == fanout {
		keep := fanout / 2
		if last && at == fanout {
			keep = fanout
		}
		next = newNode(n.generation, n.branch != nil)
		for i := keep; i < fanout; i++ {
			next.push(n.item(i))
		}
		n.resize(keep)
		if at >= keep {
			into, at = next, at-keep
		}
	}
	into.shift(at, at+1)
	into.set(at, e)
	return next
}

// touch reads each cache line of n.
func (n *node) touch() (sum uint32) {
	for i := 0; i < fanout; i += 16 {
		sum += uint32(n.highs[i]) + uint32(n.highs[i+8]) + n.lows[i] + uint32(n.slots[i])
	}
	return sum + uint32(n.slots[fanout-1])
}
