package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
)

// CheckClusterLiveness implements [yt.UpkeepClient].
func (c *Calls) CheckClusterLiveness(ctx context.Context, options *yt.CheckClusterLivenessOptions) error {
	return c.do(ctx, &command.CheckClusterLiveness{CheckClusterLivenessOptions: ptr.Value(options)})
}

// TransferAccountResources implements [yt.UpkeepClient].
func (c *Calls) TransferAccountResources(
	ctx context.Context, source, destination string, delta any, options *yt.TransferAccountResourcesOptions,
) error {
	raw, err := yson.MarshalFormat(delta, yson.FormatBinary)
	if err != nil {
		return err
	}
	return c.do(ctx, &command.TransferAccountResources{
		Source: source, Destination: destination, Delta: raw, TransferAccountResourcesOptions: ptr.Value(options),
	})
}

// TransferPoolResources implements [yt.UpkeepClient].
func (c *Calls) TransferPoolResources(
	ctx context.Context, source, destination, poolTree string, delta any, options *yt.TransferPoolResourcesOptions,
) error {
	raw, err := yson.MarshalFormat(delta, yson.FormatBinary)
	if err != nil {
		return err
	}
	return c.do(ctx, &command.TransferPoolResources{
		Source: source, Destination: destination, PoolTree: poolTree, Delta: raw,
		TransferPoolResourcesOptions: ptr.Value(options),
	})
}

// AddMaintenance implements [yt.UpkeepClient].
func (c *Calls) AddMaintenance(
	ctx context.Context, component yt.MaintenanceComponent, address string, typ yt.MaintenanceType, comment string,
	_ *yt.AddMaintenanceOptions,
) (*yt.AddMaintenanceResponse, error) {
	cmd := &command.AddMaintenance{
		Maintained: command.Maintained{Component: component, Address: address}, Type: typ, Comment: comment,
	}
	err := c.do(ctx, cmd)
	return resultOrNil(&yt.AddMaintenanceResponse{ID: cmd.Result["id"]}, err)
}

// RemoveMaintenance implements [yt.UpkeepClient].
func (c *Calls) RemoveMaintenance(
	ctx context.Context, component yt.MaintenanceComponent, address string, options *yt.RemoveMaintenanceOptions,
) (counts map[yt.MaintenanceType]int, err error) {
	cmd := &command.RemoveMaintenance{
		Maintained: command.Maintained{Component: component, Address: address}, RemoveMaintenanceOptions: ptr.Value(options),
	}
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	err = yson.Unmarshal(cmd.Result, &counts)
	return counts, err
}
