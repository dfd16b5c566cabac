package sorted

import "sync"

// builderBatch is how many chains are worth a goroutine.
const builderBatch = 8192

// builder indexes the chains of a new heap, which come in key order. It works on one batch of them
// while the caller reads the next, since the two take about as long.
type builder struct {
	heap        *Heap
	next, spare []chain
	indexing    sync.WaitGroup // the batch under way, which has the fields below and the heap's indexes

	leaves   []*node
	unhashed hashBatch
}

type chain struct {
	key  string
	head *Version
}

func (b *builder) add(head *Version) {
	if b.next = append(b.next, chain{head.Key(), head}); len(b.next) == builderBatch {
		b.indexing.Wait()
		batch := b.next
		b.next, b.spare = b.spare[:0], batch
		b.indexing.Go(func() { b.index(batch) })
	}
}

func (b *builder) index(batch []chain) {
	h := b.heap
	for _, c := range batch {
		s := h.slots.take(h.generation)
		h.setHead(s, c.head)
		b.leaves = appendItem(b.leaves, newItem(c.key, s), h.generation)
		b.unhashed.add(h.byHash.hash(c.key), s)
	}
}

func (b *builder) finish() {
	b.indexing.Wait()
	b.index(b.next)
	h := b.heap
	h.byOrder.stack(b.leaves)
	h.byHash.fill(&b.unhashed, h.slots.count, h.generation)
}
