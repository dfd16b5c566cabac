package tree

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yson"
)

// bundleOptions are the parts of a bundle's @options that are checked.
type bundleOptions struct {
	ChangelogAccount string `yson:"changelog_account"`
	SnapshotAccount  string `yson:"snapshot_account"`
	PeerCount        int64  `yson:"peer_count"`
	IndependentPeers bool   `yson:"independent_peers"`
}

func parseBundleOptions(v yson.RawValue) (bundleOptions, error) {
	options := bundleOptions{PeerCount: 1}
	err := yson.Unmarshal(v, &options)
	return options, err
}

func checkBundleOptions(s *Session, n *Node, v yson.RawValue) (any, error) {
	options, err := parseBundleOptions(v)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{options.ChangelogAccount, options.SnapshotAccount} {
		if name == "" {
			return nil, errs.Generic(`The options of a bundle need "changelog_account" and "snapshot_account"`)
		}
		if _, err := s.accountNamed(name); err != nil {
			return nil, err
		}
	}
	stored, _ := s.Attribute(n, "options")
	old, _ := parseBundleOptions(stored) // what does not parse has the defaults
	samePeers := old.PeerCount == options.PeerCount && old.IndependentPeers == options.IndependentPeers
	if !samePeers && len(s.cellsOf(n)) > 0 {
		return nil, errs.Generic("Cannot change the peers of tablet cell bundle %q since it has cells", n.Key)
	}
	return checkMap(s, n, v)
}
