package table

import (
	"context"
	"encoding/base64"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// GetTableColumnarStatistics serves get_table_columnar_statistics.
func (sv *Service) GetTableColumnarStatistics(_ context.Context, reads []Read, cmd *command.GetTableColumnarStatistics) (err error) {
	cmd.Result = make([]yt.ColumnarStatistics, len(reads))
	for i, r := range reads {
		columns := r.Path.Columns
		if columns == nil {
			columns = row.ColumnNames(r.Schema())
			if len(columns) == 0 {
				return errs.Generic("Table %s has no schema, so its path needs column selectors", r.Path.Path)
			}
		}
		if cmd.Result[i], err = r.ColumnarStatistics(columns); err != nil {
			return err
		}
		if r.of.Dynamic {
			const timestampWeight = 8
			cmd.Result[i].TimestampTotalWeight = new(timestampWeight * r.Rows())
		}
	}
	return nil
}

// PartitionTables serves partition_tables.
func (sv *Service) PartitionTables(ctx context.Context, reads []Read, cmd *command.PartitionTables) error {
	inputs := make(static.Partition, len(reads))
	for i, r := range reads {
		inputs[i] = r.Selection
		if cmd.EnableCookies && !r.Schema().Equal(*reads[0].Schema()) {
			return errs.Generic(`miniyt supports "enable_cookies" only for tables of one schema`)
		}
		// These ranges are keys, or follow the keys of the other tables.
		if t := r.of; t.Dynamic || cmd.PartitionMode == yt.PartitionModeSorted {
			if err := t.authorizeKey(t.Schema.KeyCount()); err != nil {
				return err
			}
		}
	}
	partitions, err := inputs.Split(ctx, &cmd.PartitionTablesOptions)
	if err != nil {
		return err
	}
	cmd.Result.Partitions = make([]yt.TablePartition, len(partitions))
	for i, p := range partitions {
		if cmd.Result.Partitions[i], err = sv.describePartition(p, reads, cmd.EnableCookies); err != nil {
			return err
		}
	}
	return nil
}

// cookieTable is one table's share of a partition. A cookie grants nothing: reading checks permissions.
type cookieTable struct {
	Index    int        `yson:"index"`
	Path     ypath.Rich `yson:"path"`
	Revision uint64     `yson:"revision"`
}

func (sv *Service) describePartition(p static.Partition, reads []Read, withCookie bool) (answer yt.TablePartition, err error) {
	var cookie []cookieTable
	answer.AggregateStatistics = yt.PartitionStatistics{DataWeight: p.Weight(), RowCount: p.Rows()}
	for i, share := range p {
		if len(share.Spans) == 0 {
			continue
		}
		path, t := reads[i].Path, reads[i].of
		path.Ranges = nil
		for _, span := range share.Spans {
			rows, err := reads[i].rangeOf(sv.blocks, span)
			if err != nil {
				return answer, err
			}
			path.AddRange(rows)
		}
		touched, _ := share.Chunks()
		answer.AggregateStatistics.ChunkCount += touched.Stats().Chunks
		answer.TableRanges = append(answer.TableRanges, path)
		path.Path, path.TransactionID = ypath.Path("#"+t.Node.ID().String()), t.Session.Transaction()
		cookie = append(cookie, cookieTable{i, path, t.Session.ContentRevision(t.Node)})
	}
	if withCookie {
		answer.Cookie, err = yson.MarshalFormat(cookie, yson.FormatBinary)
		answer.Cookie = base64.RawURLEncoding.AppendEncode(nil, answer.Cookie)
	}
	return answer, err
}

// OpenPartition returns the rows of the partition that a cookie stands for.
func (sv *Service) OpenPartition(ctx context.Context, s *tree.Session, encoded string, asked yt.ControlAttributes) (row.Stream, error) {
	var cookie []cookieTable
	data, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || yson.Unmarshal(data, &cookie) != nil || len(cookie) == 0 {
		return nil, errs.Generic("Parameter /cookie is not a cookie of partition_tables")
	}
	var streams []row.Stream
	for _, share := range cookie {
		rows, err := sv.openShare(ctx, s, share, asked)
		if err != nil {
			for _, opened := range streams {
				_ = opened.Close() // it has read nothing
			}
			return nil, err
		}
		streams = append(streams, rows)
	}
	return static.WithEndMark(static.Chain(streams), asked), nil
}

func (sv *Service) openShare(ctx context.Context, s *tree.Session, share cookieTable, asked yt.ControlAttributes) (row.Stream, error) {
	r, err := sv.SelectColumns(s, share.Path, false)
	if err != nil {
		return nil, err
	}
	if t := r.of; t.Session.ContentRevision(t.Node) != share.Revision {
		return nil, errs.Generic("Table %s has changed since it was partitioned", t.Session.Path(t.Node))
	}
	o, err := sv.Open(ctx, r, Control{asked, int64(share.Index)})
	return o.Stream, err
}
