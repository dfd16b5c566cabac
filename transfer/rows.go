package transfer

import (
	"cmp"
	"context"
	"io"
	"iter"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// tableInfo is what reading a table depends on.
type tableInfo struct {
	Type     yt.NodeType   `yson:"type,attr"`
	Dynamic  bool          `yson:"dynamic,attr"`
	Schema   schema.Schema `yson:"schema,attr"`
	State    string        `yson:"tablet_state,attr"`
	RowCount int64         `yson:"row_count,attr"`
}

var tableAttributes = []string{"type", "dynamic", "schema", "tablet_state", "row_count"}

const (
	tabletIndex = "$tablet_index"
	rowIndex    = "$row_index"
)

// readStored reads a table with read_table, which misses the unflushed rows of a mounted one.
func readStored(ctx context.Context, c client.Backed, path ypath.YPath, options yt.ReadTableOptions) (row.Stream, error) {
	cmd := &command.ReadTable{Path: command.PathOf(path), ReadTableOptions: options}
	err := client.Do(ctx, c, cmd)
	return cmd.Result.Stream, err
}

// readDynamic reads every row of a dynamic table. Those of an ordered one have a tablet index.
func readDynamic(ctx context.Context, c miniyt.Client, path ypath.Path, info *tableInfo) (row.Stream, error) {
	if info.State == yt.TabletUnmounted {
		control := &yt.ControlAttributes{EnableTabletIndex: info.Schema.KeyCount() == 0}
		rows, err := readStored(ctx, c, path, yt.ReadTableOptions{ControlAttributes: control})
		if err != nil || !control.EnableTabletIndex {
			return rows, err
		}
		return &tabletRows{Stream: rows}, nil
	}
	table, err := miniyt.OpenTable[row.Row](ctx, c, path)
	if err != nil {
		return nil, err
	}
	rows := &pagedRows{}
	rows.next, rows.stop = iter.Pull2(table.All(ctx))
	return rows, nil
}

type pagedRows struct {
	next   func() (row.Row, error, bool)
	stop   func()
	record row.Record
}

func (p *pagedRows) Next() (*row.Record, error) {
	r, err, ok := p.next()
	if !ok {
		return nil, io.EOF
	}
	p.record.Row = r
	return &p.record, err
}

func (p *pagedRows) Schema() *schema.Schema { return nil }

func (p *pagedRows) Close() error {
	p.stop()
	return nil
}

// tabletRows turns the tablet indexes of control records into cells.
type tabletRows struct {
	row.Stream
	tablet int64
	record row.Record
}

func (t *tabletRows) Next() (*row.Record, error) {
	for {
		record, err := t.Stream.Next()
		switch {
		case err != nil:
			return nil, err
		case record.Type == row.RecordTabletIndex:
			t.tablet = record.Index
		case record.Type == row.RecordRow:
			t.record.Row = append(append(t.record.Row[:0], record.Row...), row.Cell{Name: tabletIndex, Value: row.Int64(t.tablet)})
			return &t.record, nil
		}
	}
}

// tally passes on the data rows of a source, less some columns, and counts them.
type tally struct {
	src     row.Source
	without []string
	report  func(rows int64) // may be nil
	rows    int64
	record  row.Record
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
	if t.rows++; t.report != nil && t.rows%reportEvery == 0 {
		t.report(t.rows)
	}
	if len(t.without) == 0 {
		return record, nil
	}
	t.record.Row = slices.DeleteFunc(append(t.record.Row[:0], record.Row...), func(c row.Cell) bool { return slices.Contains(t.without, c.Name) })
	return &t.record, nil
}

func countRows(rows row.Stream) (int64, error) {
	t := &tally{src: rows}
	err := cmp.Or(row.Copy(discard{}, t), rows.Close())
	return t.rows, err
}

type discard struct{}

func (discard) Write(*row.Record) error { return nil }

// generatedColumns returns those that a table fills in itself, and refuses to be given.
func generatedColumns(s schema.Schema) (names []string) {
	for _, c := range s.Columns {
		if c.Expression != "" || c.Name == "$timestamp" || c.Name == "$cumulative_data_weight" {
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
