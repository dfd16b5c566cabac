package lake_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestNoTableOpensAnothersFolder(t *testing.T) {
	c, ctx := suite.Open(t, lake.Enable()), t.Context()
	_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: object{"name": "ada"}})
	check(t, err)
	set := func(node ypath.Path, action yt.SecurityAction, permissions ...yt.Permission) {
		check(t, c.SetNode(ctx, node.Attr("acl"), []yt.ACE{{Action: action, Subjects: []string{"ada"}, Permissions: permissions}}, nil))
	}
	at := func(kind catalog.TableType, name, folder string) catalog.Table {
		table := define(name, "AVRO", "n INT")
		table.Type, table.Storage.RelativePath = kind, folder
		return table
	}
	const secret = "//home/catalog/databases/default/secret"
	ada, windows := c.As("ada"), []string{"above", "same", "below"}
	create(t, c, at(catalog.External, "beside", "a/bc"))
	set(catalog.DefaultRoot, yt.ActionAllow, yt.PermissionWrite, yt.PermissionRemove)
	create(t, ada, at(catalog.External, "above", "a")) // before there is anything to guard
	create(t, c, at(catalog.Managed, "secret", "a/b"))
	add(t, c, "secret", object{"n": 1})
	create(t, ada, at(catalog.External, "same", "a/b"))
	create(t, ada, at(catalog.External, "below", "a/b/c"))

	set(secret, yt.ActionDeny, yt.PermissionWrite)
	wantScan(t, ada, "same", nil, "[n:1]")
	set(secret, yt.ActionDeny, yt.PermissionWrite, yt.PermissionRead)
	for _, table := range windows {
		_, listErr := lake.Partitions(ctx, ada, table)
		_, queryErr := sorted(miniyt.Query[int](ctx, ada, "SELECT n FROM "+table))
		errs := []error{scanError(t, ada, table), listErr, queryErr, tryAppend(t, ada, table, object{"n": 2})}
		if slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, catalog.ErrAccessDenied) }) {
			t.Errorf("%s: %v", table, errs)
		}
	}
	add(t, ada, "beside", object{"n": 3})
	wantScan(t, c, "above", nil, "[n:1][n:3]")
}
