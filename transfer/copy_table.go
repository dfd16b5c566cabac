package transfer

import (
	"context"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/datafile"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func (c *copier) copyTable(ctx context.Context, n *node) error {
	var info tableInfo
	if err := c.from.GetNode(ctx, c.source+n.suffix, &info, &yt.GetNodeOptions{Attributes: tableAttributes}); err != nil {
		return err
	}
	if info.Dynamic {
		return c.copyDynamic(ctx, n, &info)
	}
	return c.copyStatic(ctx, n)
}

func (c *copier) copyStatic(ctx context.Context, n *node) error {
	tx, pinned, err := pin(ctx, c.from, c.source+n.suffix)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Abort() }() // it wrote nothing, and would expire
	var info struct {
		tableInfo
		Mode string `yson:"schema_mode,attr"`
	}
	if err := tx.GetNode(ctx, pinned, &info, &yt.GetNodeOptions{Attributes: append([]string{"schema_mode"}, tableAttributes...)}); err != nil {
		return err
	}
	path := &ypath.Rich{Path: c.stage.root + n.suffix}
	if info.Mode != "weak" {
		n.create["schema"] = info.Schema
	} else if info.Schema.KeyCount() > 0 {
		path.SetSortColumns(info.Schema.SortColumns())
	}
	if err := c.create(ctx, n); err != nil {
		return err
	}
	rows, err := readStored(ctx, tx.(client.Backed), pinned, yt.ReadTableOptions{})
	if err != nil {
		return err
	}
	defer rows.Close()
	counted := &tally{src: rows, without: generatedColumns(info.Schema), report: func(rows int64) { c.report(n, rows, 0) }}
	if err := writeStatic(ctx, c.stage.c, path, datafile.Named(counted, &info.Schema)); err != nil {
		return err
	}
	var stored int64
	if err := c.stage.c.GetNode(ctx, path.Path.Attr("row_count"), &stored, nil); err != nil {
		return err
	}
	c.total.Rows += stored
	return sameCount("rows", info.RowCount, stored)
}

var dynamicSettings = []string{
	"atomicity", "commit_ordering", "in_memory_mode", "enable_dynamic_store_read", "mount_config",
	"min_data_ttl", "max_data_ttl", "min_data_versions", "max_data_versions",
}

// addDynamicSettings gives the copy the tablets of the source, and in an ordered table its row indexes.
func (c *copier) addDynamicSettings(ctx context.Context, n *node, info *tableInfo) error {
	path := c.source + n.suffix
	found, err := c.readAttributes(ctx, c.from, path, dynamicSettings...)
	if err != nil {
		return err
	}
	for name, value := range found {
		n.create[name] = value
	}
	n.create["dynamic"], n.create["schema"] = true, info.Schema
	if info.Schema.KeyCount() > 0 {
		found, err = c.readAttributes(ctx, c.from, path, "pivot_keys")
		n.create["pivot_keys"] = found["pivot_keys"]
		return err
	}
	var tablets []struct {
		Trimmed int64 `yson:"trimmed_row_count"`
	}
	if err := c.from.GetNode(ctx, path.Attr("tablets"), &tablets, nil); err != nil {
		return err
	}
	trimmed := make([]int64, len(tablets))
	for i := range tablets {
		trimmed[i] = tablets[i].Trimmed
	}
	n.create["tablet_count"], n.create["trimmed_row_counts"] = len(tablets), trimmed
	return nil
}

func (c *copier) copyDynamic(ctx context.Context, n *node, info *tableInfo) error {
	if info.State != yt.TabletMounted && info.State != yt.TabletFrozen && info.State != yt.TabletUnmounted {
		return failure("Its tablets are in the state %q; mount or unmount all of them", info.State)
	}
	if err := c.addDynamicSettings(ctx, n, info); err != nil {
		return err
	}
	if err := c.create(ctx, n); err != nil {
		return err
	}
	if err := c.stage.mount(ctx, n.suffix, info.State); err != nil {
		return err
	}
	rows, err := readDynamic(ctx, c.from, c.source+n.suffix, info)
	if err != nil {
		return err
	}
	defer rows.Close()
	to, path := c.stage.c, c.stage.root+n.suffix
	var options yt.InsertRowsOptions
	if err := to.GetNode(ctx, path.Attr("atomicity"), &options.Atomicity, nil); err != nil {
		return err
	}
	counted := &tally{src: rows, without: append(generatedColumns(info.Schema), rowIndex), report: func(rows int64) { c.report(n, rows, 0) }}
	insert := func(batch []any) error { return to.InsertRows(ctx, path, batch, &options) }
	if err := inBatches(datafile.Named(counted, &info.Schema), info.Schema, insert); err != nil {
		return err
	}
	copied, err := readDynamic(ctx, to, path, &tableInfo{State: yt.TabletMounted})
	if err != nil {
		return err
	}
	stored, err := countRows(copied)
	if err != nil {
		return err
	}
	c.total.Rows += stored
	return sameCount("rows", counted.rows, stored)
}
