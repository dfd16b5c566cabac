package tracker

import (
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	// A result is cut at so many rows, or at the row that passes so many bytes.
	maxResultRows  = 10_000
	maxResultBytes = 16 << 20
	// A query fails with more results, or more bytes in them all.
	maxResults    = 1000
	maxQueryBytes = 64 << 20
)

// result is a stored copy of rows.
type result struct {
	Schema schema.Schema `yson:"schema"`
	// Rows has the rows in turn, each as a list of binary YSON with a stored value for each column. Ends has where each ends.
	Rows      []byte `yson:"rows"`
	Ends      []int  `yson:"ends"`
	Weight    int64  `yson:"weight"`
	Truncated bool   `yson:"truncated,omitempty"`
}

// Add keeps the first rows of a stream, which must have a schema, as the next result. It does not close the stream.
func (j *Job) Add(rows row.Stream) error {
	r := result{Schema: rows.Schema().Normalize()}
	values := make([]row.Value, len(r.Schema.Columns))
	for !r.Truncated {
		record, err := rows.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
		for i, c := range r.Schema.Columns {
			if i < len(record.Row) && record.Row[i].Name == c.Name {
				values[i] = record.Row[i].Value
			} else {
				values[i], _ = record.Row.Get(c.Name)
			}
		}
		if err := r.add(values, record.Row.Weight()); err != nil {
			return err
		}
	}
	j.results = append(j.results, r)
	j.bytes += len(r.Rows)
	if len(j.results) > maxResults || j.bytes > maxQueryBytes {
		return errs.Generic("The results are too large: a query may have %d, with %d bytes in all", maxResults, maxQueryBytes)
	}
	return nil
}

func (r *result) add(values []row.Value, weight int64) error {
	r.Truncated = len(r.Ends) == maxResultRows || int64(len(r.Rows))+weight > maxResultBytes
	if r.Truncated {
		return nil
	}
	encoded, err := encode(values)
	r.Rows = append(r.Rows, encoded...)
	r.Ends = append(r.Ends, len(r.Rows))
	r.Weight += weight
	return err
}

func (t *Tracker) result(cmd command.Command, id *yt.QueryID, index int64) (r result, err error) {
	err = t.tree.Read(caller(cmd), func(s *tree.Session) error {
		query, err := find(s, id, yt.PermissionRead)
		if err != nil {
			return err
		}
		var found bool
		if r, found = results.Get(s.Reader(), resultKey{query.ID, index}); !found {
			return yterrors.Errorf(yterrors.CodeQueryResultNotFound, "Query %v result %d not found or is expired", id, index)
		}
		return nil
	})
	return r, err
}

// GetResult is the command get_query_result.
func (t *Tracker) GetResult(_ context.Context, cmd *command.GetQueryResult) error {
	r, err := t.result(cmd, cmd.QueryID, cmd.ResultIndex)
	if err != nil {
		return err
	}
	cmd.Result = yt.QueryResult{
		ID: *cmd.QueryID, ResultIndex: cmd.ResultIndex, Schema: r.Schema.Copy(), IsTruncated: r.Truncated,
		DataStatistics: yt.DataStatistics{RowCount: int64(len(r.Ends)), DataWeight: r.Weight},
	}
	return nil
}

// ReadResult is the command read_query_result.
func (t *Tracker) ReadResult(_ context.Context, cmd *command.ReadQueryResult) error {
	r, err := t.result(cmd, cmd.QueryID, cmd.ResultIndex)
	if err != nil {
		return err
	}
	count := int64(len(r.Ends))
	rows := &resultRows{result: r, next: max(ptr.Value(cmd.LowerRowIndex), 0), end: min(ptr.Or(cmd.UpperRowIndex, count), count)}
	names := cmd.Columns
	if names == nil {
		names = row.ColumnNames(&r.Schema)
	}
	for _, name := range names {
		at := r.Schema.Index(name)
		if at < 0 {
			return errs.Generic("The result has no column %.256q", name)
		}
		if !slices.Contains(rows.positions, at) {
			c := r.Schema.Columns[at]
			c.SortOrder = schema.SortNone
			rows.positions, rows.shown.Columns = append(rows.positions, at), append(rows.shown.Columns, c)
		}
	}
	cmd.Result.Stream = rows
	return nil
}

// resultRows is a [row.Stream] over some rows and columns of a result.
type resultRows struct {
	result    result
	shown     schema.Schema
	positions []int
	next, end int64
	record    row.Record
}

func (r *resultRows) Next() (*row.Record, error) {
	if r.next >= r.end {
		return nil, io.EOF
	}
	start := 0
	if r.next > 0 {
		start = r.result.Ends[r.next-1]
	}
	values, _ := row.AppendItems(nil, row.Any(row.Freeze(r.result.Rows[start:r.result.Ends[r.next]])))
	if len(values) != len(r.result.Schema.Columns) {
		return nil, errs.Generic("Row %d of the result cannot be read", r.next)
	}
	r.next++
	r.record.Row = r.record.Row[:0]
	for i, at := range r.positions {
		r.record.Row = append(r.record.Row, row.Cell{Name: r.shown.Columns[i].Name, Value: values[at]})
	}
	return &r.record, nil
}

func (r *resultRows) Schema() *schema.Schema { return &r.shown }

func (r *resultRows) Close() error { return nil }

// TypeOptions tells a writer that is fed from this stream how its values are spelled.
func (r *resultRows) TypeOptions() typecheck.Options { return typecheck.Stored() }
