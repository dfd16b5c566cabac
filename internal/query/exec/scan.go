package exec

import (
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// splitsPerWorker is more than one so that workers finish together though splits differ in cost.
const splitsPerWorker = 16

// scanStage reads a table and filters it, with its own condition and with those of the joins above.
type scanStage struct {
	*plan.Scan
	layout    []*expr.Column // of the columns that are read
	columns   []row.Column
	decimals  bool // some column is one
	condition *expr.Filter
	output    []int // positions in layout
}

func compileScan(n *plan.Scan, need columnSet) *stage {
	if n.Filter.Volatile() {
		whole := *n
		whole.Filter = nil
		return filter(compileScan(&whole, need.with(n.Filter)), n.Filter, need)
	}
	s, read := &scanStage{Scan: n}, need.with(n.Filter)
	for i, c := range n.Out {
		if read[c] {
			s.layout = append(s.layout, c)
			s.columns = append(s.columns, storedColumn(n.Names[i], c.Type))
			s.decimals = s.decimals || c.Type.IsDecimal()
		}
	}
	layout := need.among(s.layout)
	s.output = positionsIn(s.layout, layout)
	s.condition = expr.CompileFilter(s.layout, n.Filter)
	return &stage{layout: layout, open: s.open, costly: n.Filter != nil, label: s.label}
}

func (s *scanStage) label() string {
	text := "Scan " + s.Label + " " + list(s.layout)
	if s.Filter != nil {
		text += " where " + s.Filter.String()
	}
	if s.Reverse {
		text += " backwards"
	}
	for _, x := range s.Indexes {
		if s.Filter != nil && s.Filter.Contains(func(e *expr.Expr) bool { return e == x.First }) {
			text += ", may use index " + x.Name
		}
	}
	return text
}

// scanRun is one read of a table.
type scanRun struct {
	*scanStage
	e        env
	keys     []keyFilter
	request  scan.Request
	input    *rowLimit
	own      rowLimit
	extremes extremes

	sources []row.BatchStream // the table's splits
	taken   atomic.Int64      // how many of them have a reader
	readers []scanReader
	one     [1]scanReader // spares a small query the allocation of readers
}

func (s *scanStage) open(e env) (_ []row.BatchStream, err error) {
	r := &scanRun{scanStage: s, e: e, request: scan.Request{Columns: s.columns, Splits: 1, Limit: e.limit, Reverse: s.Reverse}}
	r.own.limit, r.own.code = e.InputRowLimit, yterrors.CodeQueryInputRowCountLimitExceeded
	r.input = &r.own
	if e.InputRowLimit == 0 { // or the limit would depend on the plan
		r.keys = filtersAmong(e.keys, s.layout)
	}
	if e.lookup != nil {
		r.request.Ranges, r.input = e.lookup.ranges, e.lookup.input
	} else if s.Ranges != nil {
		if r.request.Ranges, err = r.ranges(); err != nil {
			return nil, err
		}
	}
	if r.request.Ranges != nil && len(r.request.Ranges) == 0 {
		return nil, nil
	}
	if !s.Ordered && e.Workers > 1 && e.lookup == nil && (e.limit == 0 || e.filtered || s.Filter != nil) {
		r.request.Splits = splitsPerWorker * e.Workers
	}
	if s.Filter != nil || e.cutoff != nil || r.keys != nil || s.Extremes {
		r.request.Skip = r.skip
	}
	if r.sources, err = e.Tables[s.Table].Scan(e.ctx, &r.request); err != nil {
		return nil, err
	}
	if e.lookup == nil {
		e.own(r)
	} else {
		e.lookup.current = r
	}
	return r.splits(), nil
}

func (r *scanRun) ranges() ([]scan.Range, error) {
	condition := r.rangeFilter()
	ranges, err := r.Ranges(condition, r.e.Params)
	var choices []scan.Choice
	for _, x := range r.Indexes {
		if found := x.Ranges(condition, r.e.Params); found != nil {
			choices = append(choices, scan.Choice{Index: x.Index, Ranges: found})
		}
	}
	if choices == nil || err != nil {
		return ranges, err
	}
	table, _ := scan.As[scan.Indexed](r.e.Tables[r.Table])
	return table.Narrow(r.e.ctx, ranges, choices)
}

// rangeFilter returns the scan's condition, with the keys of the joins above where they are so few
// that seeking each is cheaper than reading the table.
func (r *scanRun) rangeFilter() *expr.Expr {
	const maxKeys, rowsPerSeek = 1 << 12, 1 << 10
	condition, table := r.Filter, r.e.Tables[r.Table]
	for _, f := range r.keys {
		n, name := f.values.Len(), r.columns[slices.Index(r.layout, f.column)].Name
		if n > maxKeys || int64(n)*rowsPerSeek > table.EstimateRows() || !startsKey(table, name) && !r.startsIndex(f.column) {
			continue
		}
		keys := make([][]*expr.Expr, n)
		for i := range keys {
			keys[i] = []*expr.Expr{expr.Const(f.column.Type, f.values.Value(i))}
		}
		condition = expr.And(condition, expr.In(0, []*expr.Expr{f.column}, keys))
	}
	return condition
}

func (s *scanStage) startsIndex(column *expr.Column) bool {
	return slices.ContainsFunc(s.Indexes, func(x plan.Index) bool { return x.First == column })
}

func startsKey(table scan.Table, name string) bool {
	s := table.Schema()
	return s != nil && len(s.Columns) > 0 && s.Columns[0].SortOrder != "" && s.Columns[0].Name == name
}

// splits returns a reader of each source. Where order does not matter, it returns one for each
// worker instead, which take the sources as they go; then the stages above set up their buffers
// only that many times.
func (r *scanRun) splits() []row.BatchStream {
	count := len(r.sources)
	if r.e.anyOrder {
		count = min(count, r.e.Workers)
	}
	r.taken.Store(int64(count))
	r.readers = row.Sized(r.one[:0], count)
	splits := make([]row.BatchStream, count)
	for i := range splits {
		r.readers[i] = scanReader{scan: r, source: i}
		splits[i] = &r.readers[i]
	}
	return splits
}

func (r *scanRun) closeSource(i int) error {
	if i >= len(r.sources) || r.sources[i] == nil {
		return nil
	}
	source := r.sources[i]
	r.sources[i] = nil
	return source.Close()
}

func (r *scanRun) Close() (err error) {
	for i := range r.sources {
		err = errors.Join(err, r.closeSource(i))
	}
	return err
}

type scanReader struct {
	sifter
	scan   *scanRun
	source int
	step   int        // how many rows to filter at once
	best   row.IntSet // the values that the cutoff still wants
	view   row.Batch
	loader decimalLoader
}

// maxStep is the most rows that are filtered at once. Steps grow to it when few rows pass, so that
// the stages above do not get tiny batches.
const maxStep = 4 * row.BatchRows

func (s *scanReader) Next() (*row.Batch, error) {
	if s.selector == nil {
		s.begin()
	}
	for {
		rows, n, err := s.advance()
		if err != nil {
			return nil, err
		}
		if s.scan.decimals {
			rows = s.loader.over(rows, s.scan.layout)
		}
		s.scan.e.cutoff.narrow(&s.best)
		b, err := s.sift(rows, n)
		if err != nil {
			return nil, err
		}
		s.step = min(maxStep, 4*s.step, max(row.BatchRows, n*row.BatchRows/(b.Len+1)))
		if b.Len > 0 {
			return b, nil
		}
	}
}

func (s *scanReader) begin() {
	r := s.scan
	s.sifter = sifter{run: r.e.run, positions: r.output, condition: r.condition}
	s.start()
	s.step = row.BatchRows
	if r.e.limit > 0 {
		s.step = int(min(r.e.limit, row.BatchRows))
	}
	for _, f := range r.keys {
		const rowsPerHash = 4 // below which the set would cost more than it can save
		position := slices.Index(r.layout, f.column)
		if f.set().Ints != nil {
			s.selector.Hint(position, f.set().Ints.Plainest())
		}
		if !f.set().Exact() && r.e.Tables[r.Table].EstimateRows() >= rowsPerHash*int64(f.values.Len()) {
			set := f.hashed()
			s.selector.HintHashes(position, set.Hashes, set.Seed, set.Shift)
		}
	}
	if c := r.e.cutoff; c.isInteger() && slices.Contains(r.layout, c.column) {
		s.best = everyInteger
		s.selector.Hint(slices.Index(r.layout, c.column), &s.best)
	}
}

// advance returns the next rows of the reader's sources.
func (s *scanReader) advance() (row.Lazy, int, error) {
	r := s.scan
	for s.source < len(r.sources) {
		if err := r.e.interrupted(); err != nil {
			return nil, 0, err
		}
		rows, n, err := s.advanceIn(r.sources[s.source])
		if err != io.EOF {
			return rows, n, err
		}
		if err := r.closeSource(s.source); err != nil {
			return nil, 0, err
		}
		s.source = int(r.taken.Add(1)) - 1
	}
	return asLazy(r.extremes.take())
}

func (s *scanReader) advanceIn(source row.BatchStream) (row.Lazy, int, error) {
	if s.scan.input.limit == 0 {
		return advance(source, s.step)
	}
	return asLazy(s.scan.input.next(source, &s.view, s.scan.e.Truncate))
}

// advance returns the next rows of a table's split, undecoded and at most limit if the split can do that.
func advance(split row.BatchStream, limit int) (row.Lazy, int, error) {
	if lazy, ok := split.(scan.LazyStream); ok {
		return lazy.Advance(limit)
	}
	return asLazy(split.Next())
}

func asLazy(b *row.Batch, err error) (row.Lazy, int, error) {
	if err != nil {
		return nil, 0, err
	}
	return b, b.Len, nil
}

func (s *scanReader) Close() error {
	s.release()
	source := s.source
	s.source = len(s.scan.sources)
	return s.scan.closeSource(source)
}
