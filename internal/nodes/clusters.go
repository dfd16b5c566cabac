package nodes

import (
	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Clusters are the other clusters that an instance knows, by name.
type Clusters map[string]command.Driver

// Host is what every type of node needs from the host of its tree.
type Host interface {
	Clusters() Clusters
}

// ClustersOf returns the clusters that the instance of a session knows.
func ClustersOf(s *tree.Session) Clusters { return s.Host().(Host).Clusters() }

// ClusterName returns what this instance is called.
func ClusterName(s *tree.Session) string {
	name := tree.ClusterName
	if sys, err := s.AsRoot().Resolve("//sys"); err == nil {
		_, _ = s.DecodeAttribute(sys, "cluster_name", &name) // a value that is no string names nothing
	}
	return name
}

// Find returns the driver of another cluster.
func (c Clusters) Find(name string) (command.Driver, error) {
	if driver := c[name]; driver != nil {
		return driver, nil
	}
	return nil, errs.Generic("No such cluster %.256q: register it with miniyt.Cluster", name)
}

// IsLocal reports whether the name of a cluster stands for this instance.
func (c Clusters) IsLocal(s *tree.Session, name string) bool {
	if _, registered := c[name]; registered {
		return false
	}
	own := ClusterName(s)
	var listed string
	// An entry of //sys/clusters may be another name for this instance. One that cannot be read is not.
	entry, err := s.AsRoot().Get("//sys/clusters/"+ypath.Escape(name)+"/cluster_name", &yt.GetNodeOptions{})
	return name == own || err == nil && yson.Unmarshal(entry, &listed) == nil && listed == own
}
