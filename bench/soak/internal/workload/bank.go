package workload

import (
	"context"
	"fmt"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
)

const (
	accountsPath   = root + "/bank/accounts"
	receiptsPath   = root + "/bank/receipts"
	accountCount   = 50
	openingBalance = 1000
)

type account struct {
	ID      int64  `yson:"id,key"`
	Balance int64  `yson:"balance"`
	Note    string `yson:"note"` // makes old versions weigh enough to show if they stay
}

// receipt counts the transfers of one teller, in their transactions and in another table.
type receipt struct {
	Teller    int    `yson:"teller,key"`
	Transfers int64  `yson:"transfers"`
	Note      string `yson:"note"`
}

var note = strings.Repeat("n", 1000)

// teller moves money between accounts that all tellers share.
type teller struct {
	number    int
	transfers model[int64]
}

func prepareBank(ctx context.Context, c miniyt.Client) error {
	if _, err := miniyt.EnsureTable[receipt](ctx, c, receiptsPath, miniyt.Retention(retention)); err != nil {
		return err
	}
	accounts, err := miniyt.EnsureTable[account](ctx, c, accountsPath, miniyt.Retention(retention))
	if err != nil {
		return err
	}
	rows := make([]account, accountCount)
	for i := range rows {
		rows[i] = account{int64(i), openingBalance, note}
	}
	return accounts.Put(ctx, rows...)
}

func joinBank(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	return &teller{number: number}, c.InsertRows(ctx, receiptsPath, []any{receipt{Teller: number}}, nil)
}

func (t *teller) Step(ctx context.Context, c Client) error {
	if c.oneIn(20) {
		return forge(ctx, c)
	}
	accounts, err := miniyt.OpenTable[account](ctx, c, accountsPath)
	if err != nil {
		return err
	}
	ids, amount, next := c.Rand.Perm(accountCount), c.Rand.Int64N(100), t.transfers.known+1
	return t.transfers.change(next, func() error {
		return miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
			for i, change := range []int64{-amount, amount} {
				a, _, err := accounts.In(tx).Get(ctx, ids[i])
				if err != nil {
					return err
				}
				if err := accounts.In(tx).Put(ctx, account{int64(ids[i]), a.Balance + change, note}); err != nil {
					return err
				}
			}
			return tx.InsertRows(ctx, receiptsPath, []any{receipt{t.number, next, note}}, nil)
		})
	})
}

// forge writes a balance that would spoil the total, in a transaction that it abandons.
func forge(ctx context.Context, c Client) error {
	id, err := c.StartTabletTx(ctx, nil)
	if err != nil {
		return err
	}
	options := &yt.InsertRowsOptions{TransactionOptions: &yt.TransactionOptions{TransactionID: id}}
	return c.InsertRows(ctx, accountsPath, []any{account{c.Rand.Int64N(accountCount), 1e9, note}}, options)
}

func (t *teller) Check(ctx context.Context, c Client) error {
	want := []pair{{accountCount, accountCount * openingBalance}}
	totals := fmt.Sprintf("sum(1) AS k, sum(balance) AS v FROM [%s]", accountsPath)
	if err := wantRows("total by select_rows", miniyt.Select[pair](ctx, c, totals+" GROUP BY 1"), want); err != nil {
		return err
	}
	if err := wantRows("total by SQL", miniyt.Query[pair](ctx, c, "SELECT "+totals), want); err != nil {
		return err
	}
	receipts, err := miniyt.OpenTable[receipt](ctx, c, receiptsPath)
	if err != nil {
		return err
	}
	r, _, err := receipts.Get(ctx, t.number)
	if err != nil {
		return err
	}
	return t.transfers.observe("transfers", r.Transfers)
}
