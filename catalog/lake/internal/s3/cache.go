package s3

import (
	"container/list"
	"sync"
)

// blockSize is the unit in which files are fetched. Less would take about as long to arrive.
const blockSize = 256 << 10

// block is a part of an open file that has been asked for.
type block struct {
	id    blockID
	place *list.Element // nil once it has left the cache

	done chan struct{} // closed when the rest is set
	data []byte
	err  error
}

type blockID struct {
	file  *file
	index int64
}

// cache bounds the blocks that the open files of a store hold, those on their way included. A block
// that is pushed out stays valid for whoever waits for it.
type cache struct {
	capacity int

	mu     sync.Mutex // guards the rest, the places of blocks, and the streaks of files
	blocks map[blockID]*block
	order  list.List // the front goes first
}

func newCache(memory int64) *cache {
	const least = 8
	return &cache{capacity: max(least, int(memory/blockSize)), blocks: map[blockID]*block{}}
}

func (c *cache) addLocked(id blockID) *block {
	if len(c.blocks) == c.capacity {
		c.dropLocked(c.order.Front().Value.(*block))
	}
	b := &block{id: id, done: make(chan struct{})}
	b.place = c.order.PushBack(b)
	c.blocks[id] = b
	return b
}

func (c *cache) dropLocked(b *block) {
	if b.place != nil {
		c.order.Remove(b.place)
		delete(c.blocks, b.id)
		b.place = nil
	}
}

func (c *cache) drop(b *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(b)
}

// retire makes a block that has been read to its end go before those that wait to be read.
func (c *cache) retire(b *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b.place != nil {
		c.order.MoveToFront(b.place)
	}
}

func (c *cache) dropFile(f *file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, b := range c.blocks {
		if id.file == f {
			c.dropLocked(b)
		}
	}
}
