package service

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// maxWaiting bounds the rows that an append holds back to make larger files, if the budget allows so much.
const maxWaiting = 128 << 20

func (c caller) append(ctx context.Context, cmd *command.AppendLakeTable) error {
	t, err := c.open(ctx, cmd.Table, yt.PermissionWrite)
	if err != nil {
		return err
	}
	cmd.Result, _, err = c.addRows(ctx, cmd.Table, t, cmd.Schema, typecheck.OptionsOf(cmd.Rows), func(take func(row.Source) error) error {
		return take(cmd.Rows)
	})
	return err
}

// addRows appends the rows that feed gives to take, which have these columns and this spelling.
func (c caller) addRows(
	ctx context.Context, name string, t *table, columns *schema.Schema, spelling typecheck.Options, feed func(take func(row.Source) error) error,
) (done command.LakeCommit, files []fileset.Written, _ error) {
	for {
		in, err := newInput(t.fields, columns, spelling)
		if err != nil {
			return done, nil, err
		}
		fed := false
		done, files, err = c.change(ctx, name, t, t.planAppend, func(w *fileset.Writer) error {
			fed = true
			return feed(func(rows row.Source) error { return copyRows(ctx, w, in, rows) })
		})
		if fed || !c.overtaken(ctx, t, err) {
			return done, files, err
		}
		if t, err = c.reopen(ctx, name, t); err != nil {
			return done, nil, err
		}
	}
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
	err = c.fenced(ctx, name, t, func(t *table) (err error) {
		if err := c.beforeAppend(t, dir); err != nil {
			return err
		}
		planned.Follow(t.format)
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
