package store

import (
	"slices"

	"github.com/tidwall/btree"
)

const (
	// degree trades the depth of a look-up against the bytes that an edit copies at each level.
	degree = 16
	// maxRecent is room for what a transaction or two add to one collection.
	maxRecent = 8
)

type entry[K, V any] struct {
	key   K
	value V
}

// layers is one version of a sorted map: a B-tree, and beside it the last few keys to arrive.
//
// The first edit of a tree in a commit copies a whole path of it. Most keys do not live long (a
// transaction, its locks and its branches), and those come and go in recent at a cost that owes nothing
// to the size of the tree. A key of the tree is changed or deleted there, so no dead value is kept.
//
// Invariants:
//  1. No key is in both layers.
//  2. No key of the tree is above bound. Ids grow, so most new keys are told apart by that alone.
//
// The nil *layers is empty, and can be read.
type layers[K, V any] struct {
	compare  func(a, b K) int
	recent   []entry[K, V] // sorted
	tree     *btree.BTreeG[entry[K, V]]
	bound    K
	ownsTree bool // nothing else refers to the tree's header
}

// clone returns a version that may be edited, and leaves l as it is.
func (l *layers[K, V]) clone() *layers[K, V] {
	c := *l
	c.recent, c.ownsTree = append(make([]entry[K, V], 0, len(l.recent)+1), l.recent...), false
	return &c
}

func (l *layers[K, V]) len() int {
	switch {
	case l == nil:
		return 0
	case l.tree == nil:
		return len(l.recent)
	}
	return len(l.recent) + l.tree.Len()
}

// reaches reports whether the tree may have a key at or above this one.
func (l *layers[K, V]) reaches(key K) bool { return l.tree != nil && l.compare(key, l.bound) <= 0 }

// search returns the place of key in recent.
func (l *layers[K, V]) search(key K) (at int, found bool) {
	for end := len(l.recent); at < end; {
		middle := (at + end) / 2
		switch c := l.compare(l.recent[middle].key, key); {
		case c < 0:
			at = middle + 1
		case c > 0:
			end = middle
		default:
			return middle, true
		}
	}
	return at, false
}

func (l *layers[K, V]) fromTree(key K) (e entry[K, V], found bool) {
	if !l.reaches(key) {
		return e, false
	}
	return l.tree.Get(entry[K, V]{key: key})
}

func (l *layers[K, V]) get(key K) (e entry[K, V], found bool) {
	if l == nil {
		return e, false
	}
	e, found = l.fromTree(key)
	if found {
		return e, true
	}
	if at, found := l.search(key); found {
		return l.recent[at], true
	}
	return e, false
}

func (l *layers[K, V]) editTree() *btree.BTreeG[entry[K, V]] {
	switch compare := l.compare; {
	case l.tree == nil:
		less := func(a, b entry[K, V]) bool { return compare(a.key, b.key) < 0 }
		l.tree = btree.NewBTreeGOptions(less, btree.Options{Degree: degree, NoLocks: true})
	case !l.ownsTree:
		// Copy writes to its receiver, which readers and forks share, so it gets a header of its own.
		header := *l.tree
		l.tree = header.Copy()
	}
	l.ownsTree = true
	return l.tree
}

func (l *layers[K, V]) set(e entry[K, V]) (old entry[K, V], replaced bool) {
	at, found := l.search(e.key)
	if found {
		old, l.recent[at] = l.recent[at], e
		return old, true
	}
	if _, found := l.fromTree(e.key); found {
		return l.editTree().Set(e)
	}
	if len(l.recent) == maxRecent {
		l.settle()
		at = 0
	}
	l.recent = slices.Insert(l.recent, at, e)
	return old, false
}

// settle moves the recent keys to the tree, for the price of one copy of their paths.
func (l *layers[K, V]) settle() {
	for _, e := range l.recent {
		if l.reaches(e.key) {
			l.editTree().Set(e)
		} else {
			l.editTree().Load(e)
			l.bound = e.key
		}
	}
	clear(l.recent)
	l.recent = l.recent[:0]
}

func (l *layers[K, V]) delete(key K) (old entry[K, V], found bool) {
	if at, found := l.search(key); found {
		old = l.recent[at]
		l.recent = slices.Delete(l.recent, at, at+1)
		return old, true
	}
	if !l.reaches(key) {
		return old, false
	}
	old, found = l.editTree().Delete(entry[K, V]{key: key})
	if l.tree.Len() == 0 {
		l.tree = nil
	}
	return old, found
}

// The directions of a walk.
const (
	upward   = 1
	downward = -1
)

// walk yields the entries from *from on, that one included, or all of them upward for nil.
func (l *layers[K, V]) walk(from *K, direction int, yield func(K, V) bool) {
	if l == nil {
		return
	}
	at, more := 0, true
	if from != nil {
		var found bool
		at, found = l.search(*from)
		if !found && direction == downward {
			at--
		}
	}
	pending := func() bool { return more && at >= 0 && at < len(l.recent) }
	visit := func(e entry[K, V]) bool {
		for ; pending() && direction*l.compare(l.recent[at].key, e.key) < 0; at += direction {
			more = yield(l.recent[at].key, l.recent[at].value)
		}
		more = more && yield(e.key, e.value)
		return more
	}
	switch {
	case l.tree == nil:
	case from == nil:
		l.tree.Scan(visit)
	case direction == downward:
		l.tree.Descend(entry[K, V]{key: *from}, visit)
	case l.reaches(*from):
		l.tree.Ascend(entry[K, V]{key: *from}, visit)
	}
	for ; pending(); at += direction {
		more = yield(l.recent[at].key, l.recent[at].value)
	}
}
