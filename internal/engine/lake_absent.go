package engine

import (
	"context"
	"io/fs"
	"path/filepath"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt/yson"
)

// A data directory whose tables have files may be opened without the lake. It must not then pass for
// one that has none.

func (e *Engine) inspectLake(ctx context.Context, cmd *command.InspectLake) (err error) {
	if e.HasLake() {
		return e.lake().Do(ctx, cmd)
	}
	if cmd.Folder != nil {
		cmd.Result.HasData, err = e.hasLakeFiles(ctx, cmd.Folder)
	}
	return err
}

// refuseLakeFiles fails if the instance has files that it cannot reach.
func (e *Engine) refuseLakeFiles(ctx context.Context, action string) error {
	has, err := e.hasLakeFiles(ctx, nil)
	if has {
		return errs.Generic("Cannot %s the files of the catalog's tables: open the instance with lake.Enable", action)
	}
	return err
}

// hasLakeFiles reports whether a folder of the instance's own has files; nil stands for any.
func (e *Engine) hasLakeFiles(ctx context.Context, folder *warehouse.Folder) (bool, error) {
	if e.warehouseHolds(folder) {
		return true, nil
	}
	get := &command.Get{}
	get.Path, get.Filter.Keys = command.PathOf(warehouse.Register), []string{"entry"}
	if e.dispatch(ctx, get) != nil {
		return false, ctx.Err() // no lake has been here
	}
	var groups map[string]map[string]struct {
		Value any `yson:",value"`
		Entry struct {
			Folder  warehouse.Folder `yson:"folder"`
			Managed bool             `yson:"managed"`
			Files   struct {
				Seen bool `yson:"seen"`
			} `yson:"files"`
		} `yson:"entry,attr"`
	}
	err := yson.Unmarshal(get.Result.Value, &groups)
	for _, group := range groups {
		for _, node := range group {
			entry := node.Entry
			own := entry.Managed || entry.Folder.Root == ""
			if own && entry.Files.Seen && (folder == nil || *folder == entry.Folder) {
				return true, nil
			}
		}
	}
	return false, err
}

// warehouseHolds finds files that are older than the lake's register.
func (e *Engine) warehouseHolds(folder *warehouse.Folder) bool {
	if e.config.Disk.Dir == "" || folder != nil && (folder.Root != "" || !filepath.IsLocal(folder.Path)) {
		return false
	}
	dir := filepath.Join(e.config.Disk.Dir, store.WarehouseDir)
	if folder != nil {
		dir = filepath.Join(dir, folder.Path)
	}
	return fs.ErrExist == filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			return fs.ErrExist
		}
		return err
	})
}
