package tree

import (
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// An instance has no servers of its own. A test makes plain nodes for some under //sys, and
// maintenance requests are kept in their attributes.

const (
	attrMaintenance       = "maintenance_requests"
	maxMaintenanceComment = 512
)

var serverHomes = map[yt.MaintenanceComponent]string{
	yt.MaintenanceComponentClusterNode: "//sys/cluster_nodes",
	yt.MaintenanceComponentHost:        "//sys/cluster_nodes",
	yt.MaintenanceComponentHTTPProxy:   "//sys/http_proxies",
	yt.MaintenanceComponentRPCProxy:    "//sys/rpc_proxies",
}

// maintenanceFlags names the attribute that is true while a server has a request of each type.
var maintenanceFlags = map[yt.MaintenanceType]string{
	yt.MaintenanceTypeBan:                  "banned",
	yt.MaintenanceTypeDecommission:         "decommissioned",
	yt.MaintenanceTypeDisableSchedulerJobs: "disable_scheduler_jobs",
	yt.MaintenanceTypeDisableWriteSessions: "disable_write_sessions",
	yt.MaintenanceTypeDisableTabletCells:   "disable_tablet_cells",
	yt.MaintenanceTypePendingRestart:       "pending_restart",
}

type maintenanceRequest struct {
	User      string             `yson:"user"`
	Type      yt.MaintenanceType `yson:"type"`
	Comment   string             `yson:"comment"`
	Timestamp yson.Time          `yson:"timestamp"`
}

type maintenanceRequests = map[string]maintenanceRequest // by id

func checkMaintenanceType(typ yt.MaintenanceType) error {
	if maintenanceFlags[typ] == "" {
		return errs.Generic("Error reading parameter /type: %.64q is not a type of maintenance", typ)
	}
	return nil
}

// AddMaintenance is the add_maintenance command. It returns the id of a request for each server.
func (s *Session) AddMaintenance(
	component yt.MaintenanceComponent, address string, typ yt.MaintenanceType, comment string,
) (map[string]guid.GUID, error) {
	if err := checkMaintenanceType(typ); err != nil {
		return nil, err
	}
	proxy := component == yt.MaintenanceComponentHTTPProxy || component == yt.MaintenanceComponentRPCProxy
	switch {
	case proxy && typ != yt.MaintenanceTypeBan:
		return nil, errs.Generic(`A proxy takes only maintenance of type "ban"`)
	case len(comment) > maxMaintenanceComment:
		return nil, errs.Generic("Maintenance comment is too long: the limit is %d bytes", maxMaintenanceComment)
	}
	ids := map[string]guid.GUID{}
	return ids, s.editMaintenance(component, address, func(server string, requests maintenanceRequests) {
		ids[server] = guid.New()
		requests[ids[server].String()] = maintenanceRequest{s.User(), typ, comment, yson.Time(s.Now())}
	})
}

// RemoveMaintenance is the remove_maintenance command. It counts the requests that went, by server and type.
func (s *Session) RemoveMaintenance(
	component yt.MaintenanceComponent, address string, filter yt.RemoveMaintenanceOptions,
) (map[string]map[yt.MaintenanceType]int, error) {
	if err := checkMaintenanceFilter(filter); err != nil {
		return nil, err
	}
	if filter.Mine {
		filter.RequestedBy = s.User()
	}
	counts := map[string]map[yt.MaintenanceType]int{}
	return counts, s.editMaintenance(component, address, func(server string, requests maintenanceRequests) {
		counts[server] = map[yt.MaintenanceType]int{}
		for id, r := range requests {
			if r.passes(id, filter) {
				delete(requests, id)
				counts[server][r.Type]++
			}
		}
	})
}

func checkMaintenanceFilter(filter yt.RemoveMaintenanceOptions) error {
	filtered := len(filter.IDs) > 0 || filter.Type != "" || filter.RequestedBy != "" || filter.Mine
	switch {
	case filter.All == filtered:
		return errs.Generic(`Either "all" or some of "id", "ids", "type", "user" and "mine" must be specified`)
	case filter.Mine && filter.RequestedBy != "":
		return errs.Generic(`Cannot specify both "user" and "mine"`)
	case filter.Type != "":
		return checkMaintenanceType(filter.Type)
	}
	return nil
}

func (r maintenanceRequest) passes(id string, filter yt.RemoveMaintenanceOptions) bool {
	switch {
	case filter.Type != "" && r.Type != filter.Type:
		return false
	case filter.RequestedBy != "" && r.User != filter.RequestedBy:
		return false
	}
	return len(filter.IDs) == 0 || slices.ContainsFunc(filter.IDs, func(listed guid.GUID) bool { return listed.String() == id })
}

// editMaintenance changes the requests of the servers at an address, and the flags that follow from them.
func (s *Session) editMaintenance(component yt.MaintenanceComponent, address string, edit func(string, maintenanceRequests)) error {
	servers, err := s.serversAt(component, address)
	if err != nil {
		return err
	}
	for _, n := range servers {
		if err := s.Authorize(n, Write); err != nil {
			return err
		}
		var before maintenanceRequests
		if _, err := s.DecodeAttribute(n, attrMaintenance, &before); err != nil {
			return err
		}
		after := maintenanceRequests{}
		maps.Copy(after, before)
		edit(n.Key, after)
		changed := map[string]any{attrMaintenance: after}
		for _, r := range before {
			changed[maintenanceFlags[r.Type]] = false
		}
		for _, r := range after {
			changed[maintenanceFlags[r.Type]] = true
		}
		if err := mergeAttributes(nodeObject{s, n}, changed); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) serversAt(component yt.MaintenanceComponent, address string) (servers []*Node, err error) {
	path, known := serverHomes[component]
	if !known {
		return nil, errs.Generic("Error reading parameter /component: %.64q is not a component of a cluster", component)
	}
	home, err := s.Resolve(path)
	if err != nil {
		return nil, err
	}
	for key, id := range s.children(home) {
		n := s.node(id)
		if component == yt.MaintenanceComponentHost {
			key = s.stringAttribute(n, "host")
		}
		if key == address && address != "" {
			servers = append(servers, n)
		}
	}
	if servers == nil {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "No such %s %.256q: %s does not list it", component, address, path)
	}
	return servers, nil
}
