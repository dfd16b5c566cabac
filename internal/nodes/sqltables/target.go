package sqltables

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Target is the [sql.Target] of tables in the tree. It writes through the ordinary commands,
// so it has their checks and their locks.
type Target struct {
	Config
	session *tree.Session
}

func writablePath(name sql.Name) (ypath.Path, error) {
	if name.Path == "" || name.Path[0] == '<' {
		return "", errs.Generic("Cannot write to %q: give the plain path of a table, as in [//path/to/table]", name)
	}
	return ypath.Path(name.Path), nil
}

func (t *Target) resolve(name sql.Name) (table.Handle, error) {
	path, err := writablePath(name)
	if err != nil {
		return table.Handle{}, err
	}
	return table.Resolve(t.session, ypath.Rich{Path: path}, tree.Write)
}

// Schema implements [sql.Target].
func (t *Target) Schema(_ context.Context, name sql.Name) (*schema.Schema, error) {
	found, err := t.resolve(name)
	if err != nil {
		return nil, err
	}
	return found.Schema, nil
}

// Insert implements [sql.Target].
func (t *Target) Insert(ctx context.Context, name sql.Name, rows sql.Rows) error {
	found, err := t.resolve(name)
	if err != nil {
		return err
	}
	path := ypath.Path(name.Path)
	if found.Dynamic {
		inserting := &command.InsertRows{Path: command.PathOf(path)}
		if found.Schema.KeyCount() > 0 {
			inserting.Update = new(true) // a row that exists keeps the columns that are not listed
		}
		return t.store(ctx, inserting, t.Command.TransactionOptions, rows)
	}
	appending := &command.WriteTable{Path: command.PathOf(ypath.Rich{Path: path, Append: new(true)})}
	return t.store(ctx, appending, t.Command.TransactionOptions, rows)
}

// Create implements [sql.Target].
func (t *Target) Create(
	ctx context.Context, name sql.Name, existing ast.Existing, columns *schema.Schema, rows sql.Rows,
) error {
	path, err := writablePath(name)
	if err != nil {
		return err
	}
	return t.create(path, existing, func(tx guid.GUID) error {
		cmd := &command.WriteTable{Path: command.PathOf(ypath.Rich{Path: path, Schema: columns})}
		return t.store(ctx, cmd, &yt.TransactionOptions{TransactionID: yt.TxID(tx)}, rows)
	})
}

func (t *Target) store(ctx context.Context, cmd command.Command, tx *yt.TransactionOptions, rows sql.Rows) error {
	return rows(func(source row.BatchSource) error {
		if _, static := cmd.(*command.WriteTable); static && t.Store.Scratch() == nil {
			source = &limitedRows{BatchSource: source, limit: max(minWriteInMemory, t.Budget.Limit())}
		}
		*cmd.Request() = command.Envelope{User: t.Command.User, Rows: source}
		command.SetGroup(cmd, tx)
		return t.Driver.Do(ctx, cmd)
	})
}

// create makes a table and fills it in a transaction of its own, so that nobody sees it half done. A
// table that is replaced keeps its node, and with it the ACL, the owner and the account.
func (t *Target) create(path ypath.Path, existing ast.Existing, fill func(tx guid.GUID) error) error {
	var tx guid.GUID
	err := t.Tree.Write(t.Caller, func(outer *tree.Session) error {
		old, err := outer.Resolve(string(path))
		exists := err == nil
		if exists && existing == ast.Keep {
			return nil
		}
		replacing := exists && existing == ast.Replace
		if replacing {
			if err := checkReplaceable(outer, old); err != nil {
				return err
			}
		}
		tx, err = outer.StartTransaction(tree.TransactionOptions{NoLease: true, Transient: true})
		if err != nil || replacing {
			return err
		}
		inner, err := outer.Under(tx)
		if err == nil {
			_, err = inner.Create(string(path), string(yt.NodeTable), nil)
		}
		return err
	})
	if err != nil || tx == (guid.GUID{}) {
		return err
	}
	if err = fill(tx); err == nil {
		err = t.Tree.Write(t.Caller, func(s *tree.Session) error { return s.CommitTransaction(tx) })
	}
	if err != nil {
		// The transaction may have ended with its parent, and err says more than that would.
		_ = t.Tree.Write(tree.Request{}, func(s *tree.Session) error { return s.AbortTransaction(tx) })
	}
	return err
}

// checkReplaceable refuses every node but a static table.
func checkReplaceable(s *tree.Session, n *tree.Node) error {
	t, isTable := tree.Content[static.Table](s, n)
	switch {
	case !isTable:
		return yterrors.Errorf(yterrors.CodeAlreadyExists,
			"Node %s already exists and has type %q", s.Path(n), n.Type())
	case t.Dynamic:
		return yterrors.Errorf(yterrors.CodeAlreadyExists,
			"Table %s is dynamic, and CREATE OR REPLACE TABLE would make it static; use INSERT, or remove it first",
			s.Path(n))
	}
	return nil
}

// An instance in memory keeps its static tables outside the budget. Lest a short text fill the
// machine, one statement writes no more than the size of the budget, or else minWriteInMemory.
const minWriteInMemory = 256 << 20

// limitedRows fails once the rows of a query have passed a weight.
type limitedRows struct {
	row.BatchSource
	weight, limit int64
}

func (r *limitedRows) Next() (*row.Record, error) {
	record, err := r.BatchSource.Next()
	if err != nil {
		return nil, err
	}
	return record, r.weigh(record.Row.Weight())
}

func (r *limitedRows) NextBatch() ([]string, *row.Batch, error) {
	names, batch, err := r.BatchSource.NextBatch()
	if err != nil {
		return nil, nil, err
	}
	for c := 0; c < len(batch.Cols) && err == nil; c++ {
		err = r.weigh(batch.Cols[c].Weight())
	}
	return names, batch, err
}

func (r *limitedRows) weigh(weight int64) error {
	r.weight += weight
	if r.weight <= r.limit {
		return nil
	}
	return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
		"The statement writes over %d bytes into memory: raise the memory budget, or open the instance on a directory",
		r.limit).With("memory_limit", r.limit)
}

// TypeOptions tells the writer how the values are spelled.
func (*limitedRows) TypeOptions() typecheck.Options { return sql.Spelling() }
