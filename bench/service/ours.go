package service

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

type product struct {
	ID    int64 `yson:"id,key"`
	Stock int64 `yson:"stock"`
	Sales int64 `yson:"sales"`
}

type order struct {
	Number  int64  `yson:"number,key"`
	User    int64  `yson:"user"`
	Product int64  `yson:"product"`
	City    string `yson:"city"`
}

type event struct {
	Product int64 `yson:"product"`
}

type ours struct {
	client   miniyt.Client
	users    *miniyt.Table[user]
	products *miniyt.Table[product]
	orders   *miniyt.Table[order]
	events   *miniyt.Table[event]
	handled  int64
}

var ctx = context.Background()

func ensure[T any](b *harness.B, c miniyt.Client, name string, options ...miniyt.TableOption) *miniyt.Table[T] {
	table, err := miniyt.EnsureTable[T](ctx, c, ypath.Path("//home").Child(name), options...)
	b.Check(err)
	return table
}

func openOurs(b *harness.B) shop {
	c, err := miniyt.Open(miniyt.Dir(b.TempDir()))
	b.Check(err)
	b.Cleanup(func() { b.Check(c.Close()) })
	s := &ours{
		client:   c,
		users:    ensure[user](b, c, "users", miniyt.Unique("by_email", "email"), miniyt.Index("by_city", "city")),
		products: ensure[product](b, c, "products"),
		orders:   ensure[order](b, c, "orders", miniyt.Index("by_user", "user")),
		events:   ensure[event](b, c, "events"),
	}
	stock := make([]product, products)
	for i := range stock {
		stock[i].ID = int64(i)
	}
	b.Check(s.products.Put(ctx, stock...))
	return s
}

func (s *ours) load(users []user) error { return s.users.Insert(ctx, users...) }
func (s *ours) insert(u user) error     { return s.users.Insert(ctx, u) }

func (s *ours) byEmail(email string) (user, error) {
	u, _, err := s.users.By("by_email").Get(ctx, email)
	return u, err
}

func (s *ours) order(number, buyer, item int64) error {
	return miniyt.Transact(ctx, s.client, func(tx yt.TabletTx) error {
		u, _, err := s.users.In(tx).Get(ctx, buyer)
		return errors.Join(err,
			s.products.In(tx).Update(ctx, func(p *product) error { p.Stock--; return nil }, item),
			s.orders.In(tx).Insert(ctx, order{number, buyer, item, u.City}),
			s.events.In(tx).Put(ctx, event{item}))
	})
}

func (s *ours) enqueue(messages int) (err error) {
	for batch := range slices.Chunk(make([]event, messages), 1000) {
		err = errors.Join(err, s.events.Put(ctx, batch...))
	}
	return err
}

func (s *ours) process(messages int, sell bool, seen func()) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	s.handled += int64(messages)
	last, done := make(chan struct{}), make(chan error, 1)
	reach := sync.OnceFunc(func() { close(last) })
	go func() {
		done <- s.events.Process(running, "sales", func(tx yt.TabletTx, m miniyt.Message[event]) error {
			if seen(); m.Offset == s.handled-1 {
				reach()
			}
			if !sell {
				return nil
			}
			return s.products.In(tx).Update(ctx, func(p *product) error { p.Sales++; return nil }, m.Value.Product)
		})
	}()
	select {
	case <-last:
	case err := <-done:
		return err
	}
	err := s.awaitCommit()
	stop()
	if ended := <-done; !errors.Is(ended, context.Canceled) {
		return ended
	}
	return errors.Join(err, s.client.TrimRows(ctx, s.events.Path(), 0, s.handled, nil))
}

// awaitCommit waits until the consumer has passed the last message.
func (s *ours) awaitCommit() error {
	const query = "SELECT coalesce(max([offset]), 0) AS n FROM [//home/events.sales]"
	for {
		for offset, err := range miniyt.Query[int64](ctx, s.client, query) {
			if err != nil || offset == s.handled {
				return err
			}
		}
		time.Sleep(100 * time.Microsecond)
	}
}

func (s *ours) sales() (total int64, _ error) {
	for p, err := range s.products.All(ctx) {
		if err != nil {
			return 0, err
		}
		total += p.Sales
	}
	return total, nil
}
