package exec

import (
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/spill/extsort"
)

// sortStage sorts its input, whose first columns are the output and whose others are only keys.
type sortStage struct {
	in    *stage
	keys  []extsort.Key
	kinds []row.Kind // of the output
	// together is how many of the first keys keep rows in one split if they agree.
	together int
}

// newSort sorts the rows of n, giving the values of exprs.
func newSort(n plan.Node, exprs []*expr.Expr, keys []plan.SortKey) *sortStage {
	s := &sortStage{kinds: kindsOf(exprs)}
	exprs = slices.Clip(exprs)
	for _, k := range keys {
		s.keys = append(s.keys, extsort.Key{Column: place(&exprs, k.Expr), Descending: k.Descending, NullsLast: k.NullsLast})
	}
	s.in = compileAs(n, exprs)
	return s
}

// compileSort compiles a sort, of which only the rows up to the end of limit are read if that is set.
func compileSort(n *plan.Sort, need columnSet, limit *plan.Limit) *stage {
	layout := need.among(n.Input.Columns())
	s, name := newSort(n.Input, layout, n.Keys), "Sort "
	open := s.open
	if limit != nil {
		name, open = "TopK ", func(e env) ([]row.BatchStream, error) {
			if len(s.keys) == 0 || e.limit == 0 || e.limit > maxTopRows {
				return s.open(e)
			}
			return s.openTop(e, n.Keys[0].Expr)
		}
	}
	return &stage{layout: layout, open: open, costly: true, inputs: []*stage{s.in}, label: func() string { return name + listKeys(n.Keys) }}
}

func listKeys(keys []plan.SortKey) string {
	terms := make([]string, len(keys))
	for i, k := range keys {
		terms[i] = k.Expr.String()
		if k.Descending {
			terms[i] += " desc"
		}
		if k.NullsLast {
			terms[i] += " nulls last"
		}
	}
	return "[" + strings.Join(terms, ", ") + "]"
}

func (s *sortStage) open(e env) ([]row.BatchStream, error) {
	splits, err := s.in.open(e.forDrain(nil))
	if err != nil {
		return nil, err
	}
	sorting := s.newSorting(e)
	if err := e.drain(splits, sorting.add); err != nil {
		return nil, err
	}
	return sorting.results()
}

// sorting is one run of a sort.
type sorting struct {
	*sortStage
	sorter  *extsort.Sorter
	writers []*extsort.Writer // by worker; nil until it adds rows
}

func (s *sortStage) newSorting(e env) *sorting {
	sorter := extsort.New(e.ctx, extsort.Config{Space: e.space(), Workers: e.Workers, Together: s.together})
	e.own(sorter)
	return &sorting{sortStage: s, sorter: sorter, writers: make([]*extsort.Writer, e.Workers)}
}

func (s *sorting) add(worker int, b *row.Batch) error {
	if s.writers[worker] == nil {
		s.writers[worker] = s.sorter.Writer()
	}
	return s.writers[worker].AddBatch(b, s.keys, len(s.kinds))
}

func (s *sorting) results() ([]row.BatchStream, error) {
	cursors, err := s.sorter.Sort()
	splits := make([]row.BatchStream, len(cursors))
	for i, cursor := range cursors {
		splits[i] = extsort.Batches(cursor, s.kinds)
	}
	return holding(splits, s.sorter), err
}
