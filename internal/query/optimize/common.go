package optimize

import (
	"slices"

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
