package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func tablets(path ypath.Path, chosen *yt.TabletRangeOptions) command.Tablets {
	t := command.Tablets{Path: command.PathOf(path)}
	if chosen != nil {
		t.First, t.Last = &chosen.FirstTabletIndex, &chosen.LastTabletIndex
	}
	return t
}

// MountTable implements [yt.MountClient].
func (c *Calls) MountTable(ctx context.Context, path ypath.Path, options *yt.MountTableOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.MountTable{Tablets: tablets(path, o.TabletRangeOptions), MountTableOptions: o})
}

// UnmountTable implements [yt.MountClient].
func (c *Calls) UnmountTable(ctx context.Context, path ypath.Path, options *yt.UnmountTableOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.UnmountTable{Tablets: tablets(path, o.TabletRangeOptions), UnmountTableOptions: o})
}

// RemountTable implements [yt.MountClient].
func (c *Calls) RemountTable(ctx context.Context, path ypath.Path, options *yt.RemountTableOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.RemountTable{Tablets: tablets(path, o.TabletRangeOptions), RemountTableOptions: o})
}

// FreezeTable implements [yt.MountClient].
func (c *Calls) FreezeTable(ctx context.Context, path ypath.Path, options *yt.FreezeTableOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.FreezeTable{Tablets: tablets(path, o.TabletRangeOptions), FreezeTableOptions: o})
}

// UnfreezeTable implements [yt.MountClient].
func (c *Calls) UnfreezeTable(ctx context.Context, path ypath.Path, options *yt.UnfreezeTableOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.UnfreezeTable{Tablets: tablets(path, o.TabletRangeOptions), UnfreezeTableOptions: o})
}

// ReshardTable implements [yt.MountClient].
func (c *Calls) ReshardTable(ctx context.Context, path ypath.Path, options *yt.ReshardTableOptions) error {
	o := ptr.Value(options)
	return c.do(ctx, &command.ReshardTable{Tablets: tablets(path, o.TabletRangeOptions), ReshardTableOptions: o})
}

// ReshardTableAutomatic implements [yt.MountClient].
func (c *Calls) ReshardTableAutomatic(ctx context.Context, path ypath.Path, options *yt.ReshardTableAutomaticOptions) ([]yt.NodeID, error) {
	cmd := &command.ReshardTableAutomatic{Tablets: tablets(path, nil), ReshardTableAutomaticOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// GetTablePivotKeys implements [yt.MountClient].
func (c *Calls) GetTablePivotKeys(ctx context.Context, path ypath.Path, result any, options *yt.GetTablePivotKeysOptions) error {
	cmd := &command.GetTablePivotKeys{Path: command.PathOf(path), GetTablePivotKeysOptions: ptr.Value(options)}
	if err := c.do(ctx, cmd); err != nil {
		return err
	}
	return yson.Unmarshal(cmd.Result, result)
}

// GetTabletInfos implements [yt.MountClient].
func (c *Calls) GetTabletInfos(ctx context.Context, path ypath.Path, indexes []int, options *yt.GetTabletInfosOptions) ([]yt.TabletInfo, error) {
	cmd := &command.GetTabletInfos{Path: command.PathOf(path), Indexes: &indexes, GetTabletInfosOptions: ptr.Value(options)}
	err := c.do(ctx, cmd)
	return cmd.Result.Tablets, err
}

// GetTabletErrors implements [yt.MountClient].
func (c *Calls) GetTabletErrors(ctx context.Context, path ypath.Path, options *yt.GetTabletErrorsOptions) (*yt.TabletErrors, error) {
	cmd := &command.GetTabletErrors{Path: command.PathOf(path), GetTabletErrorsOptions: ptr.Value(options)}
	return resultOrNil(&cmd.Result, c.do(ctx, cmd))
}
