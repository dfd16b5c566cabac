package nodes

import (
	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
)

// CheckLocal refuses the name of a cluster that a query of the tracker gives, unless it stands for this instance.
func CheckLocal(s *tree.Session, name string) error {
	if ClustersOf(s).IsLocal(s, name) {
		return nil
	}
	return errs.Generic("Unknown cluster: %.256s. Queries run only on this one, which //sys/@cluster_name calls %q", name, ClusterName(s))
}
