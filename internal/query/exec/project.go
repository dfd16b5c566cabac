package exec

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func compileProject(n *plan.Project, need columnSet) *stage {
	layout := need.among(n.Input.Columns())
	exprs := slices.Clone(layout)
	for _, b := range n.Add {
		if need[b.Out] {
			layout, exprs = append(layout, b.Out), append(exprs, convert(b.Expr, b.Out.Type))
		}
	}
	s := *compileAs(n.Input, exprs)
	s.layout = layout
	return &s
}

// project returns a stage whose columns are the values of exprs over in.
func project(in *stage, exprs []*expr.Expr) *stage {
	if slices.Equal(in.layout, exprs) {
		return in
	}
	// positions has the place in the input of each plain column, and -1 for what is computed.
	positions := make([]int, len(exprs))
	var computed []*expr.Expr
	for i, e := range exprs {
		positions[i] = slices.Index(in.layout, e)
		if e.Op != expr.OpColumn || positions[i] < 0 {
			positions[i], computed = -1, append(computed, e)
		}
	}
	if slices.ContainsFunc(computed, (*expr.Expr).Volatile) {
		in = serial(in)
	}
	var program *expr.Program
	if len(computed) > 0 {
		program = expr.Compile(in.layout, computed...)
	}
	s := wrap(in, exprs, func(r *run, split row.BatchStream) row.BatchStream {
		return &projector{BatchStream: split, run: r, positions: positions, program: program}
	})
	s.costly = in.costly || program != nil
	if program != nil {
		s.label = func() string { return "Compute " + list(computed) }
	}
	return s
}

type projector struct {
	row.BatchStream
	run       *run
	positions []int
	program   *expr.Program
	evaluator *expr.Evaluator
	in        *row.Batch // has rows left, from at, if the results were too wide for one batch
	at        int
	view, out row.Batch
}

func (p *projector) Next() (_ *row.Batch, err error) {
	if p.in == nil {
		if p.in, err = p.BatchStream.Next(); err != nil {
			return nil, err
		}
		p.at = 0
	}
	b, from, n := p.in, p.at, p.in.Len
	var computed []*row.Vector
	if p.program != nil {
		if p.evaluator == nil {
			p.evaluator = p.program.Evaluator(p.run.exprEnv())
		}
		if computed, n, err = p.evaluator.Eval(b, from); err != nil {
			return nil, err
		}
	}
	p.at += n
	if p.at == b.Len {
		p.in = nil
	}
	if n < b.Len {
		p.view.View(b, from, p.at)
		b = &p.view
	}
	p.out.Len, p.out.Cols = b.Len, row.Sized(p.out.Cols, len(p.positions))
	for i, position := range p.positions {
		if position >= 0 {
			p.out.Cols[i] = b.Cols[position]
		} else {
			p.out.Cols[i], computed = *computed[0], computed[1:]
		}
	}
	return &p.out, nil
}

func (p *projector) Close() error {
	if p.evaluator != nil {
		p.evaluator.Release()
	}
	*p = projector{BatchStream: p.BatchStream}
	return p.BatchStream.Close()
}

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
		return &filterer{BatchStream: split, run: r, positions: positions, condition: condition}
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

type filterer struct {
	row.BatchStream
	run       *run
	positions []int
	condition *expr.Filter
	selector  *expr.Selector
	whole     row.Batch // refers to the input's memory
	part      row.Batch
}

func (f *filterer) Next() (*row.Batch, error) {
	for {
		b, err := f.BatchStream.Next()
		if err != nil {
			return nil, err
		}
		if f.selector == nil {
			f.selector = f.condition.Selector(f.run.exprEnv())
		}
		rows, err := f.selector.Select(b)
		if err == nil {
			err = f.run.ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			continue
		}
		if len(f.positions) < len(b.Cols) {
			f.whole.Len, f.whole.Cols = b.Len, row.Sized(f.whole.Cols, len(f.positions))
			for i, position := range f.positions {
				f.whole.Cols[i] = b.Cols[position]
			}
			b = &f.whole
		}
		if len(rows) == b.Len {
			return b, nil
		}
		f.part.Gather(b, rows)
		return &f.part, nil
	}
}

func (f *filterer) Close() error {
	if f.selector != nil {
		f.selector.Release()
	}
	f.selector, f.whole, f.part = nil, row.Batch{}, row.Batch{}
	return f.BatchStream.Close()
}
