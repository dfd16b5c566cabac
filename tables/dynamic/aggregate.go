package dynamic

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/schema"
)

var folds = map[schema.AggregateFunction]sorted.Fold{
	schema.AggregateSum: sorted.Sum, schema.AggregateMin: sorted.Min, schema.AggregateMax: sorted.Max,
	schema.AggregateFirst: sorted.First, "dict_sum": sorted.DictSum,
}

// FoldOf returns the function of an aggregate column, or 0 for any other column.
func FoldOf(c schema.Column) sorted.Fold {
	if precision := typecheck.SketchPrecision(c.Aggregate); precision > 0 {
		return sorted.Sketch + sorted.Fold(precision)
	}
	return folds[c.Aggregate]
}

// checkFolds refuses a row with a value that its column's function cannot take.
func (p *parser) checkFolds() error {
	for _, c := range p.stored {
		if v := p.values[c.index]; !c.fold.Takes(v) {
			return violation{errs.Generic("Column %q takes a state of %q, and %d bytes are not one", c.Name, c.Aggregate, len(v.Bytes()))}
		}
	}
	return nil
}
