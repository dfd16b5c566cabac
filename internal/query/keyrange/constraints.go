package keyrange

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// maxConstraintsText cuts the text short, since lists on several columns multiply.
const maxConstraintsText = 1 << 20

// Constraints prints, as a cluster does, the values that a filter leaves to each column of the key. The bounds of
// ranged, the filter's conditions of the form BETWEEN (range, ...), get lines of their own.
func (k *Key) Constraints(filter *expr.Expr, ranged []*expr.Expr, params []row.Value) string {
	in, keys := &inference{key: k, params: params}, all
	if filter != nil && len(k.columns) > 0 {
		keys = in.where(filter, true)
	}
	p := constraintPrinter{apart: map[keyValue]bool{}}
	for _, condition := range ranged {
		p.setApart(in, condition)
	}
	p.WriteString("Constraints:")
	p.set(keys)
	return p.String()
}

type keyValue struct {
	column int
	value  row.Value
}

type constraintPrinter struct {
	strings.Builder
	apart map[keyValue]bool
}

func (p *constraintPrinter) setApart(in *inference, condition *expr.Expr) {
	if condition.Op == expr.OpAnd || condition.Op == expr.OpOr {
		for _, arg := range condition.Args {
			p.setApart(in, arg)
		}
		return
	}
	column := in.column(condition.Args[0])
	if v, ok := in.constant(condition.Args[1], column); ok {
		p.apart[keyValue{column, v}] = true
	}
}

func (p *constraintPrinter) set(s *set) {
	switch {
	case s == all:
		p.WriteString(" <universe>")
	case s == none:
		p.WriteString(" <empty>")
	case p.Len() > maxConstraintsText:
		p.WriteString(" ...")
	default:
		for i, piece := range s.pieces {
			if piece.rest != none {
				p.span(s.column, spanAt(s.pieces, i), piece.rest)
			}
		}
	}
}

func (p *constraintPrinter) span(column int, values span, rest *set) {
	first, last := values.from.value, values.to.value
	switch {
	case values.point():
		p.line(column, syntax.FormatValue(first), rest)
	case !values.from.after && p.apart[keyValue{column, first}]:
		p.line(column, syntax.FormatValue(first), rest)
		values.from.after = true
		p.span(column, values, rest)
	case values.to.after && p.apart[keyValue{column, last}]:
		values.to.after = false
		p.span(column, values, rest)
		p.line(column, syntax.FormatValue(last), rest)
	default:
		p.line(column, values.String(), rest)
	}
}

func (p *constraintPrinter) line(column int, values string, rest *set) {
	p.WriteString("\n" + strings.Repeat(". ", column) + values + ":")
	p.set(rest)
}

func (s span) String() string {
	lower, upper := "[<Min>", "<Max>)"
	if s.from.after {
		lower = "(" + syntax.FormatValue(s.from.value)
	} else if s.from != bottom {
		lower = "[" + syntax.FormatValue(s.from.value)
	}
	if s.to.after {
		upper = syntax.FormatValue(s.to.value) + "]"
	} else if !s.open {
		upper = syntax.FormatValue(s.to.value) + ")"
	}
	return lower + " .. " + upper
}
