package ast

func (p *parser) window() *Window {
	w := &Window{Pos: p.pos()}
	if p.seesName() && !p.sees("partition", "by") && !p.seesFrame() {
		w.Base = p.name()
	}
	if p.take("partition", "by") {
		w.Partition = p.exprList()
	}
	w.OrderBy = p.orderBy()
	if p.seesFrame() {
		w.Frame = p.frame()
	}
	return w
}

func (p *parser) seesFrame() bool { return p.sees("rows") || p.sees("range") || p.sees("groups") }

func (p *parser) frame() *Frame {
	f := &Frame{Unit: p.next().key}
	between := p.take("between")
	f.From = p.bound()
	if between {
		p.need("and")
		f.To = p.bound()
	}
	switch {
	case !p.take("exclude"), p.take("no", "others"):
	case p.take("current", "row"):
		f.Exclude = "current row"
	case p.sees("group"), p.sees("ties"):
		f.Exclude = p.next().key
	default:
		p.want("CURRENT ROW, GROUP, TIES or NO OTHERS")
	}
	return f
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
