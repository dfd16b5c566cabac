package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt"
)

// maxWaiting bounds the rows that an append holds back to make larger files, if the budget allows so much.
const maxWaiting = 128 << 20

func (c caller) append(ctx context.Context, cmd *command.AppendLakeTable) (err error) {
	t, err := c.open(ctx, cmd.Table, yt.PermissionWrite)
	if err != nil {
		return err
	}
	in, err := newInput(t.fields, cmd.Schema, typecheck.OptionsOf(cmd.Rows))
	if err != nil {
		return err
	}
	dir, err := t.folder.Make()
	if err != nil {
		return err
	}
	defer dir.Close()
	plan, err := t.plan(dir)
	if err != nil {
		return err
	}
	stage, err := dir.Stage()
	if err != nil {
		return err
	}
	defer func() { _ = stage.Discard() }() // readers pass over what resists, and a restart removes it
	w := fileset.NewWriter(plan.Layout(), stage, min(maxWaiting, c.host.MemoryBudget/4))
	defer w.Close()
	if cmd.Result.Rows, err = copyRows(ctx, w, in, cmd.Rows); err != nil {
		return err
	}
	files, err := w.Finish()
	if err != nil {
		return err
	}
	cmd.Result.Files = len(files)
	return c.fenced(ctx, cmd.Table, t, func() (err error) {
		if err := c.beforeAppend(t, dir); err != nil {
			return err
		}
		for _, f := range files {
			c.history.record(fileMark(f.Name))
		}
		cmd.Result.SnapshotID, err = plan.Commit(stage, files, c.host.Now())
		if cmd.Result.SnapshotID != 0 {
			c.history.record(snapshotMark(cmd.Result.SnapshotID))
		}
		if err == nil && len(files) > 0 {
			c.afterAppend(t, dir, files)
		}
		return err
	})
}

func (t *table) plan(dir storage.Dir) (tableformat.Append, error) {
	t.folder.Lock().RLock() // a first commit under way looks like a folder of other files
	defer t.folder.Lock().RUnlock()
	return t.format.Append(dir)
}

func copyRows(ctx context.Context, w *fileset.Writer, in *input, src row.Source) (rows int64, _ error) {
	typecheck.Bind(src, in.schema)
	for {
		record, err := src.Next()
		if err == nil && rows%row.BatchRows == 0 {
			err = ctx.Err()
		}
		if err == io.EOF {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		if record.Type != row.RecordRow {
			return rows, errors.New("the input holds a control record where a row must be")
		}
		rows++
		values, err := in.convert(record.Row)
		if err != nil {
			return rows, fmt.Errorf("row %d: %w", rows, err)
		}
		if err := w.WriteRow(values); err != nil {
			return rows, err
		}
	}
}

// fenced runs commit while nobody can change or delete the table, provided that its files would
// still be written as they were under t.
func (c caller) fenced(ctx context.Context, name string, t *table, commit func() error) error {
	return stored.Patiently(ctx, func() error {
		// A caller that gives up must not take the lock away from a commit under way.
		tx, err := c.client(c.user).BeginTx(context.WithoutCancel(ctx), nil)
		if err != nil {
			return err
		}
		defer func() { _ = tx.Abort() }() // it only holds the lock, which else times out
		_, lockErr := tx.LockNode(ctx, t.node, yt.LockShared, nil)
		now, err := c.definition(ctx, name)
		if err = cmp.Or(err, lockErr); err != nil {
			return err
		}
		if !reflect.DeepEqual(now.shape(), t.shape()) {
			return &catalog.Error{Code: catalog.ErrVersionConflict, Detail: "the table changed while the rows were written, and none was added"}
		}
		c.commits.RLock()
		defer c.commits.RUnlock()
		t.folder.Lock().Lock()
		defer t.folder.Lock().Unlock()
		return commit()
	})
}

// shape returns the parts of the definition that the files depend on.
func (t *table) shape() []any {
	return []any{t.ID, t.Folder, t.Table.Storage, t.Table.Columns, t.Table.Partitions, t.Table.PrimaryKey, t.Table.Properties}
}

// redefine writes the committed definition of a table to its log, if it has one that is this
// instance's to change.
func (c caller) redefine(ctx context.Context, name string) error {
	_, err := c.definition(ctx, name)
	if err != nil {
		return nil // as when an update is not yet committed
	}
	c.user = "" // it writes nothing that the caller chose
	t, err := c.open(ctx, name, yt.PermissionWrite)
	if err != nil || t.log() == nil || !c.writable(ctx, t) {
		return nil // the table is out of reach
	}
	c.commits.RLock()
	defer c.commits.RUnlock()
	t.folder.Lock().Lock()
	defer t.folder.Lock().Unlock()
	// Of two updates, the later may have been here first.
	if now, err := c.definition(ctx, name); err != nil || !reflect.DeepEqual(now.shape(), t.shape()) {
		return nil
	}
	dir, err := t.folder.Open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer dir.Close()
	if c.recount(t, dir) != nil {
		return nil // new metadata would hide the loss, which every read reports
	}
	return t.log().Redefine(dir, c.host.Now())
}
