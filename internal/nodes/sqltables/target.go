package sqltables

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Target is the [sql.Target] of a statement. It finds tables in the snapshot of its source.
type Target struct {
	Source
	// tx is the transaction that outlasts the statement, if that is a tablet one.
	tx *dynamic.Tx
}

func resolve(s *tree.Session, path string, permission tree.Permission) (table.Handle, error) {
	return table.Resolve(s, ypath.Rich{Path: ypath.Path(path)}, permission)
}

// inMaster readies the caller for a change of the tree. That of a tablet transaction goes into a master
// one, which starts when it is first needed and commits with it.
func (t *Target) inMaster() error {
	if t.tx == nil || !t.caller.Transaction.IsZero() {
		return nil
	}
	var id guid.GUID
	err := t.config.Tree.Write(t.caller, func(s *tree.Session) (err error) {
		id, err = s.StartTransaction(tree.TransactionOptions{
			Timeout: t.tx.Timeout(), Transient: true, Attributes: map[string]any{"title": "SQL"},
		})
		return err
	})
	if err != nil {
		return err
	}
	if !t.tx.Companion.CompareAndSwap(nil, &id) {
		t.abort(id)
	}
	t.caller.Transaction = *t.tx.Companion.Load()
	return nil
}

// abort ends a master transaction. It may have ended with its parent, or the store may have stopped.
func (t *Target) abort(id guid.GUID) {
	_ = t.config.Tree.Write(tree.Request{}, func(s *tree.Session) error { return s.AbortTransaction(id) })
}

// write changes the tree in one commit.
func (t *Target) write(change func(*tree.Session) error) error {
	if err := t.inMaster(); err != nil {
		return err
	}
	return t.config.Tree.Write(t.caller, change)
}

// outsideTransaction refuses what no transaction can undo.
func (t *Target) outsideTransaction(what string) error {
	if t.tx != nil || !t.caller.Transaction.IsZero() {
		return errs.Generic("%s cannot be part of a transaction: run it by itself", what)
	}
	return nil
}

// Lake implements [sql.Target].
func (t *Target) Lake() (sql.Lake, error) {
	if err := t.outsideTransaction("A change to a table of the catalog is committed at once, so it"); err != nil {
		return nil, err
	}
	for _, source := range t.otherSources() {
		if lake, ok := source.(sql.Lake); ok {
			return lake, nil
		}
	}
	return nil, errs.Generic("The instance keeps no data for its catalog: open it with lake.Enable")
}

// Append implements [sql.Target].
func (t *Target) Append(ctx context.Context, path string, rows sql.Rows) error {
	found, err := resolve(t.session, path, tree.Write)
	if err != nil {
		return err
	}
	if found.Dynamic {
		return t.read.Edit(found, sql.Spelling(), func(e *dynamic.Edit) error {
			return rows(func(source row.BatchSource) error { return eachRow(source, e.Append) })
		})
	}
	if err := t.inMaster(); err != nil {
		return err
	}
	return t.writeTable(ctx, ypath.Rich{Path: ypath.Path(path), Append: new(true)}, t.caller.Transaction, rows)
}

func eachRow(source row.Source, use func(row.Row) error) error {
	for {
		record, err := source.Next()
		if err == io.EOF {
			return nil
		}
		if err == nil {
			err = use(record.Row)
		}
		if err != nil {
			return err
		}
	}
}

// Edit implements [sql.Target].
func (t *Target) Edit(path string, edit func(sql.Editor) error) error {
	found, err := resolve(t.session, path, tree.Write)
	if err != nil {
		return err
	}
	return t.read.Edit(found, sql.Spelling(), func(e *dynamic.Edit) error { return edit(e) })
}

// writeTable goes through the ordinary command, so it has its checks and its locks.
func (t *Target) writeTable(ctx context.Context, path ypath.Rich, tx guid.GUID, rows sql.Rows) error {
	return rows(func(source row.BatchSource) error {
		cmd := &command.WriteTable{Path: command.PathOf(path)}
		*cmd.Request() = command.Envelope{User: t.caller.User, Rows: t.limited(source)}
		command.SetGroup(cmd, optionsOf(tx))
		return t.config.Driver.Do(ctx, cmd)
	})
}

// WriteFile implements [sql.Target].
func (t *Target) WriteFile(file *ast.File, columns *schema.Schema, rows sql.Rows) error {
	if t.config.Files == nil {
		return errs.Generic("Cannot write %.256q: this instance lets queries write no file; "+
			"use miniyt query with no --proxy, miniyt export, or transfer.WriteFiles", file.Name)
	}
	return rows(func(source row.BatchSource) error { return t.config.Files(file, columns, source) })
}
