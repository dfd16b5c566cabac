// Package client implements the interfaces of package yt over any driver. A method builds a
// command, runs it and returns its result; no method knows which driver it has.
package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/base/seal"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
)

// Calls has a method for each command. [Client] and the transactions embed it.
type Calls struct {
	seal.Carrier // of these calls

	driver  command.Driver
	user    string
	tx      *yt.TransactionOptions // nil outside a transaction; never changed once set
	written *Journal               // nil outside a tablet transaction
}

// Client is a [yt.Client].
type Client struct {
	Calls
}

var _ yt.Client = (*Client)(nil)

// New returns a client that acts as user. The empty name means the driver's default.
func New(driver command.Driver, user string) *Client {
	c := &Client{Calls{driver: driver, user: user}}
	c.sign()
	return c
}

// sign lets [Behind] find c, which must not move afterwards.
func (c *Calls) sign() { c.Carrier = seal.Carry(c) }

// Behind returns the calls behind a client or a transaction, however a user has wrapped it.
func Behind(c seal.Interface) *Calls { return seal.Carried(c).(*Calls) }

// InProcess reports whether the instance is in this process.
func (c *Calls) InProcess() bool {
	_, local := c.driver.(clocked)
	return local
}

// Clock returns that of the instance in this process, so that moving it forward runs what is due, or else a new one.
func (c *Calls) Clock() *clock.Clock {
	if local, ok := c.driver.(clocked); ok {
		return local.Clock()
	}
	return new(clock.Clock)
}

// Life returns a context that ends when the instance or the connection is closed.
func (c *Calls) Life() context.Context {
	if driver, closes := c.driver.(interface{ Life() context.Context }); closes {
		return driver.Life()
	}
	return context.Background()
}

// Outside returns a client of the same user that is in no transaction.
func (c *Calls) Outside() *Client { return New(c.driver, c.user) }

// Backed is a client or transaction of this package, or a user's wrapper that embeds one.
type Backed interface {
	calls() *Calls
}

func (c *Calls) calls() *Calls { return c }

// DriverOf returns the driver behind c.
func DriverOf(c Backed) command.Driver { return c.calls().driver }

// UserOf returns the user that c acts as, or "" for its driver's default.
func UserOf(c Backed) string { return c.calls().user }

// Do runs a command that has no method here, as the user of c and in its transaction.
func Do(ctx context.Context, c Backed, cmd command.Command) error { return c.calls().do(ctx, cmd) }

// within returns the calls of a transaction.
func (c *Calls) within(id yt.TxID) Calls {
	return Calls{driver: c.driver, user: c.user, tx: &yt.TransactionOptions{TransactionID: id}}
}

func (c *Calls) do(ctx context.Context, cmd command.Command) error {
	cmd.Request().User = c.user
	if c.written.Guarding() && command.InfoOf(cmd).Volatile {
		c.written.wrote.Store(true)
	}
	if c.tx != nil {
		tx := c.tx
		if asked := command.Group[yt.TransactionOptions](cmd); asked.Ping || asked.PingAncestors {
			tx = &yt.TransactionOptions{TransactionID: tx.TransactionID, Ping: asked.Ping, PingAncestors: asked.PingAncestors}
		}
		command.SetGroup(cmd, tx)
	}
	return c.driver.Do(ctx, cmd)
}

// resultOrNil is for the methods that, as the SDK's do, return no result beside an error.
func resultOrNil[R any](result *R, err error) (*R, error) {
	if err != nil {
		return nil, err
	}
	return result, nil
}

// read runs a command whose result is rows.
func (c *Calls) read(ctx context.Context, cmd command.Command) (yt.TableReader, error) {
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	return newReader(*cmd.Answer().(*command.Rows)), nil
}
