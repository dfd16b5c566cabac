package service

import (
	"context"
	"fmt"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
)

// This file lets the lake change the catalog, as any client of it would.

// transact runs fn as the caller in a transaction of its own, and again for as long as it meets
// another's lock. A restart aborts the transaction.
func (c caller) transact(ctx context.Context, fn func(in caller) error) error {
	lasting := context.WithoutCancel(ctx) // once the metadata has changed, the definition must too
	err := stored.Patiently(ctx, func() error {
		tx, err := c.client(c.user).BeginTx(lasting, nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Abort() }() // after a commit there is nothing left to abort
		if err := fn(caller{Service: c.Service, user: c.user, tx: &yt.TransactionOptions{TransactionID: tx.ID()}}); err != nil {
			return err
		}
		if err := tx.Commit(); err != nil {
			return fmt.Errorf("%w: %v", iceberg.ErrUnsettled, err) //nolint:errorlint // it must not be tried again
		}
		return nil
	})
	_ = c.Settle(lasting) // the next use of a table tries again
	return err
}

// catalog returns the catalog as the caller may change it. It knows nothing of files, so it leaves them alone.
func (c caller) catalog(options ...catalog.Option) *catalog.Catalog {
	watched := command.Interceptor(c.watch).Before(c.host.Driver)
	return catalog.New(client.New(command.DriverFunc(func(ctx context.Context, cmd command.Command) error {
		// The catalog's own transactions start inside the caller's.
		if c.tx != nil && command.Group[yt.TransactionOptions](cmd).TransactionID == (yt.TxID{}) {
			command.SetGroup(cmd, c.tx)
		}
		return watched.Do(ctx, cmd)
	}), c.user), options...)
}

// placer is as much of the lake as the catalog needs to give a table a folder.
type placer struct {
	warehouse.NoFiles
	caller caller
}

func (p placer) Site(context.Context) (warehouse.Site, error) { return p.caller.space.Site(), nil }

func (p placer) HasData(ctx context.Context, folder warehouse.Folder) (bool, error) {
	cmd := &command.InspectLake{Folder: &folder}
	cmd.User = p.caller.user
	err := p.caller.inspect(ctx, cmd)
	return cmd.Result.HasData, err
}
