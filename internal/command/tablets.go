package command

import (
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// Tablets names a table and some of its tablets. On the wire either index may come alone, which
// [yt.TabletRangeOptions] cannot say.
type Tablets struct {
	Path  Path `yson:"path"`
	First *int `yson:"first_tablet_index,omitempty"`
	Last  *int `yson:"last_tablet_index,omitempty"`
}

// MountTable mounts tablets.
type MountTable struct {
	Call[Empty] `yson:"-"`
	Tablets
	yt.MountTableOptions
}

// UnmountTable unmounts tablets.
type UnmountTable struct {
	Call[Empty] `yson:"-"`
	Tablets
	yt.UnmountTableOptions
}

// RemountTable puts a table's changed settings into force.
type RemountTable struct {
	Call[Empty] `yson:"-"`
	Tablets
	yt.RemountTableOptions
}

// FreezeTable freezes tablets.
type FreezeTable struct {
	Call[Empty] `yson:"-"`
	Tablets
	yt.FreezeTableOptions
}

// UnfreezeTable unfreezes tablets.
type UnfreezeTable struct {
	Call[Empty] `yson:"-"`
	Tablets
	yt.UnfreezeTableOptions
}

// ReshardTable replaces tablets.
type ReshardTable struct {
	Call[Empty] `yson:"-"`
	Tablets
	yt.ReshardTableOptions
}

// ReshardTableAutomatic runs the balancer over a table.
type ReshardTableAutomatic struct {
	Call[[]yt.NodeID] `yson:"-"`
	Tablets
	yt.ReshardTableAutomaticOptions
}

// GetTablePivotKeys lists the keys at which the tablets start.
type GetTablePivotKeys struct {
	Call[yson.RawValue] `yson:"-"`
	Path                Path `yson:"path"`
	yt.GetTablePivotKeysOptions
}

// GetTabletInfos describes tablets.
type GetTabletInfos struct {
	Call[struct {
		Tablets []yt.TabletInfo `yson:"tablets"`
	}] `yson:"-"`
	Path    Path   `yson:"path"`
	Indexes *[]int `yson:"tablet_indexes"`
	yt.GetTabletInfosOptions
}

// GetTabletErrors lists the errors of a table's tablets and replicas.
type GetTabletErrors struct {
	Call[yt.TabletErrors] `yson:"-"`
	Path                  Path `yson:"path"`
	yt.GetTabletErrorsOptions
}

func init() {
	declare[MountTable](Info{Name: "mount_table", Volatile: true})
	declare[UnmountTable](Info{Name: "unmount_table", Volatile: true})
	declare[RemountTable](Info{Name: "remount_table", Volatile: true})
	declare[FreezeTable](Info{Name: "freeze_table", Volatile: true})
	declare[UnfreezeTable](Info{Name: "unfreeze_table", Volatile: true})
	declare[ReshardTable](Info{Name: "reshard_table", Volatile: true, NoEffect: []string{"slicing_accuracy"}})
	declare[ReshardTableAutomatic](Info{Name: "reshard_table_automatic", Volatile: true})
	declare[GetTablePivotKeys](Info{Name: "get_table_pivot_keys", Only: V4})
	declare[GetTabletInfos](Info{Name: "get_tablet_infos", Only: V4, Volatile: true})
	declare[GetTabletErrors](Info{Name: "get_tablet_errors", Only: V4})
}
