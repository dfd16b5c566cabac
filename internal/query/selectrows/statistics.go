package selectrows

import (
	"context"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// CountReads makes the runs of s add the rows that they read to a counter.
func (s Statement) CountReads(rows *atomic.Int64) {
	for i, table := range s.tables {
		s.tables[i] = countedTable{table, rows}
	}
}

type countedTable struct {
	scan.Table
	rows *atomic.Int64
}

func (t countedTable) Scan(ctx context.Context, req *scan.Request) ([]row.BatchStream, error) {
	splits, err := t.Table.Scan(ctx, req)
	for i, split := range splits {
		splits[i] = countedSplit{split, t.rows}
	}
	return splits, err
}

type countedSplit struct {
	row.BatchStream
	rows *atomic.Int64
}

func (s countedSplit) Next() (*row.Batch, error) {
	batch, err := s.BatchStream.Next()
	if err == nil {
		s.rows.Add(int64(batch.Len))
	}
	return batch, err
}
