package command

import (
	"context"

	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// LakeFiles is a [warehouse.Files] that reaches the files by running commands.
type LakeFiles func(context.Context, Command) error

// Site implements [warehouse.Files].
func (do LakeFiles) Site(ctx context.Context) (warehouse.Site, error) {
	cmd := &InspectLake{}
	err := do(ctx, cmd)
	return cmd.Result.Site, err
}

// URI implements [warehouse.Files].
func (do LakeFiles) URI(ctx context.Context, folder warehouse.Folder) (string, error) {
	cmd := &InspectLake{Locate: &folder}
	err := do(ctx, cmd)
	return cmd.Result.URI, err
}

// HasData implements [warehouse.Files].
func (do LakeFiles) HasData(ctx context.Context, folder warehouse.Folder) (bool, error) {
	cmd := &InspectLake{Folder: &folder}
	err := do(ctx, cmd)
	return cmd.Result.HasData, err
}

// Sweep implements [warehouse.Files].
func (do LakeFiles) Sweep(ctx context.Context, folder warehouse.Folder) error {
	return do(ctx, &SettleLake{Folder: folder})
}

// Redefine implements [warehouse.Files].
func (do LakeFiles) Redefine(ctx context.Context, database, table string) error {
	return do(ctx, &SettleLake{Table: database + "." + table})
}
