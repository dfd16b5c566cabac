package transfer

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/wholetable"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// tally passes on the data rows of a source, and counts them.
type tally struct {
	src    row.Source
	report func(rows int64) // may be nil
	rows   int64
}

const reportEvery = 4096

func (t *tally) Next() (*row.Record, error) {
	record, err := t.src.Next()
	for err == nil && record.Type != row.RecordRow {
		record, err = t.src.Next()
	}
	if err != nil {
		return nil, err
	}
	t.rows++
	if t.report != nil && t.rows%reportEvery == 0 {
		t.report(t.rows)
	}
	return record, nil
}

// Batches serves [row.BatchesOf].
func (t *tally) Batches() row.BatchSource {
	if batches := row.BatchesOf(t.src); batches != nil {
		return talliedBatches{t, batches}
	}
	return nil
}

type talliedBatches struct {
	*tally
	batches row.BatchSource
}

func (t talliedBatches) NextBatch() ([]string, *row.Batch, error) {
	names, b, err := t.batches.NextBatch()
	if err == nil {
		t.rows += int64(b.Len)
	}
	if err == nil && t.report != nil {
		t.report(t.rows)
	}
	return names, b, err
}

func countRows(ctx context.Context, c miniyt.Client, path ypath.Path) (int64, error) {
	table, err := wholetable.Open(ctx, c, path)
	if err != nil {
		return 0, err
	}
	defer table.Close()
	rows, err := table.Rows(ctx)
	if err != nil {
		return 0, err
	}
	t := &tally{src: rows}
	err = cmp.Or(row.Copy(discard{}, t), rows.Close())
	return t.rows, err
}

type discard struct{}

func (discard) Write(*row.Record) error { return nil }

// generatedColumns returns those that a table fills in itself, and refuses to be given.
func generatedColumns(s schema.Schema, dynamic bool) (names []string) {
	for _, c := range s.Columns {
		if c.Expression != "" || dynamic && (c.Name == "$timestamp" || c.Name == "$cumulative_data_weight") {
			names = append(names, c.Name)
		}
	}
	return names
}

func writeStatic(ctx context.Context, c client.Backed, path ypath.YPath, rows row.Source) error {
	cmd := &command.WriteTable{Path: command.PathOf(path)}
	cmd.Rows = rows
	return client.Do(ctx, c, cmd)
}

// The bounds of one insert_rows, well within those of a cluster's transaction.
const (
	batchRows   = 20_000
	batchWeight = 8 << 20
)

// inBatches passes all the rows to use, a batch at a time. Each element is a row.Row.
func inBatches(rows row.Source, s schema.Schema, use func(batch []any) error) error {
	// Given a null, a column of type any would store an entity. Left out, it stays null.
	key := s.KeyColumns()
	omitted := func(c row.Cell) bool { return c.Value.IsNull() && !slices.Contains(key, c.Name) }
	var batch []any
	for weight := int64(0); ; {
		record, err := rows.Next()
		if err == io.EOF && len(batch) > 0 {
			return use(batch)
		} else if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		batch, weight = append(batch, slices.DeleteFunc(slices.Clone(record.Row), omitted)), weight+record.Row.Weight()
		if len(batch) == batchRows || weight >= batchWeight {
			if err := use(batch); err != nil {
				return err
			}
			batch, weight = batch[:0], 0
		}
	}
}
