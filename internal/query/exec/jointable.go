package exec

import (
	"io"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill"
)

// joinTable is the right side of a join, indexed by key. Once finished it is read-only, but for matched.
type joinTable struct {
	*joinStage
	e       env
	facts   *rightFacts
	account *spill.Account
	history *leftHistory // set if the table is one piece of the right side

	mu     sync.Mutex // guards the next three, until the table is finished
	pieces []*row.Batch
	count  int
	size   int64

	rows  row.Batch         // with a last row of nulls, at count, if the join keeps left rows
	keys  []row.Vector      // its first columns, without that row
	dicts []*row.Dictionary // each string column, so that its row numbers serve as codes
	index *keytable.Index

	matched []atomic.Bool // of each row, if the join keeps or tests right rows
	probing atomic.Int64  // splits that have not ended
}

func (j *joinStage) newJoinTable(e env, facts *rightFacts, account *spill.Account) *joinTable {
	return &joinTable{joinStage: j, e: e, facts: facts, account: account}
}

// add copies a batch to the table, if the budget allows. It is safe for concurrent use.
func (t *joinTable) add(b *row.Batch) (fits bool) {
	const indexBytes = 24
	size := b.Size() + indexBytes*int64(b.Len)
	if len(t.keyKinds) > 1 || len(t.keyKinds) == 1 && !t.keyKinds[0].Fixed() {
		size += (&row.Batch{Cols: b.Cols[:len(t.keyKinds)]}).Size() // the index has a copy
	}
	if !t.account.Grow(size) {
		return false
	}
	piece := &row.Batch{Cols: make([]row.Vector, len(b.Cols))}
	for c := range piece.Cols {
		piece.Cols[c].Bits = recycle.Take[uint64](len(b.Cols[c].Bits))
	}
	piece.AppendOwned(b)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pieces = append(t.pieces, piece)
	t.count += b.Len
	t.size += size
	return true
}

// moveTo empties the table into partitions.
func (t *joinTable) moveTo(w *spill.Writer) error {
	t.mu.Lock()
	pieces, size := t.pieces, t.size
	t.pieces, t.count, t.size = nil, 0, 0
	t.mu.Unlock()
	defer t.account.Grow(-size)
	for i, piece := range pieces {
		pieces[i] = nil
		if err := t.e.setAside(w, piece); err != nil {
			return err
		}
	}
	return nil
}

// finish joins the pieces and indexes them.
func (t *joinTable) finish() (err error) {
	const rowsPerWorker = 1 << 15
	width := len(t.right.layout)
	t.rows = row.Batch{Len: t.count, Cols: make([]row.Vector, width)}
	t.dicts = make([]*row.Dictionary, width)
	err = parallel.Each(min(t.e.Workers, 1+t.count/rowsPerWorker), width, func(_, c int) error {
		t.joinColumn(c)
		return t.e.interrupted()
	})
	if err != nil {
		return err
	}
	t.pieces = nil
	if t.Kind.KeepsRight() || t.Kind.TestsRight() {
		t.matched = make([]atomic.Bool, t.count)
	}
	var keys row.Batch
	keys.View(&row.Batch{Cols: t.rows.Cols[:len(t.keyKinds)]}, 0, t.count)
	t.keys = keys.Cols
	t.index, err = keytable.NewIndex(t.e.ctx, &keys, t.keyKinds, t.NullsEqual)
	return err
}

func (t *joinTable) joinColumn(c int) {
	v, kind := &t.rows.Cols[c], t.right.layout[c].Type.Kind()
	if kind.Fixed() {
		v.Bits = recycle.Take[uint64](t.count + 1)
	}
	v.Resize(kind, t.count+1)
	v.Reset(kind)
	for _, piece := range t.pieces {
		v.AppendVector(&piece.Cols[c])
		recycle.Give(&piece.Cols[c].Bits)
		piece.Cols[c] = row.Vector{}
	}
	if t.Kind.KeepsLeft() {
		v.Append(row.Value{})
	}
	if kind == row.KindString {
		t.dicts[c] = &row.Dictionary{Strs: v.Strs}
	}
}

// Close gives back the memory of a finished table, which nobody reads any more.
func (t *joinTable) Close() error {
	t.index.Release()
	for c := range t.rows.Cols {
		recycle.Give(&t.rows.Cols[c].Bits)
	}
	return t.account.Close()
}

// gather returns some rows of a column. The result refers to buf and to rows.
func (t *joinTable) gather(buf *row.Vector, column int, rows []uint32) row.Vector {
	v := &t.rows.Cols[column]
	if t.dicts[column] == nil {
		buf.Gather(v, rows)
		return *buf
	}
	buf.Nulls = row.GatherNulls(buf.Nulls, v.Nulls, rows)
	return row.Vector{Kind: row.KindString, Dict: t.dicts[column], Codes: rows, Nulls: buf.Nulls}
}

// probe returns the join of the finished table with each split.
func (t *joinTable) probe(left []row.BatchStream) []row.BatchStream {
	if len(left) == 0 {
		left = single(&chain{})
	}
	t.probing.Store(int64(len(left)))
	for i, split := range left {
		left[i] = &prober{BatchStream: split, t: t}
	}
	return left
}

// testRight runs the probers of a join that tests its right rows, and returns those with the results.
func (t *joinTable) testRight(probers []row.BatchStream) ([]row.BatchStream, error) {
	const splitRows = 16 * row.BatchRows
	if err := t.e.drain(probers, nil); err != nil { // they give no rows
		return nil, err
	}
	var splits []row.BatchStream
	for from := 0; from < t.count; from += splitRows {
		splits = append(splits, &rightReader{t: t, at: from, end: min(from+splitRows, t.count)})
	}
	return splits, nil
}

// rightReader gives the right rows that are known only when all probing is done: those that found no
// match, beside nulls, or those that the join tests.
type rightReader struct {
	t       *joinTable
	at, end int
	rows    []uint32
	out     row.Batch
	bufs    []row.Vector
}

func (r *rightReader) Next() (*row.Batch, error) {
	t := r.t
	for r.rows = r.rows[:0]; r.at < r.end && len(r.rows) < row.BatchRows; r.at++ {
		if t.Kind == plan.RightMark || t.matched[r.at].Load() == (t.Kind == plan.RightSemi) {
			r.rows = append(r.rows, uint32(r.at))
		}
	}
	if len(r.rows) == 0 {
		return nil, io.EOF
	}
	r.out.Len = len(r.rows)
	r.out.Cols = r.out.Cols[:0]
	r.bufs = row.Sized(r.bufs, len(t.layout))
	for i, c := range t.output.left {
		r.bufs[i].Fill(t.left.layout[c].Type.Kind(), row.Value{}, len(r.rows))
		r.out.Cols = append(r.out.Cols, r.bufs[i])
	}
	for _, c := range t.output.right {
		r.out.Cols = append(r.out.Cols, t.gather(&r.bufs[len(r.out.Cols)], c, r.rows))
	}
	if t.Kind == plan.RightMark {
		mark := &r.bufs[len(r.out.Cols)]
		mark.Resize(row.KindBoolean, len(r.rows))
		for i, at := range r.rows {
			mark.Bits[i] = simd.Bit(t.matched[at].Load())
		}
		r.out.Cols = append(r.out.Cols, *mark)
	}
	return &r.out, nil
}

func (r *rightReader) Close() error { return nil }
