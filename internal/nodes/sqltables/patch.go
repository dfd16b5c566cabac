package sqltables

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/query/sql"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Patch implements [sql.Target]. It writes again only the chunks that have a changed row.
func (t *Target) Patch(ctx context.Context, path string, rows sql.Rows) error {
	before, err := resolve(t.session, path, tree.Write)
	if err != nil {
		return err
	}
	lease := t.config.Store.Lease()
	defer lease.Close()
	p := &patcher{table: before, tables: t.config.Tables, storage: t.config.Tables.Storage(lease)}
	p.checker = typecheck.Compile(before.Schema)
	next := *before.Table
	err = rows(func(changes row.BatchSource) (err error) {
		p.changes = t.limited(changes)
		next.Chunks, err = p.apply(ctx)
		return err
	})
	if err != nil || next.Chunks == before.Chunks {
		return err
	}
	return t.write(func(s *tree.Session) error {
		now, err := lockUnchanged(s, path, before)
		if err != nil {
			return err
		}
		return s.SetContent(now.Node, &next)
	})
}

// patcher makes the chunks of a static table in which some rows are changed.
type patcher struct {
	table   table.Handle
	tables  *table.Service
	storage static.Storage
	checker *typecheck.Checker

	changes row.Source
	change  row.Row // the next: a row number, and new values; nil after the last
}

func (p *patcher) advance() error {
	p.change = nil
	record, err := p.changes.Next()
	if err == nil {
		p.change = record.Row
	} else if err != io.EOF {
		return err
	}
	return nil
}

func (p *patcher) apply(ctx context.Context) (next chunklist.List, err error) {
	old, kept := p.table.Chunks, int64(0)
	if err := p.advance(); err != nil || p.change == nil {
		return old, err
	}
	for p.change != nil {
		i := old.SeekRow(p.change[0].Value.Int64())
		written, err := p.rewrite(ctx, old.Slice(i, i+1), old.Slice(0, i).Stats().Rows)
		if err != nil {
			return next, err
		}
		next = next.Concat(old.Slice(kept, i)).Concat(written)
		kept = i + 1
	}
	return next.Concat(old.Slice(kept, old.Stats().Chunks)), nil
}

// rewrite returns what the changes make of a chunk whose first row has a number.
func (p *patcher) rewrite(ctx context.Context, chunk chunklist.List, number int64) (chunklist.List, error) {
	part := *p.table.Table
	part.Chunks = chunk
	selection, err := part.Select(p.tables.Cache(), ypath.Rich{})
	if err != nil {
		return chunk, err
	}
	w, err := static.NewWriter(p.storage, part.Schema, static.WidestLimits())
	if err != nil {
		return chunk, err
	}
	defer w.Close()
	rows := selection.Open(ctx, static.Control{})
	w.Spelling = typecheck.OptionsOf(rows)
	err = eachRow(rows, func(cells row.Row) error {
		number++
		if p.change == nil || p.change[0].Value.Int64() >= number {
			return w.WriteRow(cells)
		}
		if len(p.change) > 1 {
			if err := p.writeChanged(w, cells); err != nil {
				return err
			}
		}
		return p.advance()
	})
	if err := cmp.Or(err, rows.Close()); err != nil {
		return chunk, err
	}
	return w.Finish()
}

func (p *patcher) writeChanged(w *static.Writer, cells row.Row) (err error) {
	cells = slices.Clone(cells)
	for _, cell := range p.change[1:] {
		if i := p.checker.Index(cell.Name); i >= 0 {
			if cell.Value, err = p.checker.Column(i).Check(cell.Value, sql.Spelling()); err != nil {
				return err
			}
		}
		if at := slices.IndexFunc(cells, func(old row.Cell) bool { return old.Name == cell.Name }); at >= 0 {
			cells[at] = cell
		} else {
			cells = append(cells, cell)
		}
	}
	return w.WriteRow(cells)
}
