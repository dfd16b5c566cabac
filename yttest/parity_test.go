package yttest_test

import (
	"errors"
	"fmt"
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

func TestAFaultHasOneOutcomeInProcessAndDialled(t *testing.T) {
	t.Parallel()
	calls := map[string]func(miniyt.Client) error{
		"set":         func(c miniyt.Client) error { return c.SetNode(t.Context(), node.Child("end"), 1, nil) },
		"insert_rows": func(c miniyt.Client) error { return c.InsertRows(t.Context(), users, []any{user{2, "new"}}, nil) },
		"lookup_rows": func(c miniyt.Client) error {
			rows, err := c.LookupRows(t.Context(), users, []any{map[string]any{"id": 1}}, nil)
			if err != nil {
				return err
			}
			if !rows.Next() {
				t.Error("the look-up has lost its row")
			}
			return rows.Close()
		},
		"remove": func(c miniyt.Client) error {
			batch, _ := c.NewBatchRequest()
			removed, _ := batch.RemoveNode(t.Context(), node, nil)
			return errors.Join(batch.ExecuteBatch(t.Context(), nil), removed.Error())
		},
	}
	for name, call := range calls {
		for _, f := range []yttest.Fault{{Drop: true}, {LoseAnswer: true, Times: 2}, {Code: yterrors.CodeUnavailable}} {
			f.Command = name
			outcomeOf := func(dialled bool) string {
				cluster := yttest.New(t, yttest.Document(node, "[]"), yttest.DynamicTable(users, user{1, "first"}))
				c := cluster.Client
				if dialled {
					var err error
					c, err = miniyt.Dial(cluster.Addr(), miniyt.Token(""))
					suite.Check(t, err)
					defer c.Close()
				}
				rule := cluster.Inject(f)
				failed := call(c) != nil
				if repeatable := name == "set" || name == "lookup_rows"; failed == repeatable {
					t.Errorf("%+v: the call failed: %t", f, failed)
				}
				return fmt.Sprintln(rule.Fired(), cluster.Dump("//tmp"))
			}
			if local, dialled := outcomeOf(false), outcomeOf(true); local != dialled {
				t.Errorf("%+v: in process %s, but dialled %s", f, local, dialled)
			}
		}
	}
}

func TestAFaultFindsACommitByWhatItChanged(t *testing.T) {
	const other = ypath.Path("//home/other")
	bothWays(t, func(t *testing.T, cluster *yttest.Cluster, c miniyt.Client) {
		ctx := t.Context()
		write := func(path ypath.Path) error {
			return miniyt.Transact(ctx, c, func(tx yt.TabletTx) error { return tx.InsertRows(ctx, path, []any{user{1, "a"}}, nil) })
		}
		cluster.Inject(yttest.Fault{Command: "commit_transaction", Path: users, Code: yterrors.CodeTimeout})
		suite.Check(t, write(other))
		suite.WantCode(t, write(users), yterrors.CodeTimeout)

		cluster.Inject(yttest.Fault{Command: "commit_transaction", Path: node, Skip: 1, Code: yterrors.CodeTimeout})
		outer, err := c.BeginTx(ctx, nil)
		suite.Check(t, err)
		inner, err := outer.BeginTx(ctx, nil)
		suite.Check(t, err)
		suite.Check(t, errors.Join(inner.SetNode(ctx, node, 1, nil), inner.Commit()))
		suite.WantCode(t, outer.Commit(), yterrors.CodeTimeout)
		suite.Check(t, outer.Abort())
	}, yttest.DynamicTable[user](users), yttest.DynamicTable[user](other))
}

func TestAFixtureIsTheTableThatEnsureTableMakes(t *testing.T) {
	t.Parallel()
	for _, options := range [][]yttest.Option{nil, {yttest.DynamicTable[user](users)}} {
		c := yttest.New(t, options...)
		table, err := miniyt.EnsureTable[user](t.Context(), c, users)
		suite.Check(t, err)
		suite.Check(t, table.Put(t.Context(), user{1, "first"}))
		rows, err := c.ReadTable(t.Context(), users, nil)
		suite.Check(t, err)
		if !rows.Next() || len(collect(t, miniyt.ReadRows[user](t.Context(), c, users))) != 1 {
			t.Errorf("with %d fixtures, the row is missing", len(options))
		}
		suite.Check(t, rows.Close())
	}
}

func TestABubbleKeepsItsOwnYear(t *testing.T) {
	seeded := yttest.Once(yttest.Value("//home/seed", 1))
	yttest.New(t, seeded)
	for _, options := range [][]yttest.Option{nil, {seeded}, {yttest.With(miniyt.Dir(t.TempDir()))}} {
		synctest.Test(t, func(t *testing.T) {
			c := yttest.New(t, options...)
			expiry := map[string]any{"expiration_time": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)}
			_, err := c.CreateNode(t.Context(), node, yt.NodeMap, &yt.CreateNodeOptions{Attributes: expiry})
			suite.Check(t, err)
			time.Sleep(59 * time.Minute)
			before := exists(t, c, node)
			time.Sleep(2 * time.Minute)
			if !before || exists(t, c, node) || c.Now().Year() != 2000 {
				t.Errorf("at %v the node was there before its hour: %t", c.Now(), before)
			}
		})
	}
}
