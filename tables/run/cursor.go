package run

import (
	"errors"
	"fmt"

	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/packed"
)

const (
	// maxAhead is the most that a cursor reads beyond the block that it needs.
	maxAhead = 128 << 10
	// blockOverhead is about what a block in the cache takes besides its data.
	blockOverhead = 512
)

// Cursor reads records in order, for one goroutine. A method that moves it reports whether it is at a
// record. If not, it has reached the end or failed, which [Cursor.Err] tells apart.
type Cursor struct {
	run    *Run
	blocks *cache.Cache
	err    error

	top         *index[partition]
	partition   *partition
	block       *block
	partitionAt int
	blockAt     int
	at          int

	window *window // nil until the cache misses
	ahead  int     // grows while the cursor goes on reading

	touched byte // keeps the compiler from dropping reads that only warm the cache
}

// Cursor returns a cursor that is at no record yet, and that the caller closes. It adds what it reads to a
// cache, unless that is nil.
func (r *Run) Cursor(blocks *cache.Cache) Cursor { return Cursor{run: r, blocks: blocks} }

// Record returns the current record. It stays valid, and keeps its block in memory.
func (c *Cursor) Record() string { return c.block.record(c.at) }

// Key returns that of the current record.
func (c *Cursor) Key() string { return c.block.key(c.at) }

// Err returns why a move has failed, or nil.
func (c *Cursor) Err() error { return c.err }

// Close lets the cursor's buffer be used again.
func (c *Cursor) Close() {
	if c.window != nil {
		c.window.release()
		c.window = nil
	}
}

func (c *Cursor) start() bool {
	c.ahead = 0
	c.top, c.err = c.run.topIndex()
	return c.err == nil
}

// Seek moves to the first record whose key is not below key.
func (c *Cursor) Seek(key string) bool {
	return c.start() && c.enterPartition(max(c.top.find(key), 1)) && c.seekWithin(key)
}

// Before returns the greatest key below key that ends a block or starts the run, or "". It reads only indexes.
func (c *Cursor) Before(key string) string {
	if !c.start() {
		return ""
	}
	at := c.top.find(key)
	if at == 0 {
		return ""
	}
	if c.enterPartition(at) {
		if block := c.partition.find(key); block > 0 {
			return c.partition.key(block - 1)
		}
	}
	return c.top.key(at - 1)
}

// Find moves to the first record of a key, if the run has one.
func (c *Cursor) Find(key Key) bool {
	if !c.start() {
		return false
	}
	at := c.top.find(key.text)
	if at == 0 && key.text != c.top.key(0) {
		return false
	}
	return c.enterPartition(max(at, 1)) && mayHold(c.partition.filter, key.hash) &&
		c.seekWithin(key.text) && c.block.key(c.at) == key.text
}

func (c *Cursor) seekWithin(key string) bool {
	if !c.enterBlock(c.partition.find(key)) {
		return false
	}
	c.touched += c.block.warm()
	c.at = c.block.search(key, 0, c.block.count-1)
	return true
}

// Next moves from a record to the next.
func (c *Cursor) Next() bool {
	c.at++
	if c.at < c.block.count {
		return true
	}
	if c.blockAt+1 < c.partition.count {
		return c.enterBlock(c.blockAt + 1)
	}
	return c.enterPartition(c.partitionAt+1) && c.enterBlock(0)
}

func (c *Cursor) enterPartition(i int) bool {
	if i >= c.top.count {
		return false
	}
	c.partitionAt = i
	c.partition, c.err = c.run.partition(c.top, i, c.blocks)
	return c.err == nil
}

func (c *Cursor) enterBlock(i int) bool {
	c.blockAt, c.at = i, 0
	c.block = c.partition.children[i].Get(c.blocks)
	if c.block == nil {
		c.block, c.err = c.readBlock()
	}
	return c.err == nil
}

func (c *Cursor) readBlock() (*block, error) {
	if c.window == nil {
		c.window = windows.Get().(*window)
	}
	at := c.partition.part(c.blockAt)
	data, err := c.run.read(c.window, at.offset, at.size, c.ahead)
	if err != nil {
		return nil, err
	}
	c.ahead = min(c.ahead+at.size, maxAhead)
	b, err := parseBlock(data)
	if err != nil {
		return nil, c.run.blob.Corrupt(at.offset, err)
	}
	c.partition.children[c.blockAt].Keep(c.blocks, &b, int64(len(data)+blockOverhead))
	return &b, nil
}

// Check reads a whole run from its blob, and verifies that its indexes and filters lead to every key.
func Check(chunk *chunklist.Chunk) error {
	c := (&Run{blob: chunk.Blob}).Cursor(nil)
	defer c.Close()
	var (
		count    int64
		previous string
	)
	for more := c.Seek(""); more; more = c.Next() {
		key, _ := packed.CutString(c.Record())
		if err := c.checkPlace(key, previous, count); err != nil {
			return fmt.Errorf("record %d: %w", count, err)
		}
		previous = key
		count++
	}
	if c.err == nil && count != chunk.Rows {
		return fmt.Errorf("it has %d records, and should have %d", count, chunk.Rows)
	}
	return c.err
}

func (c *Cursor) checkPlace(key, previous string, rank int64) error {
	switch {
	case key < previous:
		return errOutOfOrder
	case c.partition.part(c.blockAt).records != rank+int64(c.block.count-c.at):
		return errors.New("the index miscounts the records")
	case rank > 0 && key == previous:
		return nil
	case max(c.top.find(key), 1) != c.partitionAt || c.partition.find(key) != c.blockAt:
		return errors.New("the index does not lead to it")
	case !mayHold(c.partition.filter, NewKey(key).hash):
		return errors.New("the filter hides it")
	}
	return nil
}
