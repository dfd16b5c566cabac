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
	// distinct guesses how many values they have: the size of the smallest table among them, as
	// the others mostly hold foreign keys to it.
	distinct float64
}

// relation is one of the inputs of a region, or a join of several.
type relation struct {
	node plan.Node
	rows float64
	keys []*expr.Expr // by class: a member that it offers, or nil. All its members are equal.
}

// reorder rebuilds a tree of inner joins, always making next the join with the fewest rows.
func (o *optimizer) reorder(n *plan.Join, conditions []*expr.Expr) plan.Node {
	r := &region{optimizer: o}
	r.collect(n)
	r.conditions = append(r.conditions, conditions...)
	local := make([][]*expr.Expr, len(r.relations))
	for i, rel := range r.relations {
		local[i] = takeFor(&r.conditions, rel.node)
	}
	take(&r.conditions, r.addEquation)
	for i, rel := range r.relations {
		rel.node = o.push(rel.node, append(local[i], r.assignKeys(rel)...))
		rel.rows = o.rows(rel.node)
		for c, key := range rel.keys {
			if key != nil {
				r.classes[c].distinct = min(r.classes[c].distinct, o.distinct(key, rel.node))
			}
		}
	}
	for len(r.relations) > 1 {
		r.joinBestPair()
	}
	return r.relations[0].node
}

func (r *region) collect(n plan.Node) {
	j, ok := n.(*plan.Join)
	if !ok || !reorderable(j) {
		r.relations = append(r.relations, &relation{node: n})
		return
	}
	r.collect(j.Left)
	r.collect(j.Right)
	for i, key := range j.LeftKeys {
		r.conditions = append(r.conditions, equation(key, j.RightKeys[i]))
	}
	r.conditions = append(r.conditions, j.On.Conjuncts()...)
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
	r.classes = append(r.classes, class{members: members, distinct: math.Inf(1)})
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

// joinRows estimates the size of a join by its most selective key, and reports whether it has one.
func (r *region) joinRows(a, b *relation) (rows float64, keyed bool) {
	distinct := 1.0
	for c, k := range r.classes {
		if a.keys[c] != nil && b.keys[c] != nil {
			distinct, keyed = max(distinct, k.distinct), true
		}
	}
	return max(1, a.rows*b.rows/distinct), keyed
}

func (r *region) joinBestPair() {
	first, second, fewest, bestKeyed := 0, 1, math.Inf(1), false
	for i, a := range r.relations {
		for j := i + 1; j < len(r.relations); j++ {
			if rows, keyed := r.joinRows(a, r.relations[j]); keyed && !bestKeyed || keyed == bestKeyed && rows < fewest {
				first, second, fewest, bestKeyed = i, j, rows, keyed
			}
		}
	}
	a, b := r.relations[first], r.relations[second]
	join := &plan.Join{Left: a.node, Right: b.node}
	for c, key := range b.keys {
		if a.keys[c] == nil {
			a.keys[c] = key
		} else if key != nil {
			join.LeftKeys, join.RightKeys = append(join.LeftKeys, a.keys[c]), append(join.RightKeys, key)
		}
	}
	r.finishJoin(join, takeFor(&r.conditions, join))
	a.node, a.rows, r.estimates[join] = join, fewest, fewest
	r.relations = slices.Delete(r.relations, second, second+1)
}
