package yttest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

// bothWays runs a test with a client in process, and with one over HTTP.
func bothWays(t *testing.T, test func(*testing.T, *yttest.Cluster, miniyt.Client), options ...yttest.Option) {
	t.Parallel()
	t.Run("in process", func(t *testing.T) {
		cluster := yttest.New(t, options...)
		test(t, cluster, cluster)
	})
	t.Run("http", func(t *testing.T) {
		cluster := yttest.New(t, options...)
		test(t, cluster, dial(t, cluster, ""))
	})
}

func TestFaultByCommandPathAndCount(t *testing.T) {
	bothWays(t, func(t *testing.T, cluster *yttest.Cluster, c miniyt.Client) {
		rule := cluster.Inject(yttest.Fault{Command: "set", Path: node, Skip: 1, Times: 2, Code: yterrors.CodeAccountLimitExceeded})
		var failed []ypath.Path
		for _, path := range []ypath.Path{"//tmp/n/a", "//tmp/nn", "//tmp/n/b", "//tmp/o", "//tmp/n/@c", "//tmp/n/d"} {
			if err := c.SetNode(t.Context(), path, 1, nil); errors.Is(err, yterrors.CodeAccountLimitExceeded) && !exists(t, c, path) {
				failed = append(failed, path)
			}
		}
		if !slices.Equal(failed, []ypath.Path{"//tmp/n/b", "//tmp/n/@c"}) || rule.Fired() != 2 {
			t.Errorf("failed: %q", failed)
		}
	}, yttest.Document(node, "{}"))
}

func TestFaultFindsTablesInQueriesAndByID(t *testing.T) {
	bothWays(t, func(t *testing.T, cluster *yttest.Cluster, c miniyt.Client) {
		var id yt.NodeID
		suite.Check(t, c.GetNode(t.Context(), users.Attr("id"), &id, nil))
		rule := cluster.Inject(yttest.Fault{Path: users, Times: yttest.Always, Code: yterrors.CodeNoSuchTablet})
		_, err := c.SelectRows(t.Context(), "* FROM [//tmp/users]", nil)
		suite.WantCode(t, err, yterrors.CodeNoSuchTablet)
		_, err = c.ReadTable(t.Context(), ypath.Path("#"+id.String()+"{id}"), nil)
		suite.WantCode(t, err, yterrors.CodeNoSuchTablet)
		if rule.Remove(); !exists(t, c, users) {
			t.Error("the table has gone")
		}
	}, yttest.DynamicTable[user](users))
}

func TestDroppedConnectionAndLostAnswer(t *testing.T) {
	bothWays(t, func(t *testing.T, cluster *yttest.Cluster, c miniyt.Client) {
		for _, f := range []yttest.Fault{{Command: "set", Drop: true}, {Command: "set", LoseAnswer: true}} {
			f.Times = yttest.Always
			rule := cluster.Inject(f)
			suite.WantCode(t, c.SetNode(t.Context(), node, 1, nil), yterrors.CodeTransportError)
			rule.Remove()
			if exists(t, c, node) != f.LoseAnswer {
				t.Errorf("after %+v, the change is there: %v", f, !f.LoseAnswer)
			}
		}
	})
}

func TestLostLocks(t *testing.T) {
	bothWays(t, func(t *testing.T, cluster *yttest.Cluster, c miniyt.Client) {
		for _, lose := range []func(){
			func() { cluster.LoseLocks(node) },
			func() { cluster.Inject(yttest.Fault{Command: "set", AbortTransaction: true}) },
		} {
			tx, err := c.BeginTx(t.Context(), nil)
			suite.Check(t, err)
			_, err = tx.LockNode(t.Context(), node, yt.LockExclusive, nil)
			suite.Check(t, err)
			lose()
			suite.WantCode(t, tx.SetNode(t.Context(), node, 2, nil), yterrors.CodeNoSuchTransaction)
			suite.Check(t, c.SetNode(t.Context(), node, 3, nil))
			_ = tx.Abort()
		}
	}, yttest.Value(node, 1))
}

func TestDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := yttest.New(t)
		c.Inject(yttest.Fault{Delay: time.Minute, Times: 2})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		if err := c.SetNode(ctx, node, 1, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		if exists(t, c, node) || time.Since(start) != time.Minute+time.Second {
			t.Errorf("after %v:\n%s", time.Since(start), c.Dump("//tmp"))
		}
	})
}

func TestUselessRulesFailTheTest(t *testing.T) {
	for want, f := range map[string]yttest.Fault{
		"the fault for get on //tmp/n never fired": {Command: "get", Path: node, Drop: true},
		`unknown command "gte"`:                    {Command: "gte", Drop: true},
		"does nothing":                             {Command: "get"},
	} {
		outcome(t, true, func(t testing.TB) { yttest.New(t).Inject(f) }, want)
	}
	outcome(t, true, func(t testing.TB) { yttest.New(t).HoldMounts(node) }, "no mount reached the hold on //tmp/n")
}

func tabletState(t *testing.T, c miniyt.Client) (state string) {
	suite.Check(t, c.GetNode(t.Context(), users.Attr("tablet_state"), &state, nil))
	return state
}

func TestHeldMount(t *testing.T) {
	c := yttest.New(t, yttest.DynamicTable[user](users))
	suite.Check(t, c.UnmountTable(t.Context(), users, nil))
	release := c.HoldMounts("//tmp")
	suite.Check(t, c.MountTable(t.Context(), users, nil))
	suite.WantCode(t, c.InsertRows(t.Context(), users, []any{user{1, "early"}}, nil), yterrors.CodeTabletNotMounted)
	held := tabletState(t, c)
	if release(); held != "transient" || tabletState(t, c) != "mounted" {
		t.Errorf("state %q, then %q", held, tabletState(t, c))
	}
}

func selectIDs(t *testing.T, c miniyt.Client, tail string) (ids []int64) {
	rows, err := c.SelectRows(t.Context(), "id FROM [//tmp/users] "+tail, nil)
	suite.Check(t, err)
	for rows.Next() {
		var u user
		suite.Check(t, rows.Scan(&u))
		ids = append(ids, u.ID)
	}
	suite.Check(t, rows.Err())
	return ids
}

func TestHostileShufflesOnlyWhatHasNoOrder(t *testing.T) {
	var rows []user
	children := map[string]int{}
	for i := range 30 {
		rows, children[fmt.Sprint(10+i)] = append(rows, user{ID: int64(i)}), i
	}
	observe := func(seed uint64) string {
		c := yttest.New(t, yttest.HostileSeed(seed), yttest.DynamicTable(users, rows...), yttest.Value(node, children))
		var names []string
		suite.Check(t, c.ListNode(t.Context(), node, &names, nil))
		ids := selectIDs(t, c, "")
		if len(names) != 30 || len(ids) != 30 || slices.IsSorted(names) || slices.IsSorted(ids) {
			t.Errorf("names %v, ids %v", names, ids)
		}
		for _, tail := range []string{"LIMIT 30", "ORDER BY id LIMIT 30"} {
			if ids := selectIDs(t, c, tail); !slices.IsSorted(ids) {
				t.Errorf("%s gave %v", tail, ids)
			}
		}
		return strings.Join(names, "") + fmt.Sprint(ids)
	}
	if first := observe(1); first != observe(1) || first == observe(2) {
		t.Error("the order does not follow the seed")
	}
	t.Setenv("MINIYT_SEED", "42")
	outcome(t, false, func(t testing.TB) { yttest.New(t, yttest.Hostile()) }, "MINIYT_SEED=42")
}

func TestHostileDelaysMounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := yttest.New(t, yttest.Hostile(), yttest.DynamicTable[user](users))
		suite.Check(t, c.UnmountTable(t.Context(), users, nil))
		suite.Check(t, c.MountTable(t.Context(), users, nil))
		atOnce := tabletState(t, c)
		if time.Sleep(time.Second); atOnce == "mounted" || tabletState(t, c) != "mounted" {
			t.Errorf("state %q, then %q", atOnce, tabletState(t, c))
		}
	})
}
