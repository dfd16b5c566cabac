package run

import (
	"encoding/binary"
	"errors"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/yt/guid"
)

// The sizes at which a block and a partition end. A look-up that misses the cache reads a block, so it is small.
const (
	blockSize       = 4 << 10
	partitionBlocks = 128
	maxIndexSize    = 64 << 10
)

var errOutOfOrder = errors.New("the keys of a run are out of order")

// Writer makes one run. An unfinished one is cleaned up by its lease.
type Writer struct {
	out      *blob.Writer
	filtered bool
	err      error

	block, index, top builder
	lastKey           []byte
	hashes            []uint64 // of the keys of the partition
	stored            []byte

	offset, records, bytes int64
}

// NewWriter starts a run, which has filters if it will serve look-ups by key.
func NewWriter(lease *blob.Lease, filtered bool) *Writer {
	return &Writer{out: lease.CreateFile(), filtered: filtered}
}

// Add appends the record that is start, which begins with its key, and then end. No key is below the one before.
func (w *Writer) Add(start string, end []byte) error {
	key, _ := packed.CutString(start)
	if w.records == 0 {
		w.top.addPart([]byte(key), part{})
	}
	if key < string(w.lastKey) {
		w.err = errOutOfOrder
	}
	if w.filtered && (len(w.hashes) == 0 || key != string(w.lastKey)) {
		w.hashes = append(w.hashes, NewKey(key).hash)
	}
	w.lastKey = append(w.lastKey[:0], key...)
	w.block.data = append(append(w.block.data, start...), end...)
	w.block.endRecord()
	w.records++
	w.bytes += int64(len(start) + len(end))
	if len(w.block.data) >= blockSize {
		w.endBlock()
	}
	if w.index.count() == partitionBlocks || len(w.index.data) >= maxIndexSize {
		w.endPartition()
	}
	return w.err
}

// Len returns the number of records so far.
func (w *Writer) Len() int64 { return w.records }

// write stores data in its frame.
func (w *Writer) write(data []byte) part {
	w.stored = frame(w.stored, data)
	p := part{offset: w.offset, size: len(w.stored), records: w.records}
	w.offset += int64(len(w.stored))
	if w.err == nil {
		_, w.err = w.out.Write(w.stored)
	}
	return p
}

func (w *Writer) endBlock() {
	if w.block.count() > 0 {
		w.index.addPart(w.lastKey, w.write(w.block.finish()))
	}
}

func (w *Writer) endPartition() {
	if w.index.count() == 0 {
		return
	}
	p := w.write(w.index.finish())
	if w.filtered {
		p.filter = w.write(buildFilter(w.hashes)).size
		w.hashes = w.hashes[:0]
	}
	w.top.addPart(w.lastKey, p)
}

// Finish returns the run as a chunk with a new id, or nil if it has no records.
func (w *Writer) Finish() (*chunklist.Chunk, error) {
	if w.records == 0 {
		return nil, nil
	}
	w.endBlock()
	w.endPartition()
	top := w.write(w.top.finish())
	if w.err == nil {
		_, w.err = w.out.Write(binary.LittleEndian.AppendUint32(nil, uint32(top.size)))
	}
	if w.err != nil {
		return nil, w.err
	}
	data, err := w.out.Finish()
	if err != nil {
		return nil, err
	}
	return &chunklist.Chunk{ID: guid.New(), Blob: data, Rows: w.records, DataWeight: w.bytes, Uncompressed: w.bytes}, nil
}
