package exec

import (
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// lookup tells the scan on the right of a lookup join what to read, in place of its own ranges.
type lookup struct {
	ranges  []scan.Range
	input   *rowLimit // counts across all the reads of the join
	current *scanRun  // the read under way
	account *spill.Account
}

// Close ends the current read. A join makes many, so it leaves this with the run instead of them.
func (l *lookup) Close() (err error) {
	if l.current != nil {
		err = l.current.Close()
	}
	return errors.Join(err, l.account.Close())
}

// openLookup joins each left batch with a small table of just the right rows that it names.
func (j *joinStage) openLookup(e env) ([]row.BatchStream, error) {
	splits, err := j.left.open(e.forLeftOfJoin(j.Kind.KeepsLeft()))
	input := &rowLimit{limit: e.InputRowLimit, code: yterrors.CodeQueryInputRowCountLimitExceeded}
	for i, left := range splits {
		below := e.plain()
		below.lookup = &lookup{input: input, account: e.space().Account("Joining")}
		e.own(below.lookup)
		joined := &chain{more: func() ([]row.BatchStream, error) {
			b, err := left.Next()
			if err != nil {
				return nil, err
			}
			return j.lookUp(below, b)
		}}
		splits[i] = holding(single(joined), left)[0]
	}
	return splits, err
}

func (j *joinStage) lookUp(e env, left *row.Batch) (_ []row.BatchStream, err error) {
	if e.lookup.ranges, err = j.rangesOf(left); err != nil {
		return nil, err
	}
	right, err := j.right.open(e)
	if err != nil {
		return nil, err
	}
	table := j.newJoinTable(e, nil, e.lookup.account)
	err = e.drain(single(concat(right)), func(_ int, b *row.Batch) error {
		if !table.add(b) {
			return table.account.Exceeded()
		}
		return nil
	})
	if err == nil {
		err = table.finish()
	}
	if err != nil {
		return nil, err
	}
	return holding(table.probe(single(&slicer{all: left})), e.lookup), nil
}

// rangesOf returns the sorted, distinct key ranges that a left batch names.
func (j *joinStage) rangesOf(left *row.Batch) ([]scan.Range, error) {
	ranges, keys := make([]scan.Range, left.Len), make([]row.Value, len(j.keyKinds))
	for i := range ranges {
		for c := range keys {
			keys[c] = left.Cols[c].Value(i)
		}
		prefix, err := j.Lookup(keys)
		if err != nil {
			return nil, err
		}
		ranges[i] = scan.Point(prefix)
	}
	compare := func(a, b scan.Range) int { return slices.CompareFunc(a.Lower.Prefix, b.Lower.Prefix, row.Compare) }
	slices.SortFunc(ranges, compare)
	return slices.CompactFunc(ranges, func(a, b scan.Range) bool { return compare(a, b) == 0 }), nil
}
