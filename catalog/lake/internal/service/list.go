package service

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
)

func (c caller) listPartitions(ctx context.Context, cmd *command.ListLakePartitions) error {
	set, err := c.files(ctx, cmd.Table, tableformat.AsOf{})
	if err != nil {
		return err
	}
	defer set.table.release()
	if err := set.List(ctx); err != nil {
		return set.table.discreet(err)
	}
	for _, p := range set.table.Table.Partitions {
		if err := set.mayRead(p.Name); err != nil {
			return err
		}
	}
	if set.table.log() != nil { // older files may be partitioned by any column
		if err := set.mayRead(set.table.closed...); err != nil {
			return err
		}
	}
	index, list := map[string]int{}, []command.LakePartition{}
	for _, f := range set.Files {
		if len(f.Values) == 0 {
			continue
		}
		if _, known := index[f.Path]; !known {
			p := command.LakePartition{Path: f.Path, Values: map[string]string{}}
			for _, cell := range f.Values {
				if !cell.Value.IsNull() {
					p.Values[cell.Name] = cell.Value.Bytes()
				}
			}
			index[f.Path] = len(list)
			list = append(list, p)
		}
		p := &list[index[f.Path]]
		p.Files++
		p.Bytes += f.Size
	}
	slices.SortFunc(list, func(a, b command.LakePartition) int { return strings.Compare(a.Path, b.Path) })
	cmd.Result = list
	return nil
}

func (c caller) listSnapshots(ctx context.Context, cmd *command.ListLakeSnapshots) error {
	t, err := c.open(ctx, cmd.Table, yt.PermissionRead)
	if err != nil {
		return err
	}
	if t.log() == nil {
		return errors.New("only an Iceberg, Delta Lake or Hudi table has snapshots")
	}
	cmd.Result = []command.LakeSnapshot{}
	err = c.viewFolder(t, func(dir storage.Dir) error {
		if err := c.recount(t, dir); err != nil {
			return err
		}
		snapshots, current, _, err := c.ownSnapshots(t, dir)
		for _, s := range snapshots {
			cmd.Result = append(cmd.Result, command.LakeSnapshot{
				ID: s.ID, ParentID: s.ParentID, Time: s.Time, Current: s.ID == current, Summary: t.discreetSummary(s.Summary),
			})
		}
		return err
	})
	return t.discreet(err)
}
