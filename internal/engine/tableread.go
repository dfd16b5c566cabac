package engine

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).readTable)
	handle((*Engine).readBlobTable)
}

// tableRead is the rows of a table that a path selects and the user may read. It stays good after
// its session, for as long as a lease that was taken before the session.
type tableRead struct {
	*static.Selection
	tableNode tableNode
	omitted   []string
	runs      []tabletRun // of an ordered dynamic table
}

// selectTable resolves a path for what needs chunks. The lease, if any, keeps the copy of a dynamic table.
func (e *Engine) selectTable(s *tree.Session, path ypath.Rich, lease *blob.Lease) (r tableRead, err error) {
	r, err = e.selectColumns(s, path, false)
	if err != nil || !r.tableNode.Dynamic {
		return r, err
	}
	r.Selection, r.runs, err = e.selectDynamic(r.tableNode, path, false, lease)
	return r, withPath(err, path)
}

// selectColumns is selectTable, but selects no rows of a dynamic table. Columns that the user may not read
// are an error, unless they are to be omitted.
func (e *Engine) selectColumns(s *tree.Session, path ypath.Rich, omit bool) (r tableRead, err error) {
	t, err := resolveTable(s, path, tree.Read)
	if err != nil {
		return r, err
	}
	if err := t.authorizeRanges(path.Ranges); err != nil {
		return r, err
	}
	if t.Dynamic {
		path.Ranges = []ypath.Range{}
	}
	if r.Selection, err = t.Select(blockCache.of(e), path); err != nil {
		return r, withPath(err, path)
	}
	r.tableNode = t
	t.session.Touch(t.node)
	if !omit {
		return r, t.session.AuthorizeColumns(t.node, r.SchemaColumns())
	}
	r.omitted = t.session.DeniedColumns(t.node, r.SchemaColumns())
	r.Selection = r.Without(r.omitted)
	return r, nil
}

func withPath(err error, path ypath.Rich) error {
	if err == nil {
		return nil
	}
	return yterrors.Convert(err).With("path", string(path.Path))
}

// readControl is the control records of a read, and the index that they give its table.
type readControl struct {
	asked yt.ControlAttributes
	table int64
}

// openedTable is a stream of rows, which its holder closes.
type openedTable struct {
	row.Stream
	rows  int64  // an estimate, in a sorted dynamic table
	first *int64 // the index of the first row, if there is one
}

// openTable returns the rows of a path, for which selectColumns has returned r.
func (e *Engine) openTable(ctx context.Context, r tableRead, path ypath.Rich, control readControl) (o openedTable, err error) {
	if r.tableNode.Dynamic {
		o, err = e.openDynamic(ctx, r, path, control)
		return o, withPath(err, path)
	}
	o.rows = r.Rows()
	if o.rows > 0 {
		o.first = &r.Spans[0].From
	}
	asked := control.asked
	o.Stream = r.Open(ctx, static.Control{
		TableIndex: asked.EnableTableIndex, RangeIndex: asked.EnableRangeIndex, RowIndex: asked.EnableRowIndex, Table: control.table,
	})
	return o, nil
}

func (e *Engine) readTable(ctx context.Context, cmd *command.ReadTable) error {
	path, err := cmd.Path.Rich()
	if err != nil {
		return err
	}
	sample, err := readerSample(cmd.TableReader)
	if err != nil {
		return err
	}
	asked := ptr.Value(cmd.ControlAttributes)
	control := readControl{asked: asked}
	if sample != nil {
		control.asked.EnableRowIndex, control.asked.EnableTabletIndex = true, true
	}
	cmd.Result.Stream, err = e.openRows(cmd, func(s *tree.Session) (row.Stream, error) {
		r, err := e.selectColumns(s, path, cmd.OmitInaccessibleColumns)
		if err != nil {
			return nil, err
		}
		o, err := e.openTable(ctx, r, path, control)
		if err != nil {
			return nil, err
		}
		cmd.Result.Parameters = map[string]any{"approximate_row_count": o.rows, "omitted_inaccessible_columns": r.omitted}
		if o.first != nil {
			cmd.Result.Parameters["start_row_index"] = *o.first
		}
		if ptr.Value(cmd.StartRowIndexOnly) {
			return row.StreamOf(r.Schema()), o.Close()
		}
		if sample != nil {
			o.Stream = &sampledRows{Stream: o.Stream, sample: sample, asked: asked}
		}
		return withEndMark(o.Stream, asked), nil
	})
	return err
}

func (e *Engine) readBlobTable(ctx context.Context, cmd *command.ReadBlobTable) error {
	path, err := cmd.Path.Rich()
	switch {
	case err != nil:
		return err
	case cmd.PartSize <= 0:
		return errs.Generic("Parameter /part_size is required and must be positive")
	case cmd.Offset < 0 || cmd.StartPartIndex < 0:
		return errs.Generic("Parameters /offset and /start_part_index must be nonnegative")
	}
	layout := static.BlobLayout{
		IndexColumn: cmp.Or(cmd.PartIndexColumnName, "part_index"), DataColumn: cmp.Or(cmd.DataColumnName, "data"),
		PartSize: cmd.PartSize, FirstIndex: cmd.StartPartIndex, Offset: cmd.Offset,
	}
	if path.Columns == nil {
		path.Columns = []string{layout.IndexColumn, layout.DataColumn}
	}
	rows, err := e.openRows(cmd, func(s *tree.Session) (row.Stream, error) {
		r, err := e.selectColumns(s, path, false)
		if err != nil {
			return nil, err
		}
		o, err := e.openTable(ctx, r, path, readControl{})
		return o.Stream, err
	})
	if err == nil {
		cmd.Result.ReadCloser = static.ReadBlob(rows, layout)
	}
	return err
}
