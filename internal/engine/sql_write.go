package engine

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// sqlTarget is the table that a statement writes to. Only an INSERT knows more than its path.
type sqlTarget struct {
	path    ypath.Path
	schema  *schema.Schema
	dynamic bool
}

func (s *sqlStatement) target() (sqlTarget, error) {
	if s.parsed.Action == ast.Read {
		return sqlTarget{}, nil
	}
	name := sql.NameOf(s.parsed.Target)
	target := sqlTarget{path: ypath.Path(name.Path)}
	if name.Path == "" || name.Path[0] == '<' {
		return target, errs.Generic("Cannot write to %q: give the plain path of a table, as in [//path/to/table]", name)
	}
	if s.parsed.Action != ast.Insert {
		return target, nil
	}
	t, err := resolveTable(s.tables.session, ypath.Rich{Path: target.path}, tree.Write)
	if err == nil {
		target.schema, target.dynamic = t.Schema, t.Dynamic
	}
	return target, err
}

// write stores all the rows that start gives, or none, and answers how many there were. It goes
// through the ordinary commands, so it has their checks and their locks.
func (s *sqlStatement) write(ctx context.Context, t sqlTarget, columns *schema.Schema, start func() (row.Stream, error)) (row.Stream, error) {
	var written int64
	store := func(cmd command.Command, tx *yt.TransactionOptions) error {
		rows, err := start()
		if err != nil {
			return err
		}
		defer rows.Close()
		counted := &countedRows{BatchSource: rows.(row.BatchSource), count: &written}
		if !t.dynamic && s.e.store.Scratch() == nil {
			counted.limit = max(minWriteInMemory, s.e.budget.Limit())
		}
		*cmd.Request() = command.Envelope{User: s.cmd.User, Rows: counted}
		command.SetGroup(cmd, tx)
		return s.e.dispatch(ctx, cmd)
	}
	var err error
	switch {
	case s.parsed.Action != ast.Insert:
		err = s.create(t.path, func(tx guid.GUID) error {
			cmd := &command.WriteTable{Path: command.PathOf(ypath.Rich{Path: t.path, Schema: columns})}
			return store(cmd, &yt.TransactionOptions{TransactionID: yt.TxID(tx)})
		})
	case t.dynamic:
		err = store(&command.InsertRows{Path: command.PathOf(t.path)}, s.cmd.TransactionOptions)
	default:
		err = store(&command.WriteTable{Path: command.PathOf(ypath.Rich{Path: t.path, Append: new(true)})}, s.cmd.TransactionOptions)
	}
	if err != nil {
		return nil, err
	}
	const name = "rows_written"
	result := &schema.Schema{Columns: []schema.Column{{Name: name, Type: schema.TypeInt64}}}
	return row.StreamOf(result, row.Row{{Name: name, Value: row.Int64(written)}}), nil
}

// create makes a table and fills it in a transaction of its own, so that nobody sees it half done. A
// table that is replaced keeps its node, and with it the ACL, the owner and the account.
func (s *sqlStatement) create(path ypath.Path, fill func(tx guid.GUID) error) error {
	var tx guid.GUID
	nodes, caller := s.e.tree(), requestOf(s.cmd)
	err := nodes.Write(caller, func(outer *tree.Session) error {
		old, err := outer.Resolve(string(path))
		exists := err == nil
		if exists && s.parsed.Action == ast.CreateIfAbsent {
			return nil
		}
		replacing := exists && s.parsed.Action == ast.CreateOrReplace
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
		err = nodes.Write(caller, func(s *tree.Session) error { return s.CommitTransaction(tx) })
	}
	if err != nil {
		// The transaction may have ended with its parent, and err says more than that would.
		_ = nodes.Write(tree.Request{}, func(s *tree.Session) error { return s.AbortTransaction(tx) })
	}
	return err
}

// checkReplaceable refuses every node but a static table.
func checkReplaceable(s *tree.Session, n *tree.Node) error {
	t, isTable := tree.Content[static.Table](s, n)
	switch {
	case !isTable:
		return yterrors.Errorf(yterrors.CodeAlreadyExists, "Node %s already exists and has type %q", s.Path(n), n.Type())
	case t.Dynamic:
		return yterrors.Errorf(yterrors.CodeAlreadyExists,
			"Table %s is dynamic, and CREATE OR REPLACE TABLE would make it static; use INSERT, or remove it first", s.Path(n))
	}
	return nil
}

// An instance in memory keeps its static tables outside the budget. Lest a short text fill the
// machine, one statement writes no more than the size of the budget, or else minWriteInMemory.
const minWriteInMemory = 256 << 20

// countedRows feeds the rows of a query to a writer.
type countedRows struct {
	row.BatchSource
	count         *int64
	weight, limit int64 // 0 is no limit
}

func (r *countedRows) Next() (*row.Record, error) {
	record, err := r.BatchSource.Next()
	if err != nil {
		return nil, err
	}
	*r.count++
	return record, r.weigh(record.Row.Weight())
}

func (r *countedRows) NextBatch() ([]string, *row.Batch, error) {
	names, batch, err := r.BatchSource.NextBatch()
	if err != nil {
		return nil, nil, err
	}
	*r.count += int64(batch.Len)
	for c := 0; c < len(batch.Cols) && r.limit > 0 && err == nil; c++ {
		err = r.weigh(batch.Cols[c].Weight())
	}
	return names, batch, err
}

func (r *countedRows) weigh(weight int64) error {
	r.weight += weight
	if r.limit == 0 || r.weight <= r.limit {
		return nil
	}
	return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded,
		"The statement writes over %d bytes into memory: raise the memory budget, or open the instance on a directory",
		r.limit).With("memory_limit", r.limit)
}

// TypeOptions tells the writer how the values are spelled.
func (*countedRows) TypeOptions() typecheck.Options { return sql.Spelling() }
