package exec

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/internal/spill/extsort"
)

// maxTopRows is the most rows that a top-k keeps. Past it, a limit reads a full sort.
const maxTopRows = 4 * row.BatchRows

// cutoff is the first key of the worst row that a top-k still wants. Workers share it, and the
// scan below skips the blocks that hold nothing better.
type cutoff struct {
	column *expr.Expr
	key    extsort.Key
	ties   bool // a row with this very value may be wanted, as later keys decide
	value  atomic.Pointer[row.Value]
}

// order compares two values of the key: negative if a comes first.
func (c *cutoff) order(a, b row.Value) int {
	order := row.Compare(a, b)
	if null := a.IsNull() || b.IsNull(); null && c.key.NullsLast || !null && c.key.Descending {
		return -order
	}
	return order
}

func (c *cutoff) wants(v, worst row.Value) bool {
	order := c.order(v, worst)
	return order < 0 || order == 0 && c.ties
}

func (c *cutoff) tighten(v row.Value) {
	for old := c.value.Load(); old == nil || c.order(v, *old) < 0; old = c.value.Load() {
		if c.value.CompareAndSwap(old, &v) {
			return
		}
	}
}

func (c *cutoff) excludes(s scan.Stats) bool {
	worst, best := c.value.Load(), statAs(s.Min, c.column)
	if c.key.Descending {
		best = statAs(s.Max, c.column)
	}
	if worst == nil || !s.NoNulls && c.wants(row.Value{}, *worst) {
		return false
	}
	return s.AllNulls || !best.IsNull() && !c.wants(best, *worst)
}

var everyInteger = row.IntSet{Span: math.MaxUint64, Null: true}

// isInteger reports whether there is a cutoff, and its key is an integer.
func (c *cutoff) isInteger() bool {
	return c != nil && (c.column.Type.Kind() == row.KindInt64 || c.column.Type.Kind() == row.KindUint64)
}

// narrow makes best the integers that may still be wanted, if there is a cutoff and it knows.
func (c *cutoff) narrow(best *row.IntSet) {
	if !c.isInteger() {
		return
	}
	worst := c.value.Load()
	if worst == nil || worst.IsNull() {
		return
	}
	op := expr.OpLe
	if c.key.Descending {
		op = expr.OpGe
	}
	*best = expr.CompareSet(op, *worst)
	best.Null = !c.key.NullsLast
}

// candidates appends the positions of the values that might be wanted.
func (c *cutoff) candidates(rows []uint32, v *row.Vector) []uint32 {
	worst := c.value.Load()
	if worst != nil && len(v.Nulls) == 0 && !worst.IsNull() {
		switch v.Kind {
		case row.KindInt64:
			return notWorse(rows, row.As[int64](v.Bits), worst.Int64(), c)
		case row.KindUint64:
			return notWorse(rows, v.Bits, worst.Uint64(), c)
		case row.KindDouble:
			return notWorse(rows, row.As[float64](v.Bits), worst.Double(), c)
		}
	}
	for i := range v.Len() {
		if worst == nil || c.wants(v.Value(i), *worst) {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

// notWorse lets NaN through, for the full comparison to place.
func notWorse[T row.Number](rows []uint32, values []T, worst T, c *cutoff) []uint32 {
	descending, ties := c.key.Descending, c.ties
	for i, x := range values {
		if worse := descending && x < worst || !descending && x > worst; !worse && (ties || x != worst) {
			rows = append(rows, uint32(i))
		}
	}
	return rows
}

// top keeps the best k rows that one worker has seen, among others that it drops now and then.
type top struct {
	keys   []extsort.Key
	k      int
	cutoff *cutoff

	account *spill.Account
	counted int64 // the bytes in the account
	size    int64 // of rows and sortKeys

	rows      row.Batch
	sortKeys  []string // of rows
	picked    row.Batch
	positions []uint32
}

// add takes in a batch, and reports whether the rows that are kept fit in the budget.
func (t *top) add(b *row.Batch) bool {
	t.positions = t.cutoff.candidates(t.positions[:0], &b.Cols[t.keys[0].Column])
	if len(t.positions) == 0 {
		return true
	}
	t.picked.Gather(b, t.positions)
	t.rows.AppendOwned(&t.picked)
	var keys []byte
	for i := range t.picked.Len {
		start := len(keys)
		keys = extsort.AppendKey(keys, t.keys, &t.picked, i)
		t.sortKeys = append(t.sortKeys, row.Freeze(keys[start:]))
	}
	t.size += t.picked.Size() + int64(len(keys))
	if t.rows.Len < t.k+t.k/2 && t.count() {
		return true
	}
	if t.rows.Len >= t.k {
		t.trim()
	}
	return t.count()
}

// count brings the account up to date, if the budget allows.
func (t *top) count() bool {
	if !t.account.Grow(t.size - t.counted) {
		return false
	}
	t.counted = t.size
	return true
}

// moveTo hands the rows to a full sort, which can spill.
func (t *top) moveTo(full *sorting, worker int) error {
	rows := t.rows
	t.rows, t.sortKeys, t.size = row.Batch{}, nil, 0
	t.count()
	return full.add(worker, &rows)
}

// trim sorts the rows and keeps k.
func (t *top) trim() {
	order := row.Sized(t.positions, t.rows.Len)
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int {
		return cmp.Or(strings.Compare(t.sortKeys[a], t.sortKeys[b]), cmp.Compare(a, b))
	})
	order = order[:min(t.k, len(order))]
	kept := make([]string, len(order))
	for i, at := range order {
		kept[i] = t.sortKeys[at]
	}
	// The copies let go of the dropped rows, with which the kept ones share their memory.
	keys, rows := row.Vector{Kind: row.KindString, Strs: kept}, row.Batch{}
	keys.CopyStrings()
	rows.Gather(&t.rows, order)
	for c := range rows.Cols {
		rows.Cols[c].CopyStrings()
	}
	t.rows, t.sortKeys, t.positions, t.size = rows, kept, order, rows.Size()+keys.Bytes()
	if t.rows.Len == t.k {
		t.cutoff.tighten(t.rows.Cols[t.keys[0].Column].Value(t.k - 1))
	}
}

// openTop gives at least the first e.limit rows of the sort, whose first key is the given expression.
func (s *sortStage) openTop(e env, first *expr.Expr) ([]row.BatchStream, error) {
	below := e.forDrain(nil)
	below.cutoff = &cutoff{column: first, key: s.keys[0], ties: len(s.keys) > 1}
	splits, err := s.in.open(below)
	if err != nil || len(splits) == 0 {
		return nil, err
	}
	account := e.account("Sorting")
	tops := make([]top, min(e.Workers, len(splits)))
	for i := range tops {
		tops[i] = top{keys: s.keys, k: int(e.limit), cutoff: below.cutoff, account: account}
	}
	var overflowed atomic.Bool
	full := sync.OnceValue(func() *sorting { return s.newSorting(e) })
	err = e.drain(splits, func(worker int, b *row.Batch) error {
		if tops[worker].add(b) {
			return nil
		}
		if !account.CanSpill() {
			return account.Exceeded()
		}
		overflowed.Store(true)
		return tops[worker].moveTo(full(), worker)
	})
	if err != nil {
		return nil, err
	}
	if !overflowed.Load() {
		return holding(s.mergeTops(tops), account), nil
	}
	for worker := range tops {
		if err := tops[worker].moveTo(full(), worker); err != nil {
			return nil, err
		}
	}
	return full().results()
}

func (s *sortStage) mergeTops(tops []top) []row.BatchStream {
	all := &tops[0]
	for i := 1; i < len(tops); i++ {
		if other := &tops[i]; other.rows.Len > 0 {
			all.rows.AppendBatch(&other.rows)
			all.sortKeys = append(all.sortKeys, other.sortKeys...)
		}
	}
	if all.rows.Len == 0 {
		return nil
	}
	all.trim()
	return single(&slicer{all: &row.Batch{Len: all.rows.Len, Cols: all.rows.Cols[:len(s.kinds)]}})
}
