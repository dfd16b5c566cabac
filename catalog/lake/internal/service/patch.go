package service

import (
	"context"
	"errors"
	"io"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/yt/yterrors"
)

var errNotEditable = errors.New("rows can only be added to it: UPDATE, DELETE and maintenance need an Iceberg table")

// errRunAgain has the code on which a statement or a compaction starts again.
var errRunAgain = yterrors.Errorf(yterrors.CodeTransactionLockConflict, "The definition of the table has changed meanwhile")

// editRows is [caller.change] of the snapshot that a view has, whose files are listed.
func (c caller) editRows(ctx context.Context, name string, v *view, fill func(tableformat.Edit, *fileset.Writer) error) (command.LakeCommit, error) {
	var edit tableformat.Edit
	plan := func(dir storage.Dir, stage storage.Stage) (_ tableformat.Append, err error) {
		if v.table.reading == nil { // it had no folder, and so no rows to take out
			return v.table.format.Append(dir)
		}
		edit, err = v.table.reading.Edit(dir, stage)
		return edit, err
	}
	done, _, err := c.change(ctx, name, v.table, plan, func(w *fileset.Writer) error { return fill(edit, w) })
	switch {
	case errors.Is(err, tableformat.ErrConflict):
		return done, yterrors.Errorf(yterrors.CodeTransactionLockConflict, "%v", tableformat.ErrConflict)
	case errors.Is(err, catalog.ErrVersionConflict):
		return done, errRunAgain
	}
	return done, err
}

// patcher applies the rows of [sql.RowWriter.Patch]. It reads the columns that an update leaves
// alone, so the statement needs no right to them.
type patcher struct {
	*view
	edit   tableformat.Edit
	writer *fileset.Writer

	changes  row.Source
	change   row.Row // the new values of the next change
	file     int     // of that change, or -1 after the last
	position uint64

	in      *input // of the new values
	targets []int  // their columns
}

func (p *patcher) advance() error {
	record, err := p.changes.Next()
	if err == io.EOF {
		p.file = -1
		return nil
	} else if err != nil {
		return err
	}
	p.file, p.position = fileset.Locate(record.Row[0].Value.Bits())
	p.change = record.Row[1:]
	return nil
}

func (p *patcher) run(ctx context.Context) error {
	if err := p.advance(); err != nil || p.file < 0 {
		return err
	}
	if len(p.change) == 0 {
		return p.deleteAll(ctx)
	}
	if err := p.prepareUpdate(); err != nil {
		return err
	}
	for p.file >= 0 {
		if err := p.updateFile(ctx); err != nil {
			return err
		}
	}
	return nil
}

// deleteAll gathers the positions first, which take about a bit for each row of the table at most.
func (p *patcher) deleteAll(ctx context.Context) error {
	byFile := make([]*roaring64.Bitmap, len(p.Files))
	for p.file >= 0 {
		if byFile[p.file] == nil {
			byFile[p.file] = roaring64.New()
		}
		byFile[p.file].Add(p.position)
		if err := p.advance(); err != nil {
			return err
		}
	}
	for file, positions := range byFile {
		if positions == nil {
			continue
		}
		if err := p.edit.Delete(ctx, file, positions); err != nil {
			return p.table.discreet(err)
		}
	}
	return nil
}

func (p *patcher) prepareUpdate() error {
	if err := p.edit.Whole(); err != nil {
		return err
	}
	var set []field.Field
	for _, cell := range p.change {
		at := field.Index(p.table.fields, cell.Name)
		set, p.targets = append(set, p.table.fields[at]), append(p.targets, at)
	}
	var err error
	p.in, err = newInput(set, field.Schema(set), sql.Spelling())
	return err
}

// updateFile takes the changes of the next file: it deletes their rows, and writes them again with the new values.
func (p *patcher) updateFile(ctx context.Context) error {
	file, positions := p.file, roaring64.New()
	old, err := p.openRows(ctx, p.Files[file:file+1])
	if err != nil {
		return err
	}
	defer old.Close()
	for p.file == file {
		values, err := old.at(p.position)
		if err != nil {
			return err
		}
		if err := p.writeUpdated(values); err != nil {
			return err
		}
		positions.Add(p.position)
		if err := p.advance(); err != nil {
			return err
		}
	}
	return p.table.discreet(p.edit.Delete(ctx, file, positions))
}

func (p *patcher) writeUpdated(values []row.Value) error {
	given, err := p.in.convert(p.change)
	if err != nil {
		return err
	}
	for i, at := range p.targets {
		values[at] = given[i]
	}
	return p.table.discreet(p.writeAgain(p.writer, values))
}

// writeAgain writes a row that has been read, in which any column may be null.
func (v *view) writeAgain(w *fileset.Writer, values []row.Value) error {
	for i := range v.Columns {
		if values[i].IsNull() && !v.Columns[i].Nullable {
			return yterrors.Errorf(yterrors.CodeSchemaViolation, "Column %q is required, and an older row has no value for it", v.Columns[i].Name)
		}
	}
	return w.WriteRow(values)
}

// wholeRows reads the rows of some files one by one, with every column, closed ones too.
type wholeRows struct {
	selection
	table  *table
	in     *row.Batch
	next   int // in it
	values []row.Value
}

func (v *view) openRows(ctx context.Context, files []fileset.File) (_ *wholeRows, err error) {
	r := &wholeRows{table: v.table, in: &row.Batch{}, values: make([]row.Value, len(v.Columns))}
	columns := append(field.Columns(v.Columns), row.Column{Name: field.PositionColumn, Kind: row.KindInt64})
	set := &fileset.Table{Folder: v.Folder, Columns: v.Columns, Files: files}
	r.splits, err = set.Scan(ctx, &scan.Request{Columns: columns, Splits: 1})
	return r, v.table.discreet(err)
}

// step moves on by a row, or gives io.EOF.
func (r *wholeRows) step() error {
	for r.next == r.in.Len {
		in, err := r.Next()
		if err != nil {
			return r.table.discreet(err)
		}
		r.in, r.next = in, 0
	}
	r.next++
	return nil
}

// row returns the row that the last step reached. It is valid until the next call.
func (r *wholeRows) row() []row.Value {
	for i := range r.values {
		r.values[i] = r.in.Cols[i].Value(r.next - 1)
	}
	return r.values
}

// at steps to the row of a position in the only file, and returns it.
func (r *wholeRows) at(position uint64) ([]row.Value, error) {
	for {
		if err := r.step(); err == io.EOF {
			return nil, errors.New("a file has changed while it was read")
		} else if err != nil {
			return nil, err
		}
		if r.in.Cols[len(r.values)].Bits[r.next-1] == position {
			return r.row(), nil
		}
	}
}
