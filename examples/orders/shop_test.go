//go:build examples

package main

import (
	"context"
	"errors"
	"log"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yttest"
)

func Example() {
	if err := run(context.Background(), nil); err != nil {
		log.Fatal(err)
	}
	// Output:
	// tea and a cup: <nil>
	// a cup and tea: tea: sold out
	// left: [{tea 450 0} {cup 900 4}]
	// mailed order 1 for 1350 cents
}

func want(t *testing.T, err, wanted error) {
	t.Helper()
	if !errors.Is(err, wanted) {
		t.Fatalf("got %v, want %v", err, wanted)
	}
}

// open returns a shop with a hundred cups, and a session of its one customer.
func open(t *testing.T, c miniyt.Client) (*Shop, Session) {
	shop, err := OpenShop(t.Context(), c)
	want(t, err, nil)
	want(t, shop.products.Put(t.Context(), Product{"cup", 900, 100}), nil)
	want(t, shop.SignUp(t.Context(), "a@example.com", "A"), nil)
	session, err := shop.LogIn(t.Context(), "a@example.com")
	want(t, err, nil)
	return shop, session
}

func TestAnAddressAndAnOrderNumberAreTakenOnce(t *testing.T) {
	ctx := t.Context()
	shop, session := open(t, yttest.New(t))
	want(t, shop.SignUp(ctx, "a@example.com", "B"), miniyt.ErrDuplicate)
	want(t, shop.Buy(ctx, session.Token, 1, "cup"), nil)
	want(t, shop.Buy(ctx, session.Token, 1, "cup"), miniyt.ErrDuplicate)
	if cup, _, err := shop.products.Get(ctx, "cup"); err != nil || cup.Stock != 99 {
		t.Errorf("%d cups are left: %v", cup.Stock, err)
	}
}

func TestASessionExpires(t *testing.T) {
	c := yttest.New(t)
	shop, session := open(t, c)
	c.Advance(2 * time.Hour)
	want(t, shop.Buy(t.Context(), session.Token, 1, "cup"), miniyt.ErrNotFound)
}

func TestHistoryIsPagedAndArchived(t *testing.T) {
	ctx := t.Context()
	shop, session := open(t, yttest.New(t))
	for number := range int64(15) {
		want(t, shop.Buy(ctx, session.Token, number, "cup"), nil)
	}
	first, cursor, err := shop.History(ctx, session.Customer, "")
	want(t, errors.Join(err, shop.Archive(ctx, 3)), nil)
	second, cursor, err := shop.History(ctx, session.Customer, cursor)
	if err != nil || first[0].Number != 14 || len(second) != 2 || cursor != "" {
		t.Errorf("the pages are %v and %v: %v", first, second, err)
	}
}

func TestTheFirstVersionsPricesBecomeCents(t *testing.T) {
	ctx, c := t.Context(), yttest.New(t)
	old, err := miniyt.EnsureTable[productInDollars](ctx, c, "//home/shop/products")
	want(t, err, nil)
	want(t, old.Put(ctx, productInDollars{"tea", 4.35, 7}), nil)
	shop, _ := open(t, c)
	if tea, _, err := shop.products.Get(ctx, "tea"); err != nil || tea != (Product{"tea", 435, 7}) {
		t.Errorf("tea is %v: %v", tea, err)
	}
}
