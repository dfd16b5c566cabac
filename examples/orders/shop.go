package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
)

// Customer once had its name in the column "title", and a fax number.
type Customer struct {
	ID    string `yson:"id,key"`
	Email string `yson:"email"`
	Name  string `yson:"name"`
}

// Session lets its holder order as a customer.
type Session struct {
	Token    string    `yson:"token,key"`
	Customer string    `yson:"customer"`
	Until    time.Time `yson:"until"`
}

// Product has its price in cents.
type Product struct {
	ID    string `yson:"id,key"`
	Cents int64  `yson:"cents"`
	Stock int64  `yson:"stock"`
}

// productInDollars is what a Product was in the first version of the shop.
type productInDollars struct {
	ID      string  `yson:"id,key"`
	Dollars float64 `yson:"dollars"`
	Stock   int64   `yson:"stock"`
}

func inCents(p productInDollars) (Product, error) {
	return Product{p.ID, int64(math.Round(100 * p.Dollars)), p.Stock}, nil
}

// Order has a number that the buyer chooses, so that a request which is repeated orders once.
type Order struct {
	Number   int64  `yson:"number,key"`
	Customer string `yson:"customer"`
	Cents    int64  `yson:"cents"`
	Mailed   bool   `yson:"mailed"`
}

// Placed is the message that follows an order.
type Placed struct {
	Order int64 `yson:"order"`
}

// Shop is the service. It works the same on an embedded instance and on a cluster.
type Shop struct {
	client    yt.Client
	customers *miniyt.Table[Customer]
	sessions  *miniyt.Table[Session]
	products  *miniyt.Table[Product]
	orders    *miniyt.Table[Order]
	outbox    *miniyt.Table[Placed]
}

var errSoldOut = errors.New("sold out")

// OpenShop creates the tables, or brings them up to date.
func OpenShop(ctx context.Context, c yt.Client) (*Shop, error) {
	s, failures := &Shop{client: c}, make([]error, 5)
	s.customers, failures[0] = miniyt.EnsureTable[Customer](ctx, c, "//home/shop/customers",
		miniyt.Renamed("title", "name"), miniyt.Dropped("fax"), miniyt.Unique("by_email", "email"))
	s.sessions, failures[1] = miniyt.EnsureTable[Session](ctx, c, "//home/shop/sessions", miniyt.ExpiresAt("until"))
	s.products, failures[2] = miniyt.EnsureTable[Product](ctx, c, "//home/shop/products", miniyt.Migrate("cents", inCents))
	s.orders, failures[3] = miniyt.EnsureTable[Order](ctx, c, "//home/shop/orders", miniyt.Index("by_customer", "customer"))
	s.outbox, failures[4] = miniyt.EnsureTable[Placed](ctx, c, "//home/shop/outbox")
	return s, errors.Join(failures...)
}

// SignUp fails with [miniyt.ErrDuplicate] if the address is taken.
func (s *Shop) SignUp(ctx context.Context, email, name string) error {
	return s.customers.Insert(ctx, Customer{rand.Text(), email, name})
}

// LogIn returns a session that lasts for an hour. A real shop would ask for a password.
func (s *Shop) LogIn(ctx context.Context, email string) (Session, error) {
	customer, found, err := s.customers.By("by_email").Get(ctx, email)
	if !found {
		return Session{}, cmp.Or(err, miniyt.ErrNotFound)
	}
	session := Session{rand.Text(), customer.ID, time.Now().Add(time.Hour)}
	return session, s.sessions.Put(ctx, session)
}

// Buy takes products from the stock, records the order and announces it: all of that, or none.
func (s *Shop) Buy(ctx context.Context, token string, number int64, products ...string) error {
	return miniyt.Transact(ctx, s.client, func(tx yt.TabletTx) error {
		session, found, err := s.sessions.In(tx).Get(ctx, token)
		if !found {
			return cmp.Or(err, miniyt.ErrNotFound)
		}
		order := Order{Number: number, Customer: session.Customer}
		for _, id := range products {
			err := s.products.In(tx).Update(ctx, func(p *Product) error {
				if p.Stock == 0 {
					return fmt.Errorf("%s: %w", id, errSoldOut)
				}
				p.Stock--
				order.Cents += p.Cents
				return nil
			}, id)
			if err != nil {
				return err
			}
		}
		return errors.Join(s.orders.In(tx).Insert(ctx, order), s.outbox.In(tx).Put(ctx, Placed{number}))
	})
}

// History returns a customer's orders from the newest, ten at a time.
func (s *Shop) History(ctx context.Context, customer, cursor string) (orders []Order, next string, err error) {
	return s.orders.By("by_customer").Reverse().Page(ctx, cursor, 10, customer)
}

// Mail confirms each order until ctx ends. After a crash, send may be called again for the last few.
func (s *Shop) Mail(ctx context.Context, send func(Order) error) error {
	return s.outbox.Process(ctx, "mailer", func(tx yt.TabletTx, m miniyt.Message[Placed]) error {
		return s.orders.In(tx).Update(ctx, func(o *Order) error {
			o.Mailed = true
			return send(*o)
		}, m.Value.Order)
	})
}

// Archive deletes the orders below a number. Only one process at a time does, and only while it is still the leader.
func (s *Shop) Archive(ctx context.Context, below int64) error {
	lease, err := miniyt.Elect(ctx, s.client, "//home/shop/archivist")
	if err != nil {
		return err
	}
	err = miniyt.Transact(ctx, s.client, func(tx yt.TabletTx) error {
		_, err := s.orders.In(tx).DeleteRange(ctx, nil, miniyt.Key{below})
		return err
	}, miniyt.FencedBy(lease))
	return errors.Join(err, lease.Abort())
}
