package engine

import (
	"context"
	"encoding/base64"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// maxPartitions bounds the answer of partition_tables.
const maxPartitions = 100_000

func init() {
	handle((*Engine).getTableColumnarStatistics)
	handle((*Engine).partitionTables)
	handle((*Engine).readTablePartition)
}

// withTables calls fn with the rich form and the selection of each path, all from one snapshot.
func (e *Engine) withTables(cmd command.Command, given []command.Path, fn func([]ypath.Rich, []tableRead) error) error {
	if given == nil {
		return errs.MissingParameter("paths")
	}
	lease := e.store.Lease()
	defer lease.Close()
	return e.read(cmd, func(s *tree.Session) (err error) {
		paths, reads := make([]ypath.Rich, len(given)), make([]tableRead, len(given))
		for i := range given {
			if paths[i], err = given[i].Rich(); err != nil {
				return err
			}
			if reads[i], err = e.selectTable(s, paths[i], nil); err != nil {
				return err
			}
		}
		return fn(paths, reads)
	})
}

func (e *Engine) getTableColumnarStatistics(_ context.Context, cmd *command.GetTableColumnarStatistics) error {
	return e.withTables(cmd, cmd.Paths, func(paths []ypath.Rich, reads []tableRead) (err error) {
		cmd.Result = make([]yt.ColumnarStatistics, len(reads))
		for i, r := range reads {
			columns := paths[i].Columns
			if columns == nil {
				columns = row.ColumnNames(r.Schema())
				if len(columns) == 0 {
					return errs.Generic("Table %s has no schema, so its path needs column selectors", paths[i].Path)
				}
			}
			if cmd.Result[i], err = columnarStatistics(r.Selection, columns); err != nil {
				return err
			}
			if r.tableNode.Dynamic {
				const timestampWeight = 8
				cmd.Result[i].TimestampTotalWeight = new(timestampWeight * r.Rows())
			}
		}
		return nil
	})
}

func columnarStatistics(selection *static.Selection, columns []string) (yt.ColumnarStatistics, error) {
	touched, _ := selection.Chunks()
	answer := yt.ColumnarStatistics{
		ColumnDataWeights: map[string]int64{}, ColumnNonNullValueCounts: map[string]int64{},
		ColumnMinValues: map[string]any{}, ColumnMaxValues: map[string]any{}, ChunkRowCount: new(touched.Stats().Rows),
	}
	all, err := selection.Statistics(columns)
	for i, stats := range all {
		name := columns[i]
		answer.ColumnDataWeights[name], answer.ColumnNonNullValueCounts[name] = stats.Weight, stats.NonNulls
		if stats.NonNulls > 0 && !stats.Unbounded {
			// Only a list or a map can fail to convert, and bounds are scalars.
			answer.ColumnMinValues[name], _ = rowcodec.ToAny(stats.Min)
			answer.ColumnMaxValues[name], _ = rowcodec.ToAny(stats.Max)
		}
	}
	return answer, err
}

func (e *Engine) partitionTables(ctx context.Context, cmd *command.PartitionTables) error {
	return e.withTables(cmd, cmd.Paths, func(paths []ypath.Rich, reads []tableRead) error {
		inputs := make(static.Partition, len(reads))
		for i, r := range reads {
			inputs[i] = r.Selection
			if cmd.EnableCookies && !r.Schema().Equal(*reads[0].Schema()) {
				return errs.Generic(`miniyt supports "enable_cookies" only for tables of one schema`)
			}
			// These ranges are keys, or follow the keys of the other tables.
			if t := r.tableNode; t.Dynamic || cmd.PartitionMode == yt.PartitionModeSorted {
				if err := t.authorizeKey(t.Schema.KeyCount()); err != nil {
					return err
				}
			}
		}
		partitions, err := partition(ctx, inputs, &cmd.PartitionTablesOptions)
		if err != nil {
			return err
		}
		cmd.Result.Partitions = make([]yt.TablePartition, len(partitions))
		for i, p := range partitions {
			if cmd.Result.Partitions[i], err = e.describePartition(p, paths, reads, cmd.EnableCookies); err != nil {
				return err
			}
		}
		return nil
	})
}

func partition(ctx context.Context, inputs static.Partition, o *yt.PartitionTablesOptions) (partitions []static.Partition, err error) {
	weight, limit := o.DataWeightPerPartition, int64(maxPartitions)
	if o.MaxPartitionCount != nil {
		limit = min(limit, int64(*o.MaxPartitionCount))
	}
	if weight <= 0 || limit <= 0 {
		return nil, errs.Generic("Parameter /data_weight_per_partition is required; it and /max_partition_count must be positive")
	}
	least := (inputs.Weight() + limit - 1) / limit
	if adjust := o.AdjustDataWeightPerPartition; adjust == nil || *adjust {
		weight = max(weight, least)
	}
	tooMany := errs.Generic("Maximum partition count exceeded: the limit is %d", limit)
	if weight < least && inputs.Rows() > maxPartitions {
		return nil, tooMany
	}
	switch o.PartitionMode {
	case "", yt.PartitionModeUnordered, yt.PartitionModeOrdered:
		partitions = static.PartitionInOrder(inputs, weight)
	case yt.PartitionModeSorted:
		partitions, err = static.PartitionByKey(ctx, inputs, inputs.CommonKey(), weight)
	default:
		err = errs.Generic("Unknown partition_mode %q", o.PartitionMode)
	}
	if int64(len(partitions)) > limit {
		return nil, tooMany
	}
	return partitions, err
}

// cookieTable is one table's share of a partition. A cookie grants nothing: reading checks permissions.
type cookieTable struct {
	Index    int        `yson:"index"`
	Path     ypath.Rich `yson:"path"`
	Revision uint64     `yson:"revision"`
}

func (e *Engine) describePartition(p static.Partition, paths []ypath.Rich, reads []tableRead, withCookie bool) (d yt.TablePartition, err error) {
	var cookie []cookieTable
	d.AggregateStatistics = yt.PartitionStatistics{DataWeight: p.Weight(), RowCount: p.Rows()}
	for i, share := range p {
		if len(share.Spans) == 0 {
			continue
		}
		path, t := paths[i], reads[i].tableNode
		path.Ranges = nil
		for _, span := range share.Spans {
			rows, err := reads[i].rangeOf(blockCache.of(e), span)
			if err != nil {
				return d, err
			}
			path.AddRange(rows)
		}
		touched, _ := share.Chunks()
		d.AggregateStatistics.ChunkCount += touched.Stats().Chunks
		d.TableRanges = append(d.TableRanges, path)
		path.Path, path.TransactionID = ypath.Path("#"+t.node.ID().String()), t.session.Transaction()
		cookie = append(cookie, cookieTable{i, path, t.session.ContentRevision(t.node)})
	}
	if withCookie {
		d.Cookie, err = yson.MarshalFormat(cookie, yson.FormatBinary)
		d.Cookie = base64.RawURLEncoding.AppendEncode(nil, d.Cookie)
	}
	return d, err
}

func (e *Engine) readTablePartition(ctx context.Context, cmd *command.ReadTablePartition) error {
	var cookie []cookieTable
	data, err := base64.RawURLEncoding.DecodeString(cmd.Cookie)
	if err != nil || yson.Unmarshal(data, &cookie) != nil || len(cookie) == 0 {
		return errs.Generic("Parameter /cookie is not a cookie of partition_tables")
	}
	cmd.Result.Stream, err = e.openRows(cmd, func(s *tree.Session) (row.Stream, error) {
		var streams []row.Stream
		for _, share := range cookie {
			rows, err := e.openShare(ctx, s, share, ptr.Value(cmd.ControlAttributes))
			if err != nil {
				for _, opened := range streams {
					_ = opened.Close() // it has read nothing
				}
				return nil, err
			}
			streams = append(streams, rows)
		}
		return withEndMark(static.Chain(streams), ptr.Value(cmd.ControlAttributes)), nil
	})
	return err
}

func (e *Engine) openShare(ctx context.Context, s *tree.Session, share cookieTable, asked yt.ControlAttributes) (row.Stream, error) {
	r, err := e.selectColumns(s, share.Path, false)
	if err != nil {
		return nil, err
	}
	if t := r.tableNode; t.session.ContentRevision(t.node) != share.Revision {
		return nil, errs.Generic("Table %s has changed since it was partitioned", t.session.Path(t.node))
	}
	o, err := e.openTable(ctx, r, share.Path, readControl{asked, int64(share.Index)})
	return o.Stream, err
}
