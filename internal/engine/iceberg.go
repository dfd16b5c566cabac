package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle(icebergCatalog[*command.ReadIcebergCatalog])
	handle(icebergCatalog[*command.ChangeIcebergCatalog])
}

func icebergCatalog[C command.Command](e *Engine, ctx context.Context, cmd C) error {
	err := needsLake(e, ctx, cmd)
	if !e.HasLake() {
		return yterrors.Convert(err).With(command.IcebergFaultAttribute, string(command.IcebergUnsupported))
	}
	return err
}
