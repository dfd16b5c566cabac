package sql

import (
	"context"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/query/exec"
)

// feed is one run of a statement that writes. It gives the target its columns of each row, counts the
// rows, and keeps their other columns for the result.
type feed struct {
	*Statement
	ctx      context.Context //nolint:containedctx // it lives for one call
	returned *exec.Held
	count    int64

	row.BatchStream
	// apply, if set, makes the change of one row, and reports whether there was any.
	apply        func(row.Row) (bool, error)
	view, chosen row.Batch
}

// rows is the [Rows] of the statement.
func (f *feed) rows(store func(row.BatchSource) error) (err error) {
	if f.BatchStream, err = f.program.Run(f.ctx, f.options); err != nil {
		return err
	}
	defer f.Close()
	return store(speltRows{row.Unbatch(f, f.stored, nil)})
}

// edit calls apply for each row, in one change of a table with a key.
func (f *feed) edit(target Target, path string, apply func(Editor, row.Row) (bool, error)) error {
	return target.Edit(path, func(e Editor) error {
		f.apply = func(r row.Row) (bool, error) { return apply(e, r) }
		return f.rows(func(row.BatchSource) error { return drain(f) })
	})
}

func (f *feed) Next() (*row.Batch, error) {
	b, err := f.BatchStream.Next()
	if err == nil && f.apply != nil {
		b, err = f.applied(b)
	}
	if err != nil {
		return nil, err
	}
	f.count += int64(b.Len)
	if f.answer != nil && b.Len > 0 {
		err = f.returned.Add(&row.Batch{Cols: b.Cols[len(f.stored):], Len: b.Len})
	}
	f.view = row.Batch{Cols: b.Cols[:len(f.stored)], Len: b.Len}
	return &f.view, err
}

// applied returns the rows of b that have changed the table.
func (f *feed) applied(b *row.Batch) (*row.Batch, error) {
	cells := make(row.Row, len(f.stored))
	changed := make([]uint32, 0, b.Len)
	for i := range b.Len {
		for c, name := range f.stored {
			cells[c] = row.Cell{Name: name, Value: b.Cols[c].Value(i)}
		}
		if did, err := f.apply(cells); err != nil {
			return nil, err
		} else if did {
			changed = append(changed, uint32(i))
		}
	}
	if len(changed) == b.Len {
		return b, nil
	}
	f.chosen.Gather(b, changed)
	return &f.chosen, nil
}

// speltRows tells a writer how its values are spelt.
type speltRows struct{ row.BatchSource }

func (speltRows) TypeOptions() typecheck.Options { return Spelling() }
