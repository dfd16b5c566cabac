package exec

import (
	"io"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/spill"
)

// joinTable is the right side of a join, indexed by key. Once probed it is read-only, but for matched.
type joinTable struct {
	*joinStage
	e       env
	facts   *rightFacts
	account *spill.Account

	keys     *keytable.Table
	inserter *keytable.Finder
	rows     row.Batch
	fresh    row.Batch
	// next has the key of each row during the build, and then the next row with that key. It and
	// first, the first row of each key, are nil if the keys are unique, and so number the rows.
	next, first []uint32
	nullRow     uint32            // a last row, of nulls, if the join keeps left rows
	dicts       []*row.Dictionary // each string column, so that its row numbers serve as codes

	matched []atomic.Bool // of each row, if the join keeps right rows
	probing atomic.Int64  // splits that have not ended
}

func (j *joinStage) newJoinTable(e env, facts *rightFacts, account *spill.Account) *joinTable {
	t := &joinTable{joinStage: j, e: e, facts: facts, account: account, keys: keytable.New(e.ctx, j.keyKinds)}
	t.inserter = t.keys.Finder(true)
	return t
}

// add adds a batch, and reports whether the table is still within the budget.
func (t *joinTable) add(b *row.Batch) (fits bool, err error) {
	size, known := t.keys.Size(), uint32(t.keys.Len())
	ids, err := t.inserter.Find(b.Cols[:len(t.keyKinds)], b.Len)
	if err != nil {
		return false, err
	}
	if t.testsOnly() && t.On == nil {
		// One row of each key answers the test.
		firsts := ids[:0]
		for i, id := range ids {
			if id == known {
				firsts, known = append(firsts, uint32(i)), known+1
			}
		}
		t.fresh.Gather(b, firsts)
		b = &t.fresh
	} else {
		t.next = append(row.Roomy(t.next, len(ids)), ids...)
	}
	appendOwned(&t.rows, b)
	const indexBytes = 12
	return t.account.Grow(t.keys.Size() - size + b.Size() + indexBytes*int64(b.Len)), nil
}

// moveTo empties the table into partitions.
func (t *joinTable) moveTo(w *spill.Writer) error {
	rows := t.rows
	t.rows, t.keys, t.inserter, t.next = row.Batch{}, nil, nil, nil
	if err := t.e.drain(single(&slicer{all: &rows}), func(_ int, b *row.Batch) error { return t.e.setAside(w, b) }); err != nil {
		return err
	}
	return t.account.Close()
}

// index ends the build.
func (t *joinTable) index() error {
	t.keys.Finish()
	count := t.rows.Len
	if count == t.keys.Len() {
		t.next = nil
	} else {
		t.first = make([]uint32, t.keys.Len())
		for i := range t.first {
			t.first[i] = keytable.None
		}
	}
	for i := len(t.next) - 1; i >= 0; i-- {
		key := t.next[i]
		t.next[i], t.first[key] = t.first[key], uint32(i)
		if i%(1<<20) == 0 && t.e.ctx.Err() != nil {
			return t.e.ctx.Err()
		}
	}
	if t.keepsRight() {
		t.matched = make([]atomic.Bool, count)
	}
	t.nullRow, t.rows.Cols = uint32(count), row.Sized(t.rows.Cols, len(t.right.layout))
	t.dicts = make([]*row.Dictionary, len(t.rows.Cols))
	for c := range t.rows.Cols {
		v := &t.rows.Cols[c]
		v.Kind = t.right.layout[c].Type.Kind()
		if t.keepsLeft() {
			v.Append(row.Value{})
		}
		if v.Kind == row.KindString {
			t.dicts[c] = &row.Dictionary{Strs: v.Strs}
		}
	}
	return nil
}

// gather fills out with some rows of a column.
func (t *joinTable) gather(out *row.Vector, column int, rows []uint32) {
	v := &t.rows.Cols[column]
	if t.dicts[column] == nil {
		out.Gather(v, rows)
		return
	}
	out.Reset(row.KindString)
	out.Dict, out.Codes = t.dicts[column], append(out.Codes, rows...)
	if len(v.Nulls) > 0 {
		for _, at := range rows {
			out.Nulls = append(out.Nulls, v.Nulls[at])
		}
	}
}

// probe ends the build and returns the join of the table with each split.
func (t *joinTable) probe(left []row.BatchStream) ([]row.BatchStream, error) {
	if len(left) == 0 {
		left = single(&chain{})
	}
	t.probing.Store(int64(len(left)))
	for i, split := range left {
		left[i] = &prober{BatchStream: split, t: t}
	}
	return left, t.index()
}

// unmatched gives the right rows that found no match, beside nulls.
type unmatched struct {
	t    *joinTable
	at   int
	rows []uint32
	out  row.Batch
}

func (u *unmatched) Next() (*row.Batch, error) {
	t := u.t
	for u.rows = u.rows[:0]; u.at < len(t.matched) && len(u.rows) < row.BatchRows; u.at++ {
		if !t.matched[u.at].Load() {
			u.rows = append(u.rows, uint32(u.at))
		}
	}
	if len(u.rows) == 0 {
		return nil, io.EOF
	}
	u.out.Len, u.out.Cols = len(u.rows), row.Sized(u.out.Cols, len(t.output.left)+len(t.output.right))
	for i, c := range t.output.left {
		u.out.Cols[i].Fill(t.left.layout[c].Type.Kind(), row.Value{}, len(u.rows))
	}
	for i, c := range t.output.right {
		t.gather(&u.out.Cols[len(t.output.left)+i], c, u.rows)
	}
	return &u.out, nil
}
