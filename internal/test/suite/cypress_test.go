package suite

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func wantNode[T any](t *testing.T, c yt.CypressClient, path ypath.Path, want T) {
	t.Helper()
	var got T
	Check(t, c.GetNode(t.Context(), path, &got, nil))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", path, got, want)
	}
}

func wantExists(t *testing.T, c yt.CypressClient, path ypath.Path, want bool) {
	t.Helper()
	got, err := c.NodeExists(t.Context(), path, nil)
	if Check(t, err); got != want {
		t.Errorf("%s exists = %v, want %v", path, got, want)
	}
}

func TestCypressTypedMethods(t *testing.T) {
	type settings struct {
		Tier    string `yson:"tier,attr"`
		Workers int    `yson:"workers"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, app := t.Context(), ypath.Path("//home/app")
		Check(t, c.SetNode(ctx, app.Child("v1"), settings{"gold", 4}, &yt.SetNodeOptions{Recursive: true}))
		_, err := c.CopyNode(ctx, app.Child("v1"), app.Child("v2"), nil)
		Check(t, err)
		moved, err := c.MoveNode(ctx, app.Child("v2"), app.Child("v3"), nil)
		Check(t, err)
		_, err = c.LinkNode(ctx, moved.YPath(), app.Child("current"), nil)
		Check(t, err)
		Check(t, c.MultisetAttributes(ctx, app.Child("current").Attrs(), map[string]any{"limits": map[string]int{"cpu": 2, "ram": 8}}, nil))

		var got settings
		Check(t, c.GetNode(ctx, app.Child("current"), &got, &yt.GetNodeOptions{Attributes: []string{"tier"}}))
		if got != (settings{"gold", 4}) {
			t.Errorf("settings = %v", got)
		}
		var listed yson.RawValue
		Check(t, c.ListNode(ctx, app, &listed, &yt.ListNodeOptions{AttributePaths: []string{"/limits/cpu"}}))
		if text, _ := yson.Marshal(listed); !strings.Contains(string(text), `cpu`) || strings.Contains(string(text), "ram") {
			t.Errorf("list = %s, want the cpu limit alone", text)
		}

		if c.RemoveNode(ctx, app, nil) == nil {
			t.Error("a map with children went without Recursive")
		}
		Check(t, c.RemoveNode(ctx, app, &yt.RemoveNodeOptions{Recursive: true}))
		WantCode(t, c.GetNode(ctx, app, &got, nil), yterrors.CodeResolveError)
	})
}

func TestTxNamesTheWinner(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, path := t.Context(), ypath.Path("//tmp")
		winner, err := c.BeginTx(ctx, &yt.StartTxOptions{Attributes: map[string]any{"title": "first"}})
		Check(t, err)
		_, err = winner.LockNode(ctx, path, yt.LockExclusive, nil)
		Check(t, err)
		loser, err := c.BeginTx(ctx, nil)
		Check(t, err)

		_, err = loser.LockNode(ctx, path, yt.LockShared, nil)
		WantCode(t, err, yterrors.CodeConcurrentTransactionLockConflict)
		holder, _ := yterrors.FindErrorCode(err, yterrors.CodeConcurrentTransactionLockConflict).Attributes["winner_transaction"].(map[string]any)
		if holder["id"] != winner.ID().String() || holder["title"] != "first" || holder["owner"] != "root" {
			t.Errorf("winner_transaction = %v", holder)
		}

		queued, err := loser.LockNode(ctx, path, yt.LockShared, &yt.LockNodeOptions{Waitable: true})
		Check(t, err)
		Check(t, winner.UnlockNode(ctx, path, nil))
		wantNode(t, c, yt.NodeID(queued.LockID).YPath().Attr("state"), "acquired")
		Check(t, errors.Join(winner.Abort(), loser.Commit(), loser.Abort()))
	})
}

func TestTxGoesOnAfterARefusedCommit(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		outer, err := c.BeginTx(ctx, nil)
		Check(t, err)
		inner, err := outer.BeginTx(ctx, nil)
		Check(t, err)
		attached, err := c.AttachTx(ctx, inner.ID(), &yt.AttachTxOptions{AutoPingable: true})
		Check(t, err)
		Check(t, attached.SetNode(ctx, ypath.Path("//tmp/n"), 1, nil))

		if outer.Commit() == nil {
			t.Fatal("a commit over an open nested transaction succeeded")
		}
		select {
		case <-outer.Finished():
			t.Fatal("the refusal finished the transaction")
		default:
		}
		Check(t, errors.Join(attached.Commit(), inner.Abort(), outer.Commit()))
		<-outer.Finished()
		wantNode(t, c, "//tmp/n", 1)
		_, err = c.AttachTx(ctx, outer.ID(), nil)
		WantCode(t, err, yterrors.CodeNoSuchTransaction)
	})
}

func TestTxEndsWithItsContext(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		tx, err := c.BeginTx(ctx, nil)
		Check(t, err)
		cancel()
		<-tx.Finished()
		wantExists(t, c, yt.NodeID(tx.ID()).YPath(), false)
	})
}

func TestTxPingsItselfAndNoticesItsLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, ctx := Open(t), t.Context()
		options := &yt.StartTxOptions{Timeout: new(yson.Duration(time.Second))}
		pinged, err := c.BeginTx(ctx, options)
		Check(t, err)
		unpinged, err := c.StartTx(ctx, options)
		Check(t, err)
		time.Sleep(time.Minute)
		WantCode(t, c.PingTx(ctx, unpinged, nil), yterrors.CodeNoSuchTransaction)
		wantExists(t, c, yt.NodeID(pinged.ID()).YPath(), true)

		Check(t, c.AbortTx(ctx, pinged.ID(), nil))
		<-pinged.Finished()
	})
}

func TestForkHasItsOwnTransactionsAndTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, ctx := Open(t), t.Context()
		_, err := c.CreateNode(ctx, ypath.Path("//tmp/idle"), yt.NodeMap, &yt.CreateNodeOptions{Attributes: map[string]any{"expiration_timeout": 60_000}})
		Check(t, err)
		tx, err := c.BeginTx(ctx, nil)
		Check(t, err)
		Check(t, tx.SetNode(ctx, ypath.Path("//tmp/n"), 1, nil))
		fork, err := c.Fork()
		Check(t, err)
		defer fork.Close()

		Check(t, tx.Commit())
		WantCode(t, fork.SetNode(ctx, ypath.Path("//tmp/n"), 2, nil), yterrors.CodeConcurrentTransactionLockConflict)
		time.Sleep(2 * time.Minute)
		Check(t, fork.SetNode(ctx, ypath.Path("//tmp/n"), 2, nil))
		wantExists(t, fork, "//tmp/idle", false)
		wantNode(t, c, "//tmp/n", 1)
	})
}

func TestLockSerialisesConcurrentUpdates(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		const workers, rounds = 3, 4
		ctx, counter := t.Context(), ypath.Path("//tmp/counter")
		Check(t, c.SetNode(ctx, counter, 0, nil))
		increment := func() error {
			tx, err := c.BeginTx(ctx, nil)
			if err != nil {
				return err
			}
			for err = yterrors.CodeConcurrentTransactionLockConflict; errors.Is(err, yterrors.CodeConcurrentTransactionLockConflict); {
				_, err = tx.LockNode(ctx, counter, yt.LockExclusive, nil)
			}
			var n int
			return errors.Join(err, tx.GetNode(ctx, counter, &n, nil), tx.SetNode(ctx, counter, n+1, nil), tx.Commit())
		}
		var group errgroup.Group
		group.SetLimit(workers)
		for range workers * rounds {
			group.Go(increment)
		}
		Check(t, group.Wait())
		wantNode(t, c, counter, workers*rounds)
	})
}

func TestAccessStatistics(t *testing.T) {
	c, ctx, path := Open(t), t.Context(), ypath.Path("//tmp/n")
	Check(t, c.SetNode(ctx, path, 1, nil))
	wantNode(t, c, path, 1)
	wantExists(t, c, path, true)
	Check(t, c.GetNode(ctx, path, new(int), &yt.GetNodeOptions{AccessTrackingOptions: &yt.AccessTrackingOptions{SuppressAccessTracking: true}}))
	wantNode(t, c, path.Attr("access_counter"), 1)
}

func TestSubjectsAndPermissions(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, home := t.Context(), ypath.Path("//home")
		user, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "robot"}})
		Check(t, err)
		wantNode(t, c, user.YPath().Attr("name"), "robot")
		robot := c.As("robot")
		if me, err := robot.WhoAmI(ctx, nil); err != nil || me.Login != "robot" {
			t.Errorf("WhoAmI = %v, %v", me, err)
		}

		Check(t, c.AddMember(ctx, "admins", "robot", nil))
		verdict, err := c.CheckPermission(ctx, "robot", yt.PermissionWrite, home, nil)
		if Check(t, err); verdict.Action != yt.ActionAllow || *verdict.SubjectName != "admins" || *verdict.ObjectName != "node /" {
			t.Errorf("CheckPermission = %+v", verdict)
		}
		Check(t, robot.SetNode(ctx, home.Child("a"), 1, nil))
		Check(t, c.RemoveMember(ctx, "admins", "robot", nil))
		WantCode(t, robot.SetNode(ctx, home.Child("b"), 1, nil), yterrors.CodeAuthorizationError)

		acl := []yt.ACE{{Action: yt.ActionDeny, Subjects: []string{"users"}, Permissions: []yt.Permission{yt.PermissionUse}}}
		verdict, err = c.CheckPermissionByACL(ctx, "robot", yt.PermissionUse, acl, nil)
		if Check(t, err); verdict.Action != yt.ActionDeny || *verdict.SubjectName != "users" {
			t.Errorf("CheckPermissionByACL = %+v", verdict)
		}
	})
}

func TestTokensFollowTheirUser(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, robot := t.Context(), c.As("robot")
		_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "robot"}})
		Check(t, err)
		_, err = robot.IssueToken(ctx, "robot", "", nil)
		WantCode(t, err, yterrors.CodeInvalidCredentials)
		Check(t, c.SetUserPassword(ctx, "robot", "first", "", nil))
		Check(t, robot.SetUserPassword(ctx, "robot", "second", "first", nil))
		_, err = robot.IssueToken(ctx, "robot", "first", nil)
		WantCode(t, err, yterrors.CodeInvalidCredentials)
		_, err = robot.IssueToken(ctx, "root", "second", nil)
		WantCode(t, err, yterrors.CodeAuthorizationError)

		revoked, err := robot.IssueToken(ctx, "robot", "second", nil)
		Check(t, err)
		_, err = c.IssueToken(ctx, "robot", "", nil)
		Check(t, err)
		Check(t, robot.RevokeToken(ctx, "robot", "second", revoked, nil))
		if err := robot.RevokeToken(ctx, "robot", "second", revoked, nil); err == nil || strings.Contains(fmt.Sprintf("%+v", err), revoked) {
			t.Errorf("a second revocation = %v, want an error without the token", err)
		}
		WantCode(t, robot.ListNode(ctx, ypath.Path("//sys/cypress_tokens"), new(any), nil), yterrors.CodeAuthorizationError)

		Check(t, c.SetNode(ctx, ypath.Path("//sys/users/robot/@name"), "android", nil))
		if hashes, err := c.ListUserTokens(ctx, "android", "", nil); err != nil || len(hashes) != 1 {
			t.Errorf("tokens after the renaming = %v, %v", hashes, err)
		}
		Check(t, c.RemoveNode(ctx, ypath.Path("//sys/users/android"), nil))
		wantNode(t, c, "//sys/cypress_tokens/@count", 0)
	})
}
