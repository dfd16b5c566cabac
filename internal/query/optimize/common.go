package optimize

import (
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// sharedQueries returns the common queries that have several readers, each after those that it
// reads. It puts each of the others in the place of its reader, where filters can reach it.
func sharedQueries(root *plan.Node) []*plan.Common {
	var commons []*plan.Common
	readers := map[*plan.Common][]*plan.Node{}
	var visit func(place *plan.Node)
	visit = func(place *plan.Node) {
		for _, input := range (*place).Inputs() {
			visit(input)
		}
		reuse, ok := (*place).(*plan.Reuse)
		if !ok {
			return
		}
		if readers[reuse.Of] == nil {
			visit(&reuse.Of.Root)
			commons = append(commons, reuse.Of)
		}
		readers[reuse.Of] = append(readers[reuse.Of], place)
	}
	visit(root)
	repeated := readByRounds(root)

	var shared []*plan.Common
	for _, c := range commons {
		if places := readers[c]; len(places) == 1 && !repeated[c] {
			*places[0] = inPlace((*places[0]).(*plan.Reuse))
		} else {
			shared = append(shared, c)
		}
	}
	return shared
}

// readByRounds returns the common queries that each round of some recursion reads.
func readByRounds(root *plan.Node) map[*plan.Common]bool {
	read := map[*plan.Common]bool{}
	note := func(place *plan.Node) {
		if reuse, ok := (*place).(*plan.Reuse); ok {
			read[reuse.Of] = true
		}
	}
	plan.WalkAll(root, func(place *plan.Node) {
		if recursion, ok := (*place).(*plan.Recursive); ok {
			plan.WalkAll(&recursion.Step.Root, note)
		}
	})
	return read
}

// inPlace returns the common query of n, with the columns of n.
func inPlace(n *plan.Reuse) plan.Node {
	if slices.Equal(n.Out, n.Of.Output) {
		return n.Of.Root
	}
	renamed := &plan.Project{Input: n.Of.Root}
	for i, out := range n.Out {
		renamed.Add = append(renamed.Add, plan.Binding{Out: out, Expr: n.Of.Output[i]})
	}
	return renamed
}

// narrowCommons filters each common query by what holds for the rows that any of its readers keeps.
func narrowCommons(root plan.Node, commons []*plan.Common) {
	if len(commons) == 0 {
		return
	}
	kept := map[*plan.Common][]*expr.Expr{} // for each reader; nil if it keeps all
	noteReaders(root, nil, kept)
	for _, c := range slices.Backward(commons) {
		if !slices.Contains(kept[c], nil) {
			c.Root = plan.Where(c.Root, expr.Or(kept[c]...))
		}
		noteReaders(c.Root, nil, kept)
	}
}

// noteReaders finds the readers in a tree, whose rows matter only if they meet the conditions.
func noteReaders(n plan.Node, conditions []*expr.Expr, kept map[*plan.Common][]*expr.Expr) {
	switch n := n.(type) {
	case *plan.Reuse:
		var own *expr.Expr
		if found := allImplied(conditions, n.Out); found != nil {
			own = renamed(expr.And(found...), n.Out, n.Of.Output)
		}
		kept[n.Of] = append(kept[n.Of], own)
		return
	case *plan.Filter:
		conditions = slices.Concat(conditions, n.Where.Conjuncts())
	case *plan.Project:
		conditions = inline(conditions, n.Add)
	case *plan.Sort:
	case *plan.Join:
		if n.Kind == plan.Inner {
			conditions = slices.Concat(conditions, n.On.Conjuncts())
			break
		}
		if n.Kind.KeepsRight() {
			conditions = nil
		}
		noteReaders(n.Left, conditions, kept)
		noteReaders(n.Right, nil, kept)
		return
	default:
		conditions = nil
	}
	for _, input := range n.Inputs() {
		noteReaders(*input, conditions, kept)
	}
}
