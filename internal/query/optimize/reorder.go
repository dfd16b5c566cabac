package optimize

import (
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
)

func reorderable(n *plan.Join) bool {
	return n.Kind == plan.Inner && n.Lookup == nil && !n.NullsEqual && !n.On.Volatile() && !keepsOrder(n)
}

// region is a tree of inner joins, taken apart.
type region struct {
	*optimizer
	relations  []*relation
	conditions []*expr.Expr
	classes    []class
}

// class is expressions, each over one of the original relations, that the conditions make equal.
type class struct {
	members []*expr.Expr
	domain  float64 // as in keyPair
}

// relation is one of the inputs of a region, or a join of several.
type relation struct {
	node plan.Node
	keys []*expr.Expr // by class: a member that it offers, or nil. All its members are equal.
	size
}

// reorder rebuilds a tree of inner joins in the order that is estimated to be the cheapest.
func (o *optimizer) reorder(n *plan.Join, conditions []*expr.Expr) plan.Node {
	r := &region{optimizer: o}
	dropNullsBelow(n, conditions)
	r.collect(n)
	r.conditions = append(r.conditions, conditions...)
	local := make([][]*expr.Expr, len(r.relations))
	for i, rel := range r.relations {
		local[i] = takeFor(&r.conditions, rel.node)
	}
	take(&r.conditions, r.addEquation)
	for i, rel := range r.relations {
		local[i] = append(local[i], allImplied(r.conditions, rel.node.Columns())...)
		rel.node = o.push(rel.node, append(local[i], r.assignKeys(rel)...))
	}
	if len(r.relations) == 2 { // there is no order to choose, so spare the samples
		return r.join(r.relations[0], r.relations[1]).node
	}
	for _, rel := range r.relations {
		r.measure(rel)
	}
	r.joinConstants()
	for len(r.relations) > 1 {
		if len(r.relations) > maxSearched || !r.joinCheapestTree() {
			r.joinSmallestPair()
		}
	}
	return r.relations[0].node
}

func (r *region) collect(n plan.Node) {
	j, ok := n.(*plan.Join)
	if ok && j.Kind == plan.Single {
		simplifySingle(j)
	}
	if !ok || !reorderable(j) {
		r.relations = append(r.relations, &relation{node: n})
		return
	}
	r.collect(j.Left)
	r.collect(j.Right)
	for i, key := range j.LeftKeys {
		r.conditions = append(r.conditions, equation(key, j.RightKeys[i]))
	}
	r.conditions = append(r.conditions, factored(j.On)...)
}

func equation(a, b *expr.Expr) *expr.Expr { return expr.New(expr.OpEq, expr.Boolean, 0, a, b) }

// addEquation records c in the classes, if it equates expressions that are each over one relation.
func (r *region) addEquation(c *expr.Expr) bool {
	overOne := func(e *expr.Expr) bool {
		return slices.ContainsFunc(r.relations, func(rel *relation) bool { return within(e, rel.node.Columns()) })
	}
	if !isEquation(c, false) || !overOne(c.Args[0]) || !overOne(c.Args[1]) {
		return false
	}
	var members []*expr.Expr
	for _, side := range c.Args {
		isSide := func(e *expr.Expr) bool { return expr.Equal(e, side) }
		if i := slices.IndexFunc(r.classes, func(k class) bool { return slices.ContainsFunc(k.members, isSide) }); i >= 0 {
			members = append(members, r.classes[i].members...)
			r.classes = slices.Delete(r.classes, i, i+1)
		} else if !slices.ContainsFunc(members, isSide) {
			members = append(members, side)
		}
	}
	r.classes = append(r.classes, class{members: members, domain: math.Inf(1)})
	return true
}

// assignKeys finds the members of each class that a relation offers, and returns the conditions
// that make them equal.
func (r *region) assignKeys(rel *relation) (equations []*expr.Expr) {
	rel.keys = make([]*expr.Expr, len(r.classes))
	columns := rel.node.Columns()
	for c, k := range r.classes {
		for _, member := range k.members {
			switch {
			case !within(member, columns):
			case rel.keys[c] == nil:
				rel.keys[c] = member
			default:
				equations = append(equations, equation(rel.keys[c], member))
			}
		}
	}
	return equations
}

// joinConstants joins each relation of one row and no key, as a scalar subquery is, to the relation
// that a condition compares it with. It would otherwise come last, and so would that condition.
func (r *region) joinConstants() {
	for _, constant := range slices.Clone(r.relations) {
		if !isOneRow(constant.node) || slices.ContainsFunc(constant.keys, func(k *expr.Expr) bool { return k != nil }) {
			continue
		}
		for _, other := range r.relations {
			both := slices.Concat(constant.node.Columns(), other.node.Columns())
			compares := func(c *expr.Expr) bool { return within(c, both) }
			if other != constant && slices.Contains(r.relations, constant) && slices.ContainsFunc(r.conditions, compares) {
				r.joinMeasured(other, constant)
				break
			}
		}
	}
}

// join replaces two relations with their join.
func (r *region) join(a, b *relation) *relation {
	join := &plan.Join{Left: a.node, Right: b.node}
	for c, key := range b.keys {
		if a.keys[c] == nil {
			a.keys[c] = key
		} else if key != nil {
			join.LeftKeys = append(join.LeftKeys, a.keys[c])
			join.RightKeys = append(join.RightKeys, key)
		}
	}
	r.finishJoin(join, takeFor(&r.conditions, join))
	a.node = join
	r.relations = slices.DeleteFunc(r.relations, func(rel *relation) bool { return rel == b })
	return a
}

// joinMeasured is [region.join] for relations that have a size.
func (r *region) joinMeasured(a, b *relation) *relation {
	joined := r.joinSize(&a.size, &b.size)
	rel := r.join(a, b)
	joined.rows = max(1, joined.rows*selectivity(rel.node.(*plan.Join).On))
	rel.size = joined
	r.estimates[rel.node] = joined.rows
	return rel
}
