package miniyt

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func (h *handle) Catalog() *catalog.Catalog {
	if e, local := client.DriverOf(h).(*engine.Engine); local && !e.HasLake() {
		return catalog.New(h)
	}
	return catalog.New(h, warehouse.WithFiles(lakeFiles{h}))
}

// lakeFiles reaches the files of the catalog by commands, so that it serves a dialled client too.
type lakeFiles struct{ client client.Backed }

// do runs cmd. A real cluster lacks it, and so has no files.
func (f lakeFiles) do(ctx context.Context, cmd command.Command) error {
	if err := client.Do(ctx, f.client, cmd); !errors.Is(err, yterrors.CodeNoSuchMethod) {
		return err
	}
	return nil
}

func (f lakeFiles) Site(ctx context.Context) (warehouse.Site, error) {
	cmd := &command.InspectLake{}
	err := f.do(ctx, cmd)
	return cmd.Result.Site, err
}

func (f lakeFiles) URI(ctx context.Context, folder warehouse.Folder) (string, error) {
	cmd := &command.InspectLake{Locate: &folder}
	err := f.do(ctx, cmd)
	return cmd.Result.URI, err
}

func (f lakeFiles) HasData(ctx context.Context, folder warehouse.Folder) (bool, error) {
	cmd := &command.InspectLake{Folder: &folder}
	err := f.do(ctx, cmd)
	return cmd.Result.HasData, err
}

func (f lakeFiles) Sweep(ctx context.Context, folder warehouse.Folder) error {
	return f.do(ctx, &command.SettleLake{Folder: folder})
}

func (f lakeFiles) Redefine(ctx context.Context, database, table string) error {
	return f.do(ctx, &command.SettleLake{Table: database + "." + table})
}
