package client

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// WriteTable implements [yt.TableClient].
func (c *Calls) WriteTable(ctx context.Context, path ypath.YPath, options *yt.WriteTableOptions) (yt.TableWriter, error) {
	cmd := &command.WriteTable{Path: command.PathOf(path), WriteTableOptions: ptr.Value(options)}
	if _, err := cmd.Path.Rich(); err != nil {
		return nil, err
	}
	return c.rowWriter(ctx, cmd), nil
}

// rowWriter returns a writer whose rows are the input of cmd.
func (c *Calls) rowWriter(ctx context.Context, cmd command.Command) *tableWriter {
	return &tableWriter{ctx: ctx, filling: new(rowBatch), send: func(ctx context.Context, rows row.Source) error {
		cmd.Request().Rows = rows
		return c.do(ctx, cmd)
	}}
}

// ReadTable implements [yt.TableClient].
func (c *Calls) ReadTable(ctx context.Context, path ypath.YPath, options *yt.ReadTableOptions) (yt.TableReader, error) {
	cmd := &command.ReadTable{Path: command.PathOf(path), ReadTableOptions: ptr.Value(options)}
	return c.read(ctx, cmd)
}

// ReadBlobTable implements [yt.TableClient].
func (c *Calls) ReadBlobTable(ctx context.Context, path ypath.YPath, options *yt.ReadBlobTableOptions) (io.ReadCloser, error) {
	cmd := &command.ReadBlobTable{Path: command.PathOf(path), ReadBlobTableOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.ReadCloser, err
}

// AlterTable implements [yt.TableClient].
func (c *Calls) AlterTable(ctx context.Context, path ypath.Path, options *yt.AlterTableOptions) error {
	return c.do(ctx, &command.AlterTable{Path: command.PathOf(path), AlterTableOptions: ptr.Value(options)})
}

// GetTableColumnarStatistics implements [yt.TableClient].
func (c *Calls) GetTableColumnarStatistics(
	ctx context.Context, paths []ypath.YPath, options *yt.GetTableColumnarStatisticsOptions,
) ([]yt.ColumnarStatistics, error) {
	cmd := &command.GetTableColumnarStatistics{
		Paths: command.PathsOf(paths), GetTableColumnarStatisticsOptions: ptr.Value(options),
	}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// PartitionTables implements [yt.TableClient].
func (c *Calls) PartitionTables(ctx context.Context, paths []ypath.YPath, options *yt.PartitionTablesOptions) (yt.TablePartitions, error) {
	cmd := &command.PartitionTables{Paths: command.PathsOf(paths), PartitionTablesOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// ReadTablePartition implements [yt.TableClient].
func (c *Calls) ReadTablePartition(ctx context.Context, cookie []byte, options *yt.ReadTablePartitionOptions) (yt.TableReader, error) {
	cmd := &command.ReadTablePartition{Cookie: string(cookie), ReadTablePartitionOptions: ptr.Value(options)}
	return c.read(ctx, cmd)
}
