package service

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	// smallFileProperty is the size in bytes below which a file is joined with others.
	smallFileProperty = "miniyt.compact.small-file-bytes"
	usualSmallFile    = 32 << 20
	// compactAttempts bounds how often the work is done again because others have deleted rows meanwhile.
	compactAttempts = 5
)

// openForUpkeep takes the permission to write. It reads every column, so its errors must be discreet for some.
func (c caller) openForUpkeep(ctx context.Context, name string) (*table, error) {
	t, err := c.open(ctx, name, yt.PermissionWrite)
	if err != nil {
		return nil, err
	}
	if _, editable := t.format.(tableformat.Editable); !editable {
		return nil, errNotEditable
	}
	if t.folder.ReadOnly() {
		return nil, storage.ErrForeign
	}
	if c.mayReadAll(ctx, t.node, t.columnNames()) != nil {
		t.closed = t.columnNames()
	}
	return t, nil
}

func (c caller) compact(ctx context.Context, cmd *command.CompactLakeTable) (err error) {
	for range compactAttempts {
		if cmd.Result, err = c.compactOnce(ctx, cmd.Table); !errors.Is(err, yterrors.CodeTransactionLockConflict) {
			break
		}
	}
	return err
}

func (c caller) compactOnce(ctx context.Context, name string) (done command.LakeCompaction, _ error) {
	t, err := c.openForUpkeep(ctx, name)
	if err != nil {
		return done, err
	}
	small, err := strconv.ParseInt(cmp.Or(t.Table.Properties[smallFileProperty], strconv.Itoa(usualSmallFile)), 10, 64)
	if err != nil {
		return done, errors.New("the table property " + smallFileProperty + " must be a number")
	}
	set, err := c.list(ctx, t, tableformat.AsOf{})
	defer t.release()
	if err == nil {
		err = set.List(ctx)
	}
	if c.overtaken(ctx, t, err) {
		return done, errRunAgain
	} else if err != nil {
		return done, t.discreet(err)
	}
	groups := worthRewriting(set.Files, small)
	if len(groups) == 0 {
		return done, nil
	}
	v := &view{Table: set, reader: c, table: t}
	commit, err := c.editRows(ctx, name, v, func(edit tableformat.Edit, w *fileset.Writer) error {
		err := edit.Whole()
		for i := 0; err == nil && i < len(groups); i++ {
			err = v.rewrite(ctx, edit, w, groups[i])
		}
		return t.discreet(err)
	})
	if err != nil {
		return done, err
	}
	return command.LakeCompaction{RewrittenFiles: len(slices.Concat(groups...)), AddedFiles: commit.Files}, nil
}

// worthRewriting returns, for each partition, the numbers of the files that are small or have deletes. It leaves
// out a partition in which that is one small file.
func worthRewriting(files []fileset.File, small int64) (groups [][]int) {
	hasDeletes := func(i int) bool { return files[i].Deleted != nil || files[i].Filters != nil }
	places := map[*fileset.Partition]int{}
	for i, f := range files {
		if f.Size >= small && !hasDeletes(i) {
			continue
		}
		at, known := places[f.Partition]
		if !known {
			at, groups = len(groups), append(groups, nil)
			places[f.Partition] = at
		}
		groups[at] = append(groups[at], i)
	}
	return slices.DeleteFunc(groups, func(group []int) bool { return len(group) == 1 && !hasDeletes(group[0]) })
}

// rewrite writes the rows of some files to new ones, and ends those.
func (v *view) rewrite(ctx context.Context, edit tableformat.Edit, w *fileset.Writer, group []int) error {
	var files []fileset.File
	for _, i := range group {
		files = append(files, v.Files[i])
		edit.Rewrite(i)
	}
	rows, err := v.openRows(ctx, files)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		if err := rows.step(); err == io.EOF {
			_, err = w.Finish()
			return err
		} else if err != nil {
			return err
		}
		if err := v.writeAgain(w, rows.row()); err != nil {
			return err
		}
	}
}
