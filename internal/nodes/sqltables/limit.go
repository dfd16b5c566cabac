package sqltables

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// An instance in memory keeps its static tables outside the budget. Lest a short text fill the
// machine, one statement writes no more than the size of the budget, or else minWriteInMemory.
const minWriteInMemory = 256 << 20

// limited returns the rows that may go to a static table.
func (t *Target) limited(rows row.BatchSource) row.BatchSource {
	if t.config.Store.Scratch() != nil {
		return rows
	}
	return &limitedRows{BatchSource: rows, limit: max(minWriteInMemory, t.config.Budget.Limit())}
}

// limitedRows fails once the rows of a query have passed a weight.
type limitedRows struct {
	row.BatchSource
	weight, limit int64
}

func (r *limitedRows) Next() (*row.Record, error) {
	record, err := r.BatchSource.Next()
	if err != nil {
		return nil, err
	}
	return record, r.weigh(record.Row.Weight())
}

func (r *limitedRows) NextBatch() ([]string, *row.Batch, error) {
	names, batch, err := r.BatchSource.NextBatch()
	if err != nil {
		return nil, nil, err
	}
	for c := 0; c < len(batch.Cols) && err == nil; c++ {
		err = r.weigh(batch.Cols[c].Weight())
	}
	return names, batch, err
}

func (r *limitedRows) weigh(weight int64) error {
	r.weight += weight
	if r.weight <= r.limit {
		return nil
	}
	return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
		"The statement writes over %d bytes into memory: raise the memory budget, or open the instance on a directory",
		r.limit).With("memory_limit", r.limit)
}

// TypeOptions tells the writer how the values are spelled.
func (*limitedRows) TypeOptions() typecheck.Options { return sql.Spelling() }
