package spill

import (
	"errors"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/miniyt/miniyt/internal/data/row"
)

// Fanout is the number of partitions.
const Fanout = 1 << fanoutBits

const (
	fanoutBits = 5
	// blockBytes is how much a writer gathers for each part before it makes a block of it.
	blockBytes = 32 << 10
)

// Partitions holds rows divided by the hash of their first columns, so that each part can be
// worked on alone. A part keeps the order in which one writer added its rows. Writers may work
// concurrently, and after them readers.
type Partitions struct {
	kinds   []row.Kind
	keys    int
	seed    uint64
	account *Account
	file    *File

	mu    sync.Mutex
	parts [Fanout][]block
}

// block is rows as encoded columns, in memory or else in the file.
type block struct {
	rows   int
	data   []byte
	extent Extent
}

// Partitions returns empty partitions for rows of these kinds, of which the first keys are hashed.
// Equal keys go to the same part wherever the seed is the same. With no keys there is one part.
func (a *Account) Partitions(kinds []row.Kind, keys int, seed uint64) *Partitions {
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

// Only reports whether all rows are in one part, as happens when they share a key.
func (p *Partitions) Only(part int) bool {
	for i := range p.parts {
		if i != part && len(p.parts[i]) > 0 {
			return false
		}
	}
	return true
}

// Writer adds rows to partitions. One goroutine uses it at a time.
type Writer struct {
	p *Partitions
	// ToDisk sends rows straight to the file. Otherwise they stay in memory while the budget lasts.
	ToDisk bool

	hasher row.Hasher

	pending [Fanout]pending
	columns []row.Vector // of the batch being added, each of a kind that a column takes
	encoded []byte
}

// pending is the rows of one part that are not yet in a block.
type pending struct {
	rows    int
	columns []column
	chosen  []uint32 // of the batch being added
}

// Writer returns a writer. It starts with the given [Writer.ToDisk].
func (p *Partitions) Writer(toDisk bool) *Writer {
	return &Writer{p: p, ToDisk: toDisk, hasher: row.Hasher{Seed: p.seed}}
}

// Add adds the rows of a batch.
func (w *Writer) Add(b *row.Batch) error {
	w.columns = append(w.columns[:0], b.Cols...)
	for c := range w.columns {
		if !storable(w.p.kinds[c]) {
			w.columns[c] = packCells(&b.Cols[c])
		}
	}
	if w.p.keys == 0 {
		return w.addTo(0, row.All(b.Len))
	}
	for i, hash := range w.hasher.Hash(b.Cols[:w.p.keys], b.Len) {
		part := &w.pending[hash>>(64-fanoutBits)]
		part.chosen = append(part.chosen, uint32(i))
	}
	for part := range w.pending {
		chosen := w.pending[part].chosen
		w.pending[part].chosen = chosen[:0]
		if err := w.addTo(part, chosen); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) addTo(part int, rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	to := &w.pending[part]
	to.rows += len(rows)
	to.columns = row.Sized(to.columns, len(w.columns))
	for c := range to.columns {
		to.columns[c].add(&w.columns[c], rows)
	}
	if to.size() < blockBytes && to.rows < row.BatchRows {
		return nil
	}
	return w.flush(part)
}

func (p *pending) size() (size int) {
	for c := range p.columns {
		size += p.columns[c].encodedSize()
	}
	return size
}

// Flush hands over the rows that the writer still holds.
func (w *Writer) Flush() error {
	for part := range w.pending {
		if err := w.flush(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) flush(part int) (err error) {
	from, p := &w.pending[part], w.p
	if from.rows == 0 {
		return nil
	}
	b, size := block{rows: from.rows}, from.size()
	// An allocation whose size is a multiple of 8 is aligned to 8.
	if !w.ToDisk && p.account.Grow(int64(size)+blockOverhead) {
		b.data = from.take(make([]byte, 0, size))
	} else {
		w.encoded = from.take(w.encoded[:0])
		if b.extent, err = p.file.Append(w.encoded); err != nil {
			return err
		}
	}
	if size > 4*blockBytes && p.keys > 0 {
		from.columns = nil // or each part would keep room for its widest row
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parts[part] = append(p.parts[part], b)
	return nil
}

const blockOverhead = int64(unsafe.Sizeof(block{}))

// take moves the rows to the end of dst.
func (p *pending) take(dst []byte) []byte {
	for c := range p.columns {
		dst = p.columns[c].encode(dst)
		kept := &p.columns[c]
		*kept = column{kept.nulls[:0], kept.words[:0], kept.bytes[:0]}
	}
	p.rows = 0
	return dst
}

// Read returns the rows of one part. A part may be read many times.
func (p *Partitions) Read(part int) row.BatchStream {
	return &partReader{p: p, blocks: slices.Clip(p.parts[part])}
}

// Splits returns the rows of all parts, in order, as at most count streams.
func (p *Partitions) Splits(count int) []row.BatchStream {
	const fewestBlocks = 4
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
	batch  row.Batch
	cells  row.Vector
}

func (r *partReader) Next() (*row.Batch, error) {
	if len(r.blocks) == 0 {
		return nil, io.EOF
	}
	b := r.blocks[0]
	r.blocks = r.blocks[1:]
	if b.data == nil {
		var err error
		if b.data, err = r.p.file.Read(b.extent); err != nil {
			return nil, err
		}
	}
	r.batch.Len = b.rows
	r.batch.Cols = row.Sized(r.batch.Cols, len(r.p.kinds))
	for c, kind := range r.p.kinds {
		var stored column
		stored, b.data = cutColumn(b.data, b.rows)
		if storable(kind) {
			stored.read(&r.batch.Cols[c], kind, 0, b.rows)
			continue
		}
		stored.read(&r.cells, row.KindString, 0, b.rows)
		unpackCells(&r.batch.Cols[c], kind, r.cells.Strs)
	}
	return &r.batch, nil
}

func (r *partReader) Close() error { return nil }

func storable(kind row.Kind) bool { return kind.Fixed() || kind == row.KindString }

// packCells returns values of mixed kinds as strings.
func packCells(v *row.Vector) row.Vector {
	cells := row.Vector{Kind: row.KindString, Strs: make([]string, len(v.Values))}
	var packed []byte
	for i, value := range v.Values {
		start := len(packed)
		packed = AppendValue(packed, value)
		cells.Strs[i] = row.Freeze(packed[start:])
	}
	return cells
}

func unpackCells(out *row.Vector, kind row.Kind, cells []string) {
	out.Reset(kind)
	for _, cell := range cells {
		value, _ := CutValue(cell)
		out.Append(value)
	}
}
