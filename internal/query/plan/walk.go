package plan

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
)

// Walk visits the place of each node of a tree, after those of its inputs. It enters no [Common].
func Walk(place *Node, visit func(place *Node)) {
	for _, input := range (*place).Inputs() {
		Walk(input, visit)
	}
	visit(place)
}

// WalkAll is [Walk] that also enters each common query, once.
func WalkAll(place *Node, visit func(place *Node)) {
	var entered []*Common
	var enter func(place *Node)
	enter = func(place *Node) {
		if reuse, ok := (*place).(*Reuse); ok && !slices.Contains(entered, reuse.Of) {
			entered = append(entered, reuse.Of)
			Walk(&reuse.Of.Root, enter)
		}
		visit(place)
	}
	Walk(place, enter)
}

// places collects where a node holds expressions.
type places []**expr.Expr

func (p *places) add(place **expr.Expr) {
	if *place != nil {
		*p = append(*p, place)
	}
}

func (p *places) addList(list []*expr.Expr) {
	for i := range list {
		p.add(&list[i])
	}
}

func (p *places) addBindings(bindings []Binding) {
	for i := range bindings {
		p.add(&bindings[i].Expr)
	}
}

func (p *places) addOrder(keys []SortKey) {
	for i := range keys {
		p.add(&keys[i].Expr)
	}
}

func (p *places) addCall(a *Aggregate) {
	if a.Merges != nil { // its arguments only give their types
		p.addList(a.Merges)
		return
	}
	p.addList(a.Args)
	p.add(&a.Filter)
}

// Exprs returns the places that hold the expressions which a node computes over the rows of its inputs.
func Exprs(n Node) []**expr.Expr {
	var p places
	switch n := n.(type) {
	case *Filter:
		p.add(&n.Where)
	case *Project:
		p.addBindings(n.Add)
	case *Sort:
		p.addOrder(n.Keys)
	case *Series:
		p.add(&n.Count)
	case *ArrayJoin:
		p.addBindings(n.Lists)
		p.add(&n.On)
	case *Join:
		p.addList(n.LeftKeys)
		p.addList(n.RightKeys)
		p.add(&n.On)
	case *Group:
		p.addBindings(n.Keys)
		for i := range n.Aggregates {
			p.addCall(&n.Aggregates[i])
		}
	case *Window:
		p.addList(n.Partition)
		p.addOrder(n.Order)
		for i := range n.Calls {
			call := &n.Calls[i]
			p.addCall(&call.Aggregate)
			for _, bound := range []*FrameBound{&call.Frame.Start, &call.Frame.End} {
				p.add(&bound.At)
				p.add(&bound.Key)
			}
		}
	}
	return p
}

// Rewrite replaces each expression of a tree with what change makes of it.
func Rewrite(n Node, change func(*expr.Expr) *expr.Expr) {
	Walk(&n, func(place *Node) {
		for _, e := range Exprs(*place) {
			*e = change(*e)
		}
	})
}

// Outer returns the columns that a tree uses and does not produce: those of the queries around it.
func Outer(n Node) (outer []*expr.Column) {
	known := map[*expr.Column]bool{}
	note := func(e *expr.Expr) bool {
		if e.Op == expr.OpColumn && !known[e] {
			known[e] = true
			outer = append(outer, e)
		}
		return false
	}
	Walk(&n, func(place *Node) {
		for _, c := range (*place).Columns() {
			known[c] = true
		}
		for _, e := range Exprs(*place) {
			(*e).Contains(note)
		}
	})
	return outer
}
