// Quickstart builds a tree in a transaction, then writes, reads and queries a sorted table.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// User is a row of the table.
type User struct {
	ID    int64  `yson:"id,key"`
	Name  string `yson:"name"`
	Karma int64  `yson:"karma"`
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	c, err := miniyt.Open() // miniyt.Open(miniyt.Dir("db")) keeps the data; miniyt.Dial reaches a cluster
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()

	if err := buildTree(ctx, c); err != nil {
		return err
	}
	users, err := miniyt.EnsureTable[User](ctx, c, "//home/app/users")
	if err != nil {
		return err
	}
	if err := users.Put(ctx, User{1, "first", 10}, User{2, "second", 30}, User{3, "third", 20}); err != nil {
		return err
	}
	if err := conflict(ctx, c, users); err != nil {
		return err
	}

	user, found, err := users.Get(ctx, 1)
	if err != nil {
		return err
	}
	fmt.Printf("get: %+v, found: %t\n", user, found)

	const query = "* FROM [//home/app/users] WHERE karma > {least} ORDER BY karma DESC LIMIT 10"
	for user, err := range miniyt.Select[User](ctx, c, query, miniyt.Named{"least": 15}) {
		if err != nil {
			return err
		}
		fmt.Printf("select: %+v\n", user)
	}
	return nil
}

// buildTree makes two nodes that nobody else sees until both are there.
func buildTree(ctx context.Context, c miniyt.Client) error {
	tx, err := c.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Abort() //nolint:errcheck // it does nothing after the commit
	if _, err := tx.CreateNode(ctx, ypath.Path("//home/app"), yt.NodeMap, nil); err != nil {
		return err
	}
	if err := tx.SetNode(ctx, ypath.Path("//home/app/config"), map[string]any{"region": "north"}, nil); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	var region string
	err = c.GetNode(ctx, ypath.Path("//home/app/config/region"), &region, nil)
	fmt.Println("region:", region)
	return err
}

// conflict writes one row in two transactions: the first to commit wins. miniyt.Transact would run the
// loser again.
func conflict(ctx context.Context, c miniyt.Client, users *miniyt.Table[User]) error {
	var txs []yt.TabletTx
	for _, karma := range []int64{11, 99} {
		tx, err := c.BeginTabletTx(ctx, nil)
		if err != nil {
			return err
		}
		if err := users.In(tx).Put(ctx, User{1, "first", karma}); err != nil {
			return err
		}
		txs = append(txs, tx)
	}
	if err := txs[0].Commit(); err != nil {
		return err
	}
	fmt.Println("the second commit conflicts:", errors.Is(txs[1].Commit(), yterrors.CodeTransactionLockConflict))
	return nil
}
