package yt

import (
	"context"

	"github.com/miniyt/miniyt/yt/guid"
)

// UpkeepClient has the commands of those who run a cluster.
type UpkeepClient interface {
	sealed
	// CheckClusterLiveness fails unless what the options name is healthy. They must name something.
	CheckClusterLiveness(ctx context.Context, options *CheckClusterLivenessOptions) error
	// TransferAccountResources moves limits between accounts. The delta has the form of @resource_limits.
	TransferAccountResources(
		ctx context.Context, source, destination string, delta any, options *TransferAccountResourcesOptions,
	) error
	// TransferPoolResources moves guarantees and limits between two pools of a tree. The delta is a map
	// of strong_guarantee_resources, resource_flow, burst_guarantee_resources, max_operation_count and
	// max_running_operation_count.
	TransferPoolResources(
		ctx context.Context, source, destination, poolTree string, delta any, options *TransferPoolResourcesOptions,
	) error
	// AddMaintenance adds a request to @maintenance_requests of a node or a proxy that //sys lists.
	AddMaintenance(
		ctx context.Context, component MaintenanceComponent, address string, typ MaintenanceType, comment string,
		options *AddMaintenanceOptions,
	) (*AddMaintenanceResponse, error)
	// RemoveMaintenance removes the requests that pass every filter of the options, and counts them by type.
	RemoveMaintenance(
		ctx context.Context, component MaintenanceComponent, address string, options *RemoveMaintenanceOptions,
	) (map[MaintenanceType]int, error)
}

// CheckClusterLivenessOptions are the options of [UpkeepClient.CheckClusterLiveness].
type CheckClusterLivenessOptions struct {
	CheckCypressRoot          bool `yson:"check_cypress_root,omitempty"`
	CheckSecondaryMasterCells bool `yson:"check_secondary_master_cells,omitempty"`
	// CheckTabletCellBundle names a bundle.
	CheckTabletCellBundle *string `yson:"check_tablet_cell_bundle,omitempty"`
}

// TransferAccountResourcesOptions are the options of [UpkeepClient.TransferAccountResources].
type TransferAccountResourcesOptions struct {
	*MutatingOptions
}

// TransferPoolResourcesOptions are the options of [UpkeepClient.TransferPoolResources].
type TransferPoolResourcesOptions struct {
	*MutatingOptions
}

// MaintenanceComponent is the kind of server that a maintenance request is for.
type MaintenanceComponent string

// The kinds of server. A host stands for all the cluster nodes whose @host it is.
const (
	MaintenanceComponentClusterNode MaintenanceComponent = "cluster_node"
	MaintenanceComponentHTTPProxy   MaintenanceComponent = "http_proxy"
	MaintenanceComponentRPCProxy    MaintenanceComponent = "rpc_proxy"
	MaintenanceComponentHost        MaintenanceComponent = "host"
)

// MaintenanceType is what a maintenance request asks for.
type MaintenanceType string

// The types of request. A proxy can only be banned.
const (
	MaintenanceTypeBan                  MaintenanceType = "ban"
	MaintenanceTypeDecommission         MaintenanceType = "decommission"
	MaintenanceTypeDisableSchedulerJobs MaintenanceType = "disable_scheduler_jobs"
	MaintenanceTypeDisableWriteSessions MaintenanceType = "disable_write_sessions"
	MaintenanceTypeDisableTabletCells   MaintenanceType = "disable_tablet_cells"
	MaintenanceTypePendingRestart       MaintenanceType = "pending_restart"
)

// AddMaintenanceOptions are the options of [UpkeepClient.AddMaintenance].
type AddMaintenanceOptions struct{}

// AddMaintenanceResponse names a new request. For a host, whose nodes get one each, its ID is zero.
type AddMaintenanceResponse struct {
	ID guid.GUID `yson:"id"`
}

// RemoveMaintenanceOptions are the options of [UpkeepClient.RemoveMaintenance]. Give All or a filter.
type RemoveMaintenanceOptions struct {
	IDs  []guid.GUID     `yson:"ids,omitempty"`
	Type MaintenanceType `yson:"type,omitempty"`
	// RequestedBy is the user who added the requests, and Mine means the caller.
	RequestedBy string `yson:"user,omitempty"`
	Mine        bool   `yson:"mine,omitempty"`
	All         bool   `yson:"all,omitempty"`
}
