package yttest_test

import (
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yttest"
)

func collect[T any](t *testing.T, rows iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for r, err := range rows {
		suite.Check(t, err)
		all = append(all, r)
	}
	return all
}

func TestTypedLayerUnderHostileMode(t *testing.T) {
	type wider struct {
		user
		Note *string `yson:"note"`
	}
	var want []user
	for id := range int64(50) {
		want = append(want, user{id, "name"})
	}
	bothWays(t, func(t *testing.T, _ *yttest.Cluster, c miniyt.Client) {
		ctx := t.Context()
		table, err := miniyt.EnsureTable[user](ctx, c, users)
		suite.Check(t, err)
		suite.Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error { return table.In(tx).Put(ctx, want...) }))
		_, err = miniyt.EnsureTable[wider](ctx, c, users)
		suite.Check(t, err)
		suite.Check(t, miniyt.WriteRows(ctx, c, node, slices.Values(want)))
		for name, got := range map[string][]user{
			"All":      collect(t, table.All(ctx)),
			"Range":    collect(t, table.Range(ctx, miniyt.Key{int64(0)}, miniyt.Key{int64(50)})),
			"ReadRows": collect(t, miniyt.ReadRows[user](ctx, c, node)),
			"Query":    collect(t, miniyt.Query[user](ctx, c, `SELECT id, name FROM "//tmp/users" ORDER BY id`)),
		} {
			if !slices.Equal(got, want) {
				t.Errorf("%s gave %v", name, got)
			}
		}
	}, yttest.Hostile())
}

func TestLinkedClustersAndHeldReplication(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, clusters := t.Context(), yttest.Linked(t, []string{"meta", "east"})
		meta, east := clusters["meta"], clusters["east"]
		schema := []map[string]any{{"name": "id", "type": "int64", "sort_order": "ascending"}, {"name": "name", "type": "string"}}
		mount := func(c miniyt.Client, kind yt.NodeType, attributes map[string]any) {
			attributes["dynamic"], attributes["schema"] = true, schema
			_, err := c.CreateNode(ctx, users, kind, &yt.CreateNodeOptions{Attributes: attributes})
			suite.Check(t, err)
			suite.Check(t, c.MountTable(ctx, users, nil))
		}
		mount(meta, "replicated_table", map[string]any{})
		replica, err := meta.CreateObject(ctx, "table_replica", &yt.CreateObjectOptions{Attributes: map[string]any{
			"table_path": users, "cluster_name": "east", "replica_path": users, "mode": "async", "enabled": true,
		}})
		suite.Check(t, err)
		mount(east, yt.NodeTable, map[string]any{"upstream_replica_id": replica})
		time.Sleep(time.Minute)

		release, no := meta.HoldReplication(users), false
		suite.Check(t, meta.InsertRows(ctx, users, []any{user{1, "sent"}}, &yt.InsertRowsOptions{RequireSyncReplica: &no}))
		time.Sleep(time.Minute)
		held := east.Dump(users)
		release()
		time.Sleep(time.Minute)
		if strings.Contains(held, "sent") || !strings.Contains(east.Dump(users), "sent") {
			t.Errorf("held:\n%s\nreleased:\n%s", held, east.Dump(users))
		}
		var name string
		if err := east.GetNode(ctx, ypath.Path("//sys/@cluster_name"), &name, nil); err != nil || name != "east" {
			t.Errorf("the cluster is named %q: %v", name, err)
		}
	})
}
