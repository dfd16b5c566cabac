package engine

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
)

func init() {
	handle((*Engine).insertRows)
	handle((*Engine).deleteRows)
	handle((*Engine).lockRows)
	handle((*Engine).trimRows)
}

// rowWrite is the parameters that every write of rows has.
type rowWrite struct {
	user        string
	path        command.Path
	tx          *yt.TransactionOptions
	atomicity   *yt.Atomicity
	durability  *yt.Durability
	requireSync *bool
}

// writeRows has fill make a batch, and gives it to the transaction or commits it.
func (e *Engine) writeRows(ctx context.Context, w rowWrite, fill func(*dynamic.Batch) error) error {
	d := e.dynamic()
	a, err := d.access(e.store.View(), w.user, w.path, tree.Write)
	if err != nil {
		return err
	}
	tx, err := d.writer(w.tx)
	if err != nil {
		return err
	}
	fillBatch := func(b *dynamic.Batch) error {
		b.RequireSync = ptr.Or(w.requireSync, true)
		return fill(b)
	}
	if tx != nil {
		return tx.Write(a.table, fillBatch)
	}
	return d.Write(ctx, a.table, dynamic.Mode{Atomicity: ptr.Value(w.atomicity), Durability: ptr.Value(w.durability)}, fillBatch)
}

func (e *Engine) insertRows(ctx context.Context, cmd *command.InsertRows) error {
	w := rowWrite{cmd.User, cmd.Path, cmd.TransactionOptions, cmd.Atomicity, cmd.Durability, cmd.RequireSyncReplica}
	mode := dynamic.InsertMode{Update: ptr.Value(cmd.Update), Aggregate: ptr.Value(cmd.Aggregate), Lock: cmd.LockType}
	return e.writeRows(ctx, w, func(b *dynamic.Batch) error { return b.Insert(cmd.Rows, mode) })
}

func (e *Engine) deleteRows(ctx context.Context, cmd *command.DeleteRows) error {
	w := rowWrite{cmd.User, cmd.Path, cmd.TransactionOptions, cmd.Atomicity, cmd.Durability, cmd.RequireSyncReplica}
	return e.writeRows(ctx, w, func(b *dynamic.Batch) error { return b.Delete(cmd.Rows) })
}

func (e *Engine) lockRows(ctx context.Context, cmd *command.LockRows) (err error) {
	locks := need("locks", cmd.Locks, &err)
	if txID(cmd.TransactionOptions).IsZero() {
		err = errs.MissingParameter("transaction_id")
	}
	if err != nil {
		return err
	}
	return e.writeRows(ctx, rowWrite{user: cmd.User, path: cmd.Path, tx: cmd.TransactionOptions}, func(b *dynamic.Batch) error {
		return b.Lock(cmd.Rows, locks, cmp.Or(cmd.LockType, yt.LockTypeSharedStrong))
	})
}

func (e *Engine) trimRows(_ context.Context, cmd *command.TrimRows) (err error) {
	index, count := need("tablet_index", cmd.TabletIndex, &err), need("trimmed_row_count", cmd.TrimmedRowCount, &err)
	if err != nil {
		return err
	}
	return e.write(cmd, atPath(cmd.Path, func(s *tree.Session, path string) error {
		t, _, err := findDynamic(s, path, tree.Write)
		if err != nil {
			return err
		}
		return t.Trim(s.Writer(), index, count)
	}))
}
