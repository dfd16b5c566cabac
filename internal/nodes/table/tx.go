package table

import (
	"context"
	"errors"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// TxID returns the transaction that options name, or zero.
func TxID(options *yt.TransactionOptions) guid.GUID {
	return guid.GUID(ptr.Value(options).TransactionID)
}

// MakeSticky lets row commands find a master transaction, once txn has started it.
func (sv *Service) MakeSticky(txn *store.Txn, id guid.GUID) {
	start := txn.Timestamp()
	txn.OnVisible(func() {
		sv.sticky.Store(id, start)
		sv.config.Tree.OnTransactionEnd(id, func(bool) { sv.sticky.Delete(id) })
	})
}

// StickyStart returns the start timestamp of a sticky master transaction, and zero for any other.
func (sv *Service) StickyStart(id guid.GUID) store.Timestamp {
	value, _ := sv.sticky.Load(id)
	start, _ := value.(store.Timestamp)
	return start
}

// writer returns the transaction that a write names, or nil if it names none.
func (sv *Service) writer(options *yt.TransactionOptions) (*dynamic.Tx, error) {
	id := TxID(options)
	if id.IsZero() {
		return nil, nil
	}
	tx, err := sv.Find(id)
	if err == nil {
		return tx, nil
	}
	if _, sticky := sv.sticky.Load(id); sticky {
		return nil, errs.Generic("Rows cannot be written in master transaction %v: start one of type \"tablet\"", id)
	}
	return nil, err
}

// inTx runs work in the transaction that a command names, or else in one of its own. That one is
// repeated if it loses a conflict and the work can be, so that it fails only for the work's own reasons.
func (sv *Service) inTx(
	ctx context.Context, options *yt.TransactionOptions, own ownTx, work func(*dynamic.Tx) error,
) error {
	tx, err := sv.writer(options)
	if err != nil {
		return err
	}
	if tx != nil {
		return work(tx)
	}
	for {
		if tx, err = sv.Start(dynamic.TxOptions{Mode: dynamic.Mode(own.mode)}); err != nil {
			return err
		}
		if err = work(tx); err == nil {
			_, err = tx.Commit(ctx, own.update)
		}
		tx.Abort()
		if !own.repeatable || !errors.Is(err, yterrors.CodeTransactionLockConflict) || ctx.Err() != nil {
			return err
		}
	}
}

// ownTx describes the transaction that a command starts for itself.
type ownTx struct {
	mode       command.WriteMode
	update     dynamic.Updater
	repeatable bool
}
