package static

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

// Completer gives rows the computed columns of a schema ahead of a writer, for one goroutine.
type Completer struct {
	checker     *typecheck.Checker
	computed    []computed
	values      []row.Value
	cells, rest row.Row
}

// NewCompleter returns nil if no key column of a valid schema is computed.
func NewCompleter(s *schema.Schema) (*Completer, error) {
	all, err := compileComputed(s)
	if len(all) == 0 || all[0].index >= s.KeyCount() {
		return nil, err
	}
	return &Completer{checker: typecheck.Compile(s), computed: all, values: make([]row.Value, len(s.Columns))}, nil
}

// Complete returns a row with all the columns, in their stored form. It is valid until the next call.
func (c *Completer) Complete(cells row.Row, spelling typecheck.Options) (_ row.Row, err error) {
	if c.rest, err = c.checker.Row(cells, spelling, c.values, c.rest[:0]); err != nil {
		return nil, err
	}
	if err := compute(c.computed, c.checker, c.values); err != nil {
		return nil, err
	}
	c.cells = c.cells[:0]
	for i, v := range c.values {
		c.cells = append(c.cells, row.Cell{Name: c.checker.Column(i).Name, Value: v})
	}
	c.cells = append(c.cells, c.rest...)
	return c.cells, nil
}

// compute fills in the computed columns of a checked row.
func compute(all []computed, checker *typecheck.Checker, values []row.Value) error {
	for _, c := range all {
		column := checker.Column(c.index)
		v, err := c.program.Eval(values)
		if err != nil {
			return errs.Generic("Error computing column %q: %w", column.Name, err)
		}
		if values[c.index], err = column.Check(v, typecheck.Stored()); err != nil {
			return err
		}
	}
	return nil
}

// CheckComputed refuses rows of a schema that bring a computed column of out, and would give it another value.
func CheckComputed(in, out *schema.Schema) error {
	all, err := compileComputed(out)
	for _, c := range all {
		wanted := out.Columns[c.index]
		at := in.Index(wanted.Name)
		if at < 0 {
			continue
		}
		if own := in.Columns[at].Expression; own != "" && own != wanted.Expression {
			return errs.Generic("Column %q expression mismatch: %q in the input, and %q in the output", wanted.Name, own, wanted.Expression)
		}
		for _, name := range c.program.Columns() {
			if in.IsStrict() && in.Index(name) < 0 {
				return errs.Generic("Computed column %q comes without column %q, which it depends on", wanted.Name, name)
			}
		}
	}
	return err
}
