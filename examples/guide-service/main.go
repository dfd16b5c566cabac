// Guide-service is the program of docs/guide-service.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
)

// Account is a row of a table with a key.
type Account struct {
	ID      int64  `yson:"id,key"`
	Email   string `yson:"email"`
	Balance int64  `yson:"balance"`
}

// Payment is a message of a queue.
type Payment struct {
	From   int64     `yson:"from"`
	To     int64     `yson:"to"`
	Amount int64     `yson:"amount"`
	At     time.Time `yson:"at"`
}

type bank struct {
	client   miniyt.Client
	accounts *miniyt.Table[Account]
	payments *miniyt.Table[Payment]
}

func openBank(ctx context.Context, c miniyt.Client) (*bank, error) {
	accounts, err := miniyt.EnsureTable[Account](ctx, c, "//home/bank/accounts", miniyt.Unique("by_email", "email"))
	if err != nil {
		return nil, err
	}
	payments, err := miniyt.EnsureTable[Payment](ctx, c, "//home/bank/payments")
	return &bank{c, accounts, payments}, err
}

func (b *bank) signUp(ctx context.Context, account Account) error {
	err := b.accounts.Insert(ctx, account)
	if errors.Is(err, miniyt.ErrDuplicate) {
		fmt.Println(account.Email, "has an account already")
		return nil
	}
	return err
}

func (b *bank) printBalance(ctx context.Context, email string) error {
	account, found, err := b.accounts.By("by_email").Get(ctx, email)
	if found {
		fmt.Println(email, "has", account.Balance)
	}
	return err
}

var errTooPoor = errors.New("not enough money")

func (b *bank) pay(ctx context.Context, from, to, amount int64) error {
	add := func(change int64) func(*Account) error {
		return func(account *Account) error {
			account.Balance += change
			if account.Balance < 0 {
				return errTooPoor
			}
			return nil
		}
	}
	return miniyt.Transact(ctx, b.client, func(tx yt.TabletTx) error {
		if err := b.accounts.In(tx).Update(ctx, add(-amount), from); err != nil {
			return err
		}
		if err := b.accounts.In(tx).Update(ctx, add(amount), to); err != nil {
			return err
		}
		return b.payments.In(tx).Put(ctx, Payment{from, to, amount, time.Now()})
	})
}

func (b *bank) sendReceipts(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	err := b.payments.Process(ctx, "receipts", func(_ yt.TabletTx, m miniyt.Message[Payment]) error {
		fmt.Println("receipt:", m.Value.From, "paid", m.Value.Amount)
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

func main() {
	if err := run(context.Background(), "bank-data"); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir string) (err error) {
	c, err := miniyt.Open(miniyt.Dir(dir))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	b, err := openBank(ctx, c)
	if err != nil {
		return err
	}
	for _, account := range []Account{{1, "a@example.com", 100}, {2, "b@example.com", 0}} {
		if err := b.signUp(ctx, account); err != nil {
			return err
		}
	}
	if err := b.pay(ctx, 1, 2, 30); err != nil {
		return err
	}
	if err := b.printBalance(ctx, "b@example.com"); err != nil {
		return err
	}
	return b.sendReceipts(ctx)
}
