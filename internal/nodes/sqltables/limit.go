package sqltables

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// An instance in memory keeps its static tables outside the budget. Lest a short text fill the
// machine, one statement writes no more than the size of the budget, or else minWriteInMemory.
const minWriteInMemory = 256 << 20

// rebuildGrowth is how many times its size a dynamic table may weigh after an ALTER, beside that.
const rebuildGrowth = 4

// limited returns the rows that may go to a static table.
func (t *Target) limited(rows row.BatchSource) row.BatchSource {
	if t.config.Store.Scratch() != nil {
		return rows
	}
	return &limitedRows{
		BatchSource: rows, limit: max(minWriteInMemory, t.config.Budget.Limit()),
		remedy: "raise the memory budget, or open the instance on a directory",
	}
}

// limitedRebuild returns the rows that may replace those of a dynamic table.
func (t *Target) limitedRebuild(old table.Handle, rows row.BatchSource) (row.BatchSource, error) {
	if t.config.Store.Durable() {
		return rows, nil
	}
	var size int64
	_, err := old.Session.AsRoot().DecodeAttribute(old.Node, "data_weight", &size)
	// A row weighs more than the bytes that it is packed into.
	limit := rebuildGrowth*size + max(minWriteInMemory, t.config.Budget.Limit())
	return &limitedRows{BatchSource: rows, limit: limit, remedy: "raise the memory budget"}, err
}

// limitedRows fails once the rows of a query have passed a weight.
type limitedRows struct {
	row.BatchSource
	weight, limit int64
	remedy        string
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
		"The statement writes over %d bytes into memory: %s", r.limit, r.remedy).With("memory_limit", r.limit)
}

// TypeOptions tells the writer how the values are spelled.
func (*limitedRows) TypeOptions() typecheck.Options { return sql.Spelling() }
