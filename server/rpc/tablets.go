package rpc

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
	"github.com/miniyt/miniyt/yt/yson"
)

// takePivotKeys reads the attached rowset, which has no descriptor.
func takePivotKeys(c *call, _ *command.ReshardTable) error {
	if len(c.attachments) == 0 {
		return nil
	}
	rows, err := rpcwire.NewRowReader(nil, c.attachments...)
	if err != nil {
		return err
	}
	if rows.Len() == 0 && c.params["tablet_count"] != nil {
		return nil
	}
	rows.Positional = true
	w := yson.NewWriterFormat(nil, yson.FormatBinary)
	w.BeginList()
	for {
		record, err := rows.Next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return err
		}
		writeKey(w, record.Row)
	}
	w.EndList()
	c.params["pivot_keys"] = w.Buffer()
	return w.Err()
}

func writeKey(w *yson.Writer, key row.Row) {
	w.BeginList()
	for _, cell := range key {
		_ = cell.Value.MarshalYSON(w) // w keeps the error
	}
	w.EndList()
}

// allowNoTablets is needed because a message cannot tell an empty list from none.
func allowNoTablets(_ *call, cmd *command.GetTabletInfos) error {
	cmd.Indexes = &[]int{}
	return nil
}

func takeAllKeys(_ *call, cmd *command.GetInSyncReplicas) error {
	cmd.AllKeys = cmd.Rows == nil
	return nil
}

func getTabletErrors(c *call, cmd *command.GetTabletErrors) error {
	if err := c.execute(cmd); err != nil {
		return err
	}
	found := cmd.Result
	tablets := slices.Sorted(maps.Keys(found.TabletErrors))
	replicas := slices.Sorted(maps.Keys(found.ReplicationErrors))
	return c.answerWith(map[string]any{
		"tablet_ids": tablets, "tablet_errors": inOrder(found.TabletErrors, tablets),
		"replica_ids": replicas, "replication_errors": inOrder(found.ReplicationErrors, replicas),
		"incomplete": found.Incomplete,
	})
}

// inOrder returns the values of some keys.
func inOrder[V any](m map[string]V, keys []string) []V {
	values := make([]V, len(keys))
	for i, key := range keys {
		values[i] = m[key]
	}
	return values
}

// getColumnarStatistics answers lists in the order of each path's columns, where the command has maps.
func getColumnarStatistics(c *call, cmd *command.GetTableColumnarStatistics) error {
	if err := c.execute(cmd); err != nil {
		return err
	}
	tables := make([]map[string]any, len(cmd.Result))
	for i, s := range cmd.Result {
		path, err := cmd.Paths[i].Rich()
		if err != nil {
			return err
		}
		var least, greatest []row.Value
		if err := cmp.Or(
			rowcodec.Convert(inOrder(s.ColumnMinValues, path.Columns), &least),
			rowcodec.Convert(inOrder(s.ColumnMaxValues, path.Columns), &greatest),
		); err != nil {
			return err
		}
		tables[i] = map[string]any{
			"column_data_weights":          inOrder(s.ColumnDataWeights, path.Columns),
			"column_non_null_value_counts": inOrder(s.ColumnNonNullValueCounts, path.Columns),
			"column_min_values":            rpcwire.CompactBounds(least, false),
			"column_max_values":            rpcwire.CompactBounds(greatest, true),
			"timestamp_total_weight":       s.TimestampTotalWeight,
			"legacy_chunks_data_weight":    s.LegacyChunksDataWeight,
			"chunk_row_count":              s.ChunkRowCount,
			"legacy_chunk_row_count":       0,
		}
	}
	return c.answerWith(tables)
}
