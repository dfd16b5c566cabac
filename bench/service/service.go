// Package service measures what a small service does all day, on disk with every commit synced, beside SQLite.
package service

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt/bench/harness"
)

// Workloads are those of this package.
var Workloads = []harness.Workload{{Name: "service", Run: run}}

type user struct {
	ID    int64  `yson:"id,key"`
	Email string `yson:"email"`
	City  string `yson:"city"`
	Name  string `yson:"name"`
}

func userOf(n int64) user {
	mixed := uint64(n+1) * 0x9e3779b97f4a7c15
	return user{n, fmt.Sprintf("%016x@example.com", mixed), fmt.Sprint("city ", mixed>>54), fmt.Sprint("user ", n)}
}

const products = 1000

// shop is a contender. Users have a unique index on their email and another on their city; orders have one on their user.
type shop interface {
	load(users []user) error
	insert(user) error
	byEmail(string) (user, error)
	// order reads a user, lowers the stock of a product, inserts an order and appends a message.
	order(number, user, product int64) error
	// enqueue appends so many messages.
	enqueue(messages int) error
	// process hands each of so many messages to a function, exactly once, and deletes them. With sell, it also adds
	// each to the sales of its product.
	process(messages int, sell bool, seen func()) error
	// sales returns their sum.
	sales() (int64, error)
}

func run(b *harness.B) {
	users, writes := b.Size(200_000), b.Size(5000)
	for _, contender := range []struct {
		name string
		open func(*harness.B) shop
	}{{harness.Ours, openOurs}, {"SQLite", openSQLite}} {
		s := contender.open(b)
		for first := 0; first < users; first += 1000 {
			var batch []user
			for n := first; n < min(first+1000, users); n++ {
				batch = append(batch, userOf(int64(n)))
			}
			b.Check(s.load(batch))
		}
		m := &measurer{b: b, contender: contender.name, users: int64(users)}
		m.accesses(s, 1, 1, writes)
		m.accesses(s, 16, 0.5, writes)
		orders := int(m.orders.Load())
		m.process(s, "that updates a row", orders, true)
		if total, err := s.sales(); err != nil || total != int64(orders) {
			b.Fatalf("%s has counted %d of %d orders: %v", m.contender, total, orders, err)
		}
		b.Check(s.enqueue(users))
		m.process(s, "that only counts", users, false)
	}
}

func (m *measurer) process(s shop, handler string, messages int, sell bool) {
	c, seen := m.b.Compare("Process, with a handler "+handler, "µs/message"), 0
	c.Once(m.contender, messages, func() error { return s.process(messages, sell, func() { seen++ }) })
	c.Want("SQLite", 0.5)
	if seen != messages {
		m.b.Fatalf("%s has handled %d of %d messages", m.contender, seen, messages)
	}
}

type measurer struct {
	b             *harness.B
	contender     string
	users         int64
	added, orders atomic.Int64
}

func (m *measurer) accesses(s shop, clients int, target float64, writes int) {
	measure := func(name string, count int, step func() error) {
		c := m.b.Compare(fmt.Sprintf("%s, %d at a time", name, clients), "µs/call")
		each := max(count/clients, 1)
		c.Time(m.contender, each*clients, func() error { return together(clients, each, step) })
		c.Want("SQLite", target)
	}
	measure("insert with two indexes", writes, func() error { return s.insert(userOf(m.users + m.added.Add(1))) })
	measure("look-up by index", 20*writes, func() error {
		want := userOf(rand.Int64N(m.users))
		got, err := s.byEmail(want.Email)
		if err == nil && got != want {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return err
	})
	measure("an order", writes, func() error { return s.order(m.orders.Add(1), rand.Int64N(m.users), rand.Int64N(products)) })
}

func together(clients, each int, step func() error) error {
	var group errgroup.Group
	for range clients {
		group.Go(func() (err error) {
			for i := 0; i < each && err == nil; i++ {
				err = step()
			}
			return err
		})
	}
	return group.Wait()
}
