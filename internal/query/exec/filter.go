package exec

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// filter returns a stage with the needed columns of the rows of in for which where is true.
func filter(in *stage, where *expr.Expr, need columnSet) *stage {
	if where == nil {
		return in
	}
	if where.Volatile() {
		in = serial(in)
	}
	layout, condition := need.among(in.layout), expr.CompileFilter(in.layout, where)
	positions := positionsIn(in.layout, layout)
	s := wrap(in, layout, func(r *run, split row.BatchStream) row.BatchStream {
		return &filterer{BatchStream: split, sifter: sifter{run: r, positions: positions, condition: condition}}
	})
	open := s.open
	s.open = func(e env) ([]row.BatchStream, error) {
		e.filtered = true
		return open(e)
	}
	s.label = func() string { return "Filter " + where.String() }
	return s
}

func positionsIn(layout, columns []*expr.Column) []int {
	positions := make([]int, len(columns))
	for i, c := range columns {
		positions[i] = slices.Index(layout, c)
	}
	return positions
}

// sifter gives some columns of the rows that pass a condition, and reads them for those rows only.
type sifter struct {
	run       *run
	positions []int
	condition *expr.Filter
	selector  *expr.Selector // taken on first use
	out       row.Batch
	bufs      []row.Vector // of out
}

func (s *sifter) start() {
	s.selector = s.condition.Selector(s.run.exprEnv())
	vectors := s.selector.Vectors(2 * len(s.positions))
	s.out.Cols, s.bufs = vectors[:len(s.positions):len(s.positions)], vectors[len(s.positions):]
}

// sift returns those of n rows that pass, which may be none.
func (s *sifter) sift(source row.Lazy, n int) (*row.Batch, error) {
	rows, err := s.selector.Select(source, n)
	s.out.Len = len(rows)
	for i := 0; i < len(s.positions) && len(rows) > 0 && err == nil; i++ {
		s.out.Cols[i], err = source.Read(&s.bufs[i], s.positions[i], rows)
	}
	if err != nil {
		return nil, err
	}
	return &s.out, s.run.ctx.Err()
}

func (s *sifter) release() {
	if s.selector != nil {
		s.selector.Release()
	}
	*s = sifter{}
}

type filterer struct {
	row.BatchStream
	sifter
}

func (f *filterer) Next() (*row.Batch, error) {
	for {
		b, err := f.BatchStream.Next()
		if err != nil {
			return nil, err
		}
		if f.selector == nil {
			f.start()
		}
		b, err = f.sift(b, b.Len)
		if err != nil || b.Len > 0 {
			return b, err
		}
	}
}

func (f *filterer) Close() error {
	f.release()
	return f.BatchStream.Close()
}
