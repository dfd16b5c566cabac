package ast

func (p *parser) window() *Window {
	w := &Window{Pos: p.pos()}
	if p.seesName() && !p.sees("partition", "by") && !p.sees("rows") && !p.sees("range") {
		w.Base = p.name()
	}
	if p.take("partition", "by") {
		w.Partition = p.exprs()
	}
	w.OrderBy = p.orderBy()
	if rows := p.take("rows"); rows || p.take("range") {
		between := p.take("between")
		w.Frame = &Frame{Rows: rows, From: p.bound()}
		if between {
			p.need("and")
			w.Frame.To = p.bound()
		}
	}
	return w
}

func (p *parser) bound() (b Bound) {
	if p.take("current", "row") {
		return b
	}
	if !p.take("unbounded") {
		b.Offset = p.operand(levelSum)
	}
	b.Direction = -1
	if !p.take("preceding") {
		b.Direction = 1
		p.need("following")
	}
	return b
}
