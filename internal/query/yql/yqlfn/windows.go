package yqlfn

import (
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

func windows() section {
	ofRow := func(f plan.Func, least, most int) Entry {
		return takes(least, most, func(c *Call) value {
			if len(c.Args) == 2 {
				c.Args[1] = c.offset(1)
			}
			return c.add(f, yqlval.OrNull(c.Args[0].Type), c.Args...)
		})
	}
	return section{
		"ROW_NUMBER": takes(0, 0, rowNumber),
		"RANK":       takes(0, 1, func(c *Call) value { return c.Window.Rank(plan.Rank, c.Args) }),
		"DENSE_RANK": takes(0, 1, func(c *Call) value { return c.Window.Rank(plan.DenseRank, c.Args) }),
		"PERCENT_RANK": takes(0, 1, func(c *Call) value {
			return c.share(c.previous(c.Window.Rank(plan.Rank, c.Args)), c.previous(c.Window.Size()))
		}),
		"CUME_DIST": takes(0, 0, func(c *Call) value { return c.share(c.add(plan.Count, yqlval.Uint64), c.Window.Size()) }),
		"NTILE":     takes(1, 1, tile),

		"LAG": ofRow(plan.Lag, 1, 2), "LEAD": ofRow(plan.Lead, 1, 2), "NTH_VALUE": ofRow(plan.NthValue, 2, 2),
		"FIRST_VALUE": ofRow(plan.FirstValue, 1, 1), "LAST_VALUE": ofRow(plan.LastValue, 1, 1),
	}.ofKind(Window)
}

func rowNumber(c *Call) value {
	return yqlval.BitCast(c.add(plan.RowNumber, yqlval.Int64), yqlval.Uint64)
}

func (c *Call) previous(n value) value { return c.Calculate(expr.OpSub, n, unsigned(1)) }

func (c *Call) share(part, whole value) value {
	return c.Calculate(expr.OpDiv, c.Cast(part, yqlval.Double), whole)
}

// tile spreads the larger tiles among the others, where the standard puts them first.
func tile(c *Call) value {
	count := c.offset(0).Expr.Value.Int64()
	if count < 1 {
		c.Failf("The count of %s must be positive", c.Name)
	}
	scaled := c.Calculate(expr.OpMul, c.previous(rowNumber(c)), unsigned(uint64(count)))
	return c.Calculate(expr.OpAdd, c.Calculate(expr.OpDiv, scaled, c.Window.Size()), unsigned(1)).As(yqlval.Uint64)
}
