package transfer_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const guarded = `{inherit_acl=%false; owner=guest; account=sys; acl=[
	{action=allow; subjects=[users]; permissions=[read]};
	{action=deny; subjects=[users]; permissions=[read]; columns=[v]}]}`

func guardOf(t *testing.T, c miniyt.Client, path ypath.Path) (guard []any) {
	t.Helper()
	for _, name := range []string{"acl", "inherit_acl", "owner", "account"} {
		guard = append(guard, get(t, c, path.Attr(name)))
	}
	return guard
}

func overwrite(t *testing.T, c miniyt.Client, path ypath.Path, key ...string) error {
	_, err := transfer.Import(t.Context(), c, strings.NewReader("id,v\n1,a\n"), path, &transfer.ImportOptions{Key: key, Overwrite: true})
	return err
}

func TestImportKeepsAccess(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		create(t, c, "//tmp/t", yt.NodeTable, guarded)
		create(t, c, "//tmp/link", yt.NodeLink, `{target_path="//tmp/t"}`)
		want := guardOf(t, c, "//tmp/t")
		for _, key := range [][]string{nil, {"id"}} {
			for _, path := range []ypath.Path{"//tmp/t", "//tmp/link"} {
				suite.Check(t, overwrite(t, c, path, key...))
				if got := guardOf(t, c, path); !reflect.DeepEqual(got, want) {
					t.Errorf("%s with the key %q: %v, want %v", path, key, got, want)
				}
			}
		}
		for _, key := range [][]string{nil, {"v"}} {
			if err := overwrite(t, c, "//tmp/t", key...); err == nil || !strings.Contains(err.Error(), "is dynamic") {
				t.Errorf("over a dynamic table with the key %q: %v", key, err)
			}
		}
	})
}

func TestImportByAnOrdinaryUser(t *testing.T) {
	c := suite.Open(t)
	_, err := c.CreateObject(t.Context(), yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "ann"}})
	suite.Check(t, err)
	create(t, c, "//tmp/d", yt.NodeMap, `{acl=[{action=allow; subjects=[ann]; permissions=[mount; administer]}]}`)
	create(t, c, "//tmp/d/other", yt.NodeTable, `{}`)
	create(t, c.As("ann"), "//tmp/d/own", yt.NodeTable, `{acl=[{action=deny; subjects=[guest]; permissions=[read]}]}`)
	want := guardOf(t, c, "//tmp/d/own")
	suite.Check(t, overwrite(t, c.As("ann"), "//tmp/d/own", "id"))
	if got := guardOf(t, c, "//tmp/d/own"); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// A new node cannot be given to another user, and a static table needs none.
	suite.WantCode(t, overwrite(t, c.As("ann"), "//tmp/d/other", "id"), yterrors.CodeAuthorizationError)
	suite.Check(t, overwrite(t, c.As("ann"), "//tmp/d/other"))
}

func TestCopyKeepsAccess(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		create(t, c, "//tmp/from/a/t", yt.NodeTable, `{}`)
		create(t, c, "//tmp/to/a/t", yt.NodeTable, guarded)
		create(t, c, "//tmp/to/gone", yt.NodeTable, guarded)
		want := guardOf(t, c, "//tmp/to/a/t")
		stageIsClosed := func(transfer.Copied, ypath.Path) {
			var names []string
			suite.Check(t, c.ListNode(t.Context(), ypath.Path("//tmp"), &names, nil))
			for _, name := range names {
				verdict, err := c.CheckPermission(t.Context(), "guest", yt.PermissionRead, ypath.Path("//tmp").ChildKey(name), nil)
				suite.Check(t, err)
				if strings.HasPrefix(name, ".transfer-") && verdict.Action == yt.ActionAllow {
					t.Errorf("%s is open", name)
				}
			}
		}
		suite.Check(t, c.SetNode(t.Context(), ypath.Path("//tmp/@acl/end"), yt.ACE{
			Action: yt.ActionAllow, Subjects: []string{"guest"}, Permissions: []yt.Permission{yt.PermissionRead},
		}, nil))
		for _, acl := range []bool{false, true} {
			options := &transfer.CopyOptions{Overwrite: true, ACL: acl, Progress: stageIsClosed}
			_, err := transfer.Copy(t.Context(), c, "//tmp/from", c, "//tmp/to", options)
			suite.Check(t, err)
			if acl {
				copy(want, guardOf(t, c, "//tmp/from/a/t")[:2])
			}
			if got := guardOf(t, c, "//tmp/to/a/t"); !reflect.DeepEqual(got, want) {
				t.Errorf("with ACL %t: %v, want %v", acl, got, want)
			}
		}
	})
}
