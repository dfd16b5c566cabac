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

func (c caller) append(ctx context.Context, cmd *command.AppendLakeTable) error {
	t, err := c.open(ctx, cmd.Table, yt.PermissionWrite)
	if err != nil {
		return err
	}
	in, err := newInput(t.fields, cmd.Schema, typecheck.OptionsOf(cmd.Rows))
	if err != nil {
		return err
	}
	cmd.Result, _, err = c.change(ctx, cmd.Table, t, t.planAppend, func(w *fileset.Writer) error { return copyRows(ctx, w, in, cmd.Rows) })
	return err
}

// planner plans a commit whose files go to a stage.
type planner func(storage.Dir, storage.Stage) (tableformat.Append, error)

func (t *table) planAppend(dir storage.Dir, _ storage.Stage) (tableformat.Append, error) {
	return t.format.Append(dir)
}

// change makes one commit to a table, which adds the rows that fill writes. It also returns their files.
func (c caller) change(
	ctx context.Context, name string, t *table, plan planner, fill func(*fileset.Writer) error,
) (done command.LakeCommit, files []fileset.Written, _ error) {
	dir, err := t.folder.Make()
	if err != nil {
		return done, nil, err
	}
	defer dir.Close()
	stage, err := dir.Stage()
	if err != nil {
		return done, nil, err
	}
	defer func() { _ = stage.Discard() }() // readers pass over what resists, and a restart removes it
	planned, err := t.locked(plan, dir, stage)
	if err != nil {
		return done, nil, err
	}
	w := fileset.NewWriter(planned.Layout(), stage, min(maxWaiting, c.host.MemoryBudget/4))
	defer w.Close()
	if err := fill(w); err != nil {
		return done, nil, err
	}
	if files, err = w.Finish(); err != nil {
		return done, nil, err
	}
	for _, f := range files {
		done.Rows += f.Rows
	}
	done.Files = len(files)
	err = c.fenced(ctx, name, t, func() (err error) {
		if err := c.beforeAppend(t, dir); err != nil {
			return err
		}
		for _, f := range files {
			c.history.record(fileMark(f.Name))
		}
		done.SnapshotID, err = planned.Commit(stage, files, c.host.Now())
		if done.SnapshotID != 0 {
			c.history.record(snapshotMark(done.SnapshotID))
		}
		if err == nil && (len(files) > 0 || done.SnapshotID != 0) {
			c.afterAppend(t, dir, files)
		}
		return err
	})
	return done, files, err
}

// locked plans while no commit is under way, since a first one looks like a folder of other files.
func (t *table) locked(plan planner, dir storage.Dir, stage storage.Stage) (tableformat.Append, error) {
	t.folder.Lock().RLock()
	defer t.folder.Lock().RUnlock()
	return plan(dir, stage)
}

func copyRows(ctx context.Context, w *fileset.Writer, in *input, src row.Source) error {
	typecheck.Bind(src, in.schema)
	for rows := 0; ; rows++ {
		record, err := src.Next()
		if err == nil && rows%row.BatchRows == 0 {
			err = ctx.Err()
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		if record.Type != row.RecordRow {
			return errors.New("the input holds a control record where a row must be")
		}
		values, err := in.convert(record.Row)
		if err != nil {
			return fmt.Errorf("row %d: %w", rows+1, err)
		}
		if err := w.WriteRow(values); err != nil {
			return err
		}
	}
}

var errRedefined = &catalog.Error{Code: catalog.ErrVersionConflict, Detail: "the table changed while the rows were written, and none was added"}

// fenced runs commit while nobody can change or delete the table, provided that its files would
// still be written as they were under t.
func (c caller) fenced(ctx context.Context, name string, t *table, commit func() error) error {
	locked := func() error {
		c.commits.RLock()
		defer c.commits.RUnlock()
		t.folder.Lock().Lock()
		defer t.folder.Lock().Unlock()
		return commit()
	}
	if t.tentative { // the transaction that is making the table has its node
		return locked()
	}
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
			return errRedefined
		}
		return locked()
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
