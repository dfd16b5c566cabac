package cypress_test

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt/cypress"
	"github.com/miniyt/miniyt/tx"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func failure(_ yt.NodeID, err error) error { return err }

func TestEditing(t *testing.T) {
	tree, err := cypress.New()
	must(t, err)
	defer tree.Close()
	must(t,
		failure(tree.Create("//home/a/doc", yt.NodeDocument, nil)),
		failure(tree.Copy("//home/a", "//home/b/copy")),
		failure(tree.Move("//home/a", "//home/c")),
		failure(tree.Link("//home/c/doc", "//home/link")),
		tree.AddMember("admins", "guest"),
		tree.As("guest").Remove("//home/b/copy"),
		tree.RemoveMember("admins", "guest"))
	if keys, err := tree.List("//home"); err != nil || !slices.Equal(keys, []string{"b", "c", "link"}) {
		t.Errorf("List = %v, %v", keys, err)
	}
	if found, err := tree.Exists("//home/b/copy"); err != nil || found {
		t.Errorf("Exists of a removed node = %v, %v", found, err)
	}
}

func TestUseKeepsATransactionAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tree, err := cypress.New()
		must(t, err)
		defer tree.Close()
		holder, err := tree.Begin(tx.Options{Timeout: time.Minute})
		must(t, err)
		for range 3 {
			time.Sleep(50 * time.Second)
			must(t, holder.Lock("//home", yt.LockExclusive))
		}
		time.Sleep(61 * time.Second)
		if err := holder.Ping(); !errors.Is(err, yterrors.CodeNoSuchTransaction) {
			t.Errorf("Ping after the timeout = %v", err)
		}
		must(t, tree.Set("//home/free", true))
	})
}
