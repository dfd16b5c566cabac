package crashtest

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func init() { parts["access"] = part{accessSteps, dumpAccess} }

// accessSteps makes a user and an account, and a node that refers to both.
func accessSteps(rng *rand.Rand) []step {
	object := func(typ yt.NodeType, attributes map[string]any) step {
		return func(ctx context.Context, c yt.Client) error {
			_, err := c.CreateObject(ctx, typ, &yt.CreateObjectOptions{Attributes: attributes})
			return err
		}
	}
	acl := []yt.ACE{{Action: yt.ActionDeny, Subjects: []string{"robot"}, Permissions: []yt.Permission{yt.PermissionRead}}}
	return []step{
		object(yt.NodeUser, map[string]any{"name": "robot"}),
		object(yt.NodeAccount, map[string]any{"name": "team", "resource_limits": map[string]any{"node_count": 1 + rng.IntN(9)}}),
		create("//tmp/guarded", yt.NodeDocument, map[string]any{"account": "team", "acl": acl, "expiration_time": "2999-01-01"}),
	}
}

func dumpAccess(ctx context.Context, c yt.Client) (text string, err error) {
	options := &yt.GetNodeOptions{
		Attributes:     []string{"member_of_closure", "account", "acl", "expiration_time"},
		AttributePaths: []string{"/resource_limits/node_count", "/resource_usage/node_count"},
	}
	for _, path := range []ypath.Path{"//sys/users/robot", "//sys/accounts/team", "//tmp/guarded"} {
		var value any
		if err := c.GetNode(ctx, path, &value, options); err != nil {
			return text, err
		}
		text += fmt.Sprint(yson.AttrsOf(value))
	}
	return text, nil
}
