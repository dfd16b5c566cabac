package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/cypress"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/typecheck"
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
	t, err := resolveTable(s.tables.session, ypath.Rich{Path: target.path}, cypress.Write)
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
		*cmd.Request() = command.Envelope{User: s.cmd.User, Rows: countedRows{rows.(row.BatchSource), &written}}
		command.SetGroup(cmd, tx)
		return s.e.dispatch(ctx, cmd)
	}
	var err error
	switch {
	case s.parsed.Action != ast.Insert:
		err = s.create(t.path, columns, func(tx guid.GUID) error {
			return store(&command.WriteTable{Path: command.PathOf(t.path)}, &yt.TransactionOptions{TransactionID: yt.TxID(tx)})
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

// create makes a table and fills it in a transaction of its own, so that nobody sees it half done.
func (s *sqlStatement) create(path ypath.Path, columns *schema.Schema, fill func(tx guid.GUID) error) error {
	var tx guid.GUID
	tree, caller := s.e.tree(), requestOf(s.cmd)
	err := tree.Write(caller, func(outer *cypress.Session) (err error) {
		if node, err := outer.Resolve(string(path)); err == nil {
			if s.parsed.Action == ast.CreateIfAbsent {
				return nil
			}
			if node.Type() != string(yt.NodeTable) { // force would replace a directory as readily
				return yterrors.Errorf(yterrors.CodeAlreadyExists, "Node %s already exists and has type %q", path, node.Type())
			}
		}
		if tx, err = outer.StartTransaction(cypress.TransactionOptions{NoLease: true, Transient: true}); err != nil {
			return err
		}
		inner, err := outer.Under(tx)
		if err == nil {
			_, err = inner.Create(string(path), string(yt.NodeTable), &yt.CreateNodeOptions{
				Force: s.parsed.Action == ast.CreateOrReplace, Attributes: map[string]any{"schema": columns},
			})
		}
		return err
	})
	if err != nil || tx == (guid.GUID{}) {
		return err
	}
	if err = fill(tx); err == nil {
		err = tree.Write(caller, func(s *cypress.Session) error { return s.CommitTransaction(tx) })
	}
	if err != nil {
		// The transaction may have ended with its parent, and err says more than that would.
		_ = tree.Write(cypress.Request{}, func(s *cypress.Session) error { return s.AbortTransaction(tx) })
	}
	return err
}

// countedRows feeds the rows of a query to a writer.
type countedRows struct {
	row.BatchSource
	count *int64
}

func (r countedRows) Next() (*row.Record, error) {
	record, err := r.BatchSource.Next()
	if err == nil {
		*r.count++
	}
	return record, err
}

func (r countedRows) NextBatch() ([]string, *row.Batch, error) {
	names, batch, err := r.BatchSource.NextBatch()
	if err == nil {
		*r.count += int64(batch.Len)
	}
	return names, batch, err
}

// TypeOptions tells the writer how the values are spelled.
func (countedRows) TypeOptions() typecheck.Options { return sql.Spelling() }
