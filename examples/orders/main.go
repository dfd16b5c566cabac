// Command orders is a small shop: look-ups by email, sessions that expire, orders in transactions, an outbox, and
// migrations at start. The service is in shop.go. Give it a directory to keep its data there.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/miniyt/miniyt"
)

func main() {
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) error {
	options := []miniyt.Option{miniyt.Logger(slog.Default())}
	if len(args) > 0 {
		options = append(options, miniyt.Dir(args[0]))
	}
	c, err := miniyt.Open(options...)
	if err != nil {
		return err
	}
	defer c.Close()
	shop, err := OpenShop(ctx, c)
	if err != nil {
		return err
	}
	if err := shop.SignUp(ctx, "buyer@example.com", "Buyer"); err != nil && !errors.Is(err, miniyt.ErrDuplicate) {
		return err
	}
	if err := buyTea(ctx, shop); err != nil {
		return err
	}
	return mailOne(ctx, shop)
}

func buyTea(ctx context.Context, shop *Shop) error {
	session, err := shop.LogIn(ctx, "buyer@example.com")
	if err != nil {
		return err
	}
	placed, err := shop.orders.Count(ctx)
	if err := errors.Join(err, shop.products.Put(ctx, Product{"tea", 450, 1}, Product{"cup", 900, 5})); err != nil {
		return err
	}
	fmt.Println("tea and a cup:", shop.Buy(ctx, session.Token, placed+1, "tea", "cup"))
	fmt.Println("a cup and tea:", shop.Buy(ctx, session.Token, placed+2, "cup", "tea"))
	left, err := shop.products.GetMany(ctx, miniyt.Key{"tea"}, miniyt.Key{"cup"})
	fmt.Println("left:", left)
	return err
}

// mailOne runs the mailer until the last order is marked. A service would leave it running.
func mailOne(ctx context.Context, shop *Shop) error {
	mailing, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan error, 1)
	go func() { done <- shop.Mail(mailing, func(Order) error { return nil }) }()
	for len(done) == 0 {
		last, _, err := shop.orders.Reverse().Page(ctx, "", 1)
		if err != nil {
			return err
		}
		if last[0].Mailed {
			fmt.Printf("mailed order %d for %d cents\n", last[0].Number, last[0].Cents)
			return nil
		}
		time.Sleep(time.Millisecond)
	}
	return <-done
}
