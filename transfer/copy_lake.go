package transfer

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// refuseLakeTable fails for the node of a catalog table whose files are the source instance's own. They
// are not in Cypress, so the copy would be an empty table.
func (c *copier) refuseLakeTable(ctx context.Context, found attributes) error {
	var definition struct {
		Folder warehouse.Folder `yson:"folder"`
		Table  struct {
			Type catalog.TableType `yson:"type"`
		} `yson:"table"`
	}
	raw, ok := found["definition"]
	if !ok || yson.Unmarshal(raw, &definition) != nil {
		return nil
	}
	inWarehouse := definition.Table.Type == catalog.External && definition.Folder.Root == ""
	if definition.Table.Type != catalog.Managed && !inWarehouse {
		return nil
	}
	cmd := &command.InspectLake{Folder: &definition.Folder}
	err := client.Do(ctx, c.from, cmd)
	if errors.Is(err, yterrors.CodeNoSuchMethod) {
		return nil // a real cluster keeps no files
	}
	if err == nil && cmd.Result.HasData {
		return errs.Generic("It is a table of the catalog, whose files a copy cannot carry: move the whole instance " +
			"by a backup, or copy the rows to a static table and leave the catalog out")
	}
	return err
}
