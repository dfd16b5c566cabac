package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func txID(options *yt.TransactionOptions) guid.GUID {
	return guid.GUID(ptr.Value(options).TransactionID)
}

func (e *Engine) startTabletTx(cmd *command.StartTransaction) error {
	if !txID(cmd.TransactionOptions).IsZero() {
		return errs.Generic("Tablet transaction cannot have a parent")
	}
	options := dynamic.TxOptions{
		Mode:          dynamic.Mode{Atomicity: yt.Atomicity(cmd.Atomicity), Durability: yt.Durability(cmd.Durability)},
		Timeout:       timeoutOf(cmd),
		Deadline:      time.Time(ptr.Value(cmd.Deadline)),
		Prerequisites: master.GUIDs(cmd.PrerequisiteTransactionIDs),
		User:          cmd.User,
		Snapshot:      cmd.Snapshot,
	}
	if _, err := e.tree().Session(e.store.View(), tree.Request{User: cmd.User, PrerequisiteTransactions: options.Prerequisites}); err != nil {
		return err
	}
	tx, err := e.dynamic().Start(options)
	if err != nil {
		return err
	}
	cmd.Result.TransactionID = yt.TxID(tx.ID())
	if cmd.Snapshot && tx.ReadsAt() != dynamic.Latest {
		cmd.Result.StartTimestamp = yt.Timestamp(tx.ReadsAt())
	}
	return nil
}

// abortTabletTx succeeds for a finished or unknown transaction too, as a cluster does.
func (e *Engine) abortTabletTx(id guid.GUID) error {
	if tx, err := e.dynamic().Find(id); err == nil {
		tx.Abort()
	}
	return nil
}

func (e *Engine) commitTabletTx(ctx context.Context, cmd *command.CommitTransaction, id guid.GUID) error {
	tx, err := e.dynamic().Find(id)
	if err != nil && cmd.MutatingOptions != nil {
		// A retry finds the transaction gone, and gets the answer that its commit stored.
		return e.mutate(cmd, func(*store.Txn) error { return err })
	} else if err != nil {
		return err
	}
	var update dynamic.Updater
	if cmd.MutatingOptions != nil || cmd.PrerequisiteOptions != nil || len(tx.Prerequisites()) > 0 {
		req := requestOf(cmd)
		req.Transaction, req.PrerequisiteTransactions = guid.GUID{}, slices.Concat(req.PrerequisiteTransactions, tx.Prerequisites())
		update = e.updater(req, cmd, func(s *tree.Session) { cmd.Result = committedAt(uint64(s.Writer().Timestamp())) })
	}
	ts, err := tx.Commit(ctx, update)
	if update == nil {
		cmd.Result = committedAt(uint64(ts))
	}
	return err
}

// updater puts the checks of req and the answer of cmd, which answer completes, into a commit of rows.
func (e *Engine) updater(req tree.Request, cmd command.Command, answer func(*tree.Session)) dynamic.Updater {
	return func(commit func(*store.Txn) error) error {
		return e.writeAs(req, cmd, func(s *tree.Session) error {
			err := commit(s.Writer())
			answer(s)
			return err
		})
	}
}

// makeSticky lets row commands find a master transaction, once txn has started it.
func (e *Engine) makeSticky(txn *store.Txn, id guid.GUID) {
	start := txn.Timestamp()
	txn.OnVisible(func() {
		e.dynamic().sticky.Store(id, start)
		e.tree().OnTransactionEnd(id, func(bool) { e.dynamic().sticky.Delete(id) })
	})
}

// writer returns the transaction that a write names, or nil if it names none.
func (d *dynamicTables) writer(options *yt.TransactionOptions) (*dynamic.Tx, error) {
	id := txID(options)
	if id.IsZero() {
		return nil, nil
	}
	tx, err := d.Find(id)
	if err == nil {
		return tx, nil
	}
	if _, sticky := d.sticky.Load(id); sticky {
		return nil, errs.Generic("Rows cannot be written in master transaction %v: start one of type \"tablet\"", id)
	}
	return nil, err
}

// readsAt returns the timestamp of the reads in a transaction.
func (d *dynamicTables) readsAt(id guid.GUID) (store.Timestamp, error) {
	tx, err := d.Find(id)
	if err == nil {
		return tx.ReadsAt(), nil
	}
	if start, sticky := d.sticky.Load(id); sticky {
		return start.(store.Timestamp), nil
	}
	return 0, err
}

// inTx runs work in the transaction that a command names, or else in one of its own. That one is
// repeated if it loses a conflict and the work can be, so that it fails only for the work's own reasons.
func (d *dynamicTables) inTx(ctx context.Context, options *yt.TransactionOptions, own ownTx, work func(*dynamic.Tx) error) error {
	tx, err := d.writer(options)
	if err != nil {
		return err
	}
	if tx != nil {
		return work(tx)
	}
	for {
		if tx, err = d.Start(dynamic.TxOptions{Mode: dynamic.Mode(own.mode)}); err != nil {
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
