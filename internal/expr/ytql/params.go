package ytql

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// Params says how a plan depends on the scalars that its placeholders stand for. Most become
// parameters, so the plan serves any values of the same kinds. One whose value shaped the plan,
// by being folded for instance, is pinned, and the plan serves only that value.
type Params struct {
	uses   []paramUse
	pinned []syntax.Literal
}

type paramUse struct {
	scalar int
	typ    expr.Type
}

func (p *Params) use(scalar int, t expr.Type) *expr.Expr {
	p.uses = append(p.uses, paramUse{scalar, t})
	return expr.Param(t, len(p.uses)-1)
}

// Pin returns the value of a literal, and ties the plan to it if a placeholder gave it.
func (p *Params) Pin(l *syntax.Literal) row.Value {
	if l.Param != 0 {
		p.pinned = append(p.pinned, *l)
	}
	return l.Value
}

// Fit reports whether the plan serves these scalars, which have the kinds it was made for.
func (p *Params) Fit(scalars []row.Value) bool {
	for _, l := range p.pinned {
		if scalars[l.Param-1] != l.Value {
			return false
		}
	}
	return true
}

// Values returns the parameters of one run.
func (p *Params) Values(scalars []row.Value) (params []row.Value, err error) {
	params = make([]row.Value, len(p.uses))
	for i, use := range p.uses {
		if params[i], err = convert(scalars[use.scalar], use.typ); err != nil {
			return nil, err
		}
	}
	return params, nil
}
