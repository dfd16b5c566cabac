package spill

import (
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Fanout is the number of partitions.
const Fanout = 32

const partitionBlock = 16 << 10

// Partitions holds rows divided by the hash of their first columns, so that each part can be
// worked on alone. A part keeps the order in which one writer added its rows. Writers may work
// concurrently, and after them readers.
type Partitions struct {
	kinds   []row.Kind
	keys    int
	seed    maphash.Seed
	account *Account
	file    *File

	mu    sync.Mutex
	parts [Fanout][]block
}

// block is packed rows, each after its length, in memory or else in the file.
type block struct {
	data   string
	extent Extent
}

// Partitions returns empty partitions for rows of these kinds, of which the first keys are hashed.
// Equal keys go to the same part wherever the seed is the same.
func (a *Account) Partitions(kinds []row.Kind, keys int, seed maphash.Seed) *Partitions {
	own := a.space.Account(a.name)
	return &Partitions{kinds: kinds, keys: keys, seed: seed, account: own, file: own.File()}
}

// Close frees the memory and the file. It may be called again.
func (p *Partitions) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.parts[:])
	return errors.Join(p.account.Close(), p.file.Close())
}

// Writer adds rows to partitions. One goroutine uses it at a time.
type Writer struct {
	p       *Partitions
	toDisk  bool
	buffers [Fanout][]byte
	scratch []byte
}

// Writer returns a writer. Unless toDisk is set, its rows stay in memory while the budget lasts.
func (p *Partitions) Writer(toDisk bool) *Writer { return &Writer{p: p, toDisk: toDisk} }

// Add adds the rows of a batch.
func (w *Writer) Add(b *row.Batch) error {
	for i := range b.Len {
		w.scratch = w.scratch[:0]
		for c := range w.p.keys {
			w.scratch = row.AppendKey(w.scratch, b.Cols[c].Value(i))
		}
		part := int(maphash.Bytes(w.p.seed, w.scratch) % Fanout)
		w.scratch = AppendRow(w.scratch[:0], b.Cols, i)
		w.buffers[part] = AppendBytes(w.buffers[part], Freeze(w.scratch))
		if len(w.buffers[part]) >= partitionBlock {
			if err := w.flush(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// Flush hands over the rows that the writer still holds.
func (w *Writer) Flush() error {
	for part := range w.buffers {
		if err := w.flush(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) flush(part int) (err error) {
	data, p := w.buffers[part], w.p
	w.buffers[part] = data[:0]
	if cap(data) > 4*partitionBlock {
		w.buffers[part] = nil // or each part would keep room for its widest row
	}
	var b block
	if len(data) == 0 {
		return nil
	} else if !w.toDisk && p.account.Grow(int64(len(data))) {
		b.data = string(data)
	} else if b.extent, err = p.file.Append(data); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parts[part] = append(p.parts[part], b)
	return nil
}

// Read returns the rows of one part. A part may be read many times.
func (p *Partitions) Read(part int) row.BatchStream {
	return &partReader{p: p, blocks: slices.Clip(p.parts[part])}
}

// Splits returns the rows of all parts, in order, as at most count streams.
func (p *Partitions) Splits(count int) []row.BatchStream {
	const fewestBlocks = 16
	blocks := slices.Concat(p.parts[:]...)
	var splits []row.BatchStream
	for run := range slices.Chunk(blocks, max(fewestBlocks, len(blocks)/count+1)) {
		splits = append(splits, &partReader{p: p, blocks: run})
	}
	return splits
}

type partReader struct {
	p      *Partitions
	blocks []block
	rows   []string
	batch  row.Batch
}

func (r *partReader) Next() (_ *row.Batch, err error) {
	if len(r.blocks) == 0 {
		return nil, io.EOF
	}
	data := r.blocks[0].data
	if data == "" {
		if data, err = r.p.file.Read(r.blocks[0].extent); err != nil {
			return nil, err
		}
	}
	r.blocks, r.rows = r.blocks[1:], r.rows[:0]
	for data != "" {
		var packed string
		packed, data = CutBytes(data)
		r.rows = append(r.rows, packed)
	}
	Unpack(&r.batch, r.p.kinds, r.rows)
	return &r.batch, nil
}

func (r *partReader) Close() error { return nil }

// Only reports whether all rows are in one part, as happens when they share a key.
func (p *Partitions) Only(part int) bool {
	for i := range p.parts {
		if i != part && len(p.parts[i]) > 0 {
			return false
		}
	}
	return true
}
