package exec

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/keytable"
	"github.com/miniyt/miniyt/internal/query/plan"
)

// keyFilter tells the stages below a join that it will drop every row whose value in a column is
// null, or is not among the keys that it has hashed. A scan can drop those before it reads their
// other columns. The filter goes down as far as that changes nothing else, and follows the column
// through renamings and through the equalities of other joins.
type keyFilter struct {
	column *expr.Column
	*hashedKeys
}

// hashedKeys is one key column of a join's table. Its sets are made when a scan first wants them.
type hashedKeys struct {
	values *row.Vector
	set    func() *keytable.KeySet
	hashed func() *keytable.KeySet
}

func newHashedKeys(values *row.Vector, known *keytable.KeySet) *hashedKeys {
	k := &hashedKeys{values: values}
	k.set = sync.OnceValue(func() *keytable.KeySet {
		if known != nil {
			return known
		}
		return keytable.NewKeySet(values)
	})
	k.hashed = sync.OnceValue(func() *keytable.KeySet {
		set := *k.set()
		set.AddHashes(values)
		return &set
	})
	return k
}

// filtersOn returns the filters that follow for the columns to from those on the columns from,
// where each pair is equal.
func filtersOn(filters []keyFilter, from, to []*expr.Expr) (moved []keyFilter) {
	for _, f := range filters {
		for i, column := range from {
			if column == f.column && to[i].Op == expr.OpColumn && to[i].Type.Kind() == column.Type.Kind() {
				moved = append(moved, keyFilter{to[i], f.hashedKeys})
			}
		}
	}
	return moved
}

// filtersAmong returns the filters that are on some of these columns, each once.
func filtersAmong(filters []keyFilter, columns []*expr.Column) (kept []keyFilter) {
	for _, f := range filters {
		if slices.Contains(columns, f.column) && !slices.Contains(kept, f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// filtersForInputs divides the filters from above between the inputs of a join.
func (j *joinStage) filtersForInputs(above []keyFilter) (left, right []keyFilter) {
	if len(above) == 0 {
		return nil, nil
	}
	above = filtersAmong(above, j.layout)
	left = filtersAmong(slices.Concat(above, filtersOn(above, j.RightKeys, j.LeftKeys)), j.leftColumns)
	right = filtersOn(above, j.LeftKeys, j.RightKeys)
	switch {
	case j.Kind == plan.Mark && !j.Exists:
		return left, nil // IN minds whether there are any right rows, and any nulls
	case j.Kind != plan.Single: // which must see a second match to refuse it
		right = append(right, above...)
	}
	return left, filtersAmong(right, j.rightColumns)
}

// filters returns the filters that the table puts on the left input.
func (t *joinTable) filters() (filters []keyFilter) {
	if !t.Kind.NeedsOnlyMatchedLeft() || t.NullsEqual {
		return nil
	}
	for i, key := range t.LeftKeys {
		if key.Op == expr.OpColumn && key.Type.Kind() == t.keyKinds[i] {
			filters = append(filters, keyFilter{key, newHashedKeys(&t.keys[i], t.index.Set)})
		}
	}
	return filters
}
