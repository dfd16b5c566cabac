package sqlfn

import (
	"cmp"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func series(inclusive bool) binder {
	return func(c *Call) *expr.Expr {
		from, to, step := c.seriesArgs()
		list := listShape(from.Type)
		return c.apply(list.Type, func(args []row.Value) (row.Value, error) {
			at, end, by := args[0].Int64(), args[1].Int64(), sqltime.SpanOf(args[2])
			if by.Months > 0 && by.Micros < 0 || by.Months < 0 && by.Micros > 0 {
				return row.Value{}, errs.Generic("The step of %s cannot go both forward and back", c.Name)
			}
			direction, b := cmp.Compare(by.Length(), 0), list.Builder()
			for more := direction != 0; more && (cmp.Compare(end, at) == direction || inclusive && at == end); {
				if !b.Add(row.Int64(at)) {
					break
				}
				at, more = advance(at, by)
			}
			return b.Finish()
		}, from, to, step)
	}
}

func (c *Call) seriesArgs() (from, to, step *expr.Expr) {
	switch {
	case len(c.Args) == 1:
		return typing.Integer(0), c.arg(0, expr.Int64), typing.Integer(1)
	case len(c.Args) == 3 && (c.Args[0].Type.IsMoment() || c.Args[2].Type.IsInterval()):
		return c.moment(0), c.moment(1), c.interval(2)
	}
	return c.arg(0, expr.Int64), c.arg(1, expr.Int64), c.argOr(2, typing.Integer(1))
}

// advance takes one step, and reports false if that leaves the range of an integer.
func advance(at int64, by sqltime.Span) (_ int64, ok bool) {
	if by.Months != 0 {
		at, _ = sqltime.AddMonths(at, by.Months) // no interval has too many
	}
	return at + by.Micros, (at+by.Micros < at) == (by.Micros < 0)
}
