package engine

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/cypress"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/tables/static"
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

// selectTable resolves a path for reading. Columns that the user may not read are an error, unless
// they are to be omitted.
func (e *Engine) selectTable(s *cypress.Session, path ypath.Rich, omit bool) (r tableRead, err error) {
	t, err := resolveTable(s, path, cypress.Read)
	if err != nil {
		return r, err
	}
	if t.Dynamic {
		r.Selection, r.runs, err = e.selectDynamic(t, path, false)
	} else {
		r.Selection, err = t.Select(blockCache.of(e), path)
	}
	if err != nil {
		return r, yterrors.Convert(err).With("path", string(path.Path))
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

func controlOf(asked *yt.ControlAttributes) static.Control {
	if asked == nil {
		return static.Control{}
	}
	return static.Control{TableIndex: asked.EnableTableIndex, RangeIndex: asked.EnableRangeIndex, RowIndex: asked.EnableRowIndex}
}

func (e *Engine) readTable(ctx context.Context, cmd *command.ReadTable) error {
	path, err := cmd.Path.Rich()
	if err != nil {
		return err
	}
	cmd.Result.Stream, err = e.openRows(cmd, func(s *cypress.Session) (row.Stream, error) {
		r, err := e.selectTable(s, path, cmd.OmitInaccessibleColumns)
		if err != nil {
			return nil, err
		}
		cmd.Result.Parameters = map[string]any{"approximate_row_count": r.Rows(), "omitted_inaccessible_columns": r.omitted}
		if r.runs != nil {
			cmd.Result.Parameters["start_row_index"] = r.runs[0].first
		} else if len(r.Spans) > 0 {
			cmd.Result.Parameters["start_row_index"] = r.Spans[0].From
		}
		if cmd.StartRowIndexOnly != nil && *cmd.StartRowIndexOnly {
			return row.StreamOf(r.Schema()), nil
		}
		return r.open(ctx, cmd.ControlAttributes, 0), nil
	})
	return err
}

func (e *Engine) readBlobTable(ctx context.Context, cmd *command.ReadBlobTable) error {
	path, err := cmd.Path.Rich()
	switch {
	case err != nil:
		return err
	case cmd.PartSize <= 0:
		return yterrors.Errorf(yterrors.CodeGeneric, "Parameter /part_size is required and must be positive")
	case cmd.Offset < 0 || cmd.StartPartIndex < 0:
		return yterrors.Errorf(yterrors.CodeGeneric, "Parameters /offset and /start_part_index must be nonnegative")
	}
	layout := static.BlobLayout{
		IndexColumn: cmp.Or(cmd.PartIndexColumnName, "part_index"), DataColumn: cmp.Or(cmd.DataColumnName, "data"),
		PartSize: cmd.PartSize, FirstIndex: cmd.StartPartIndex, Offset: cmd.Offset,
	}
	if path.Columns == nil {
		path.Columns = []string{layout.IndexColumn, layout.DataColumn}
	}
	rows, err := e.openRows(cmd, func(s *cypress.Session) (row.Stream, error) {
		r, err := e.selectTable(s, path, false)
		if err != nil {
			return nil, err
		}
		return r.Open(ctx, static.Control{}), nil
	})
	if err == nil {
		cmd.Result.ReadCloser = static.ReadBlob(rows, layout)
	}
	return err
}
