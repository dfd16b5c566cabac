package table

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Read is the rows of a table that a path selects and the user may read. It stays good after
// its session, for as long as a lease that was taken before the session.
type Read struct {
	*static.Selection
	Path    ypath.Rich
	Omitted []string // the columns that the user may not read
	of      Handle
	runs    []tabletRun // of an ordered dynamic table
}

// SelectChunks resolves a path for what needs chunks. The lease, if any, keeps the copy of a dynamic table.
func (sv *Service) SelectChunks(s *tree.Session, path ypath.Rich, lease *blob.Lease) (r Read, err error) {
	r, err = sv.SelectColumns(s, path, false)
	if err != nil || !r.of.Dynamic {
		return r, err
	}
	r.Selection, r.runs, err = sv.selectDynamic(r.of, path, false, lease)
	return r, nodes.WithPath(err, path)
}

// SelectColumns is SelectChunks, but selects no rows of a dynamic table. Columns that the user may not read
// are an error, unless they are to be omitted.
func (sv *Service) SelectColumns(s *tree.Session, path ypath.Rich, omit bool) (r Read, err error) {
	t, err := Resolve(s, path, tree.Read)
	if err != nil {
		return r, err
	}
	if err := t.AuthorizeRanges(path.Ranges); err != nil {
		return r, err
	}
	r.Path = path
	if t.Dynamic {
		path.Ranges = []ypath.Range{}
	}
	if r.Selection, err = t.Select(sv.blocks, path); err != nil {
		return r, nodes.WithPath(err, path)
	}
	r.of = t
	t.Session.Touch(t.Node)
	if !omit {
		return r, t.Session.AuthorizeColumns(t.Node, r.SchemaColumns())
	}
	r.Omitted = t.Session.DeniedColumns(t.Node, r.SchemaColumns())
	r.Selection = r.Without(r.Omitted)
	return r, nil
}

// Control is the control records of a read, and the index that they give its table.
type Control struct {
	Asked yt.ControlAttributes
	Table int64
}

// Opened is a stream of rows, which its holder closes.
type Opened struct {
	row.Stream
	Rows  int64  // an estimate, in a sorted dynamic table
	First *int64 // the index of the first row, if there is one
}

// Open returns the rows that SelectColumns has chosen.
func (sv *Service) Open(ctx context.Context, r Read, control Control) (o Opened, err error) {
	if r.of.Dynamic {
		o, err = sv.openDynamic(ctx, r, control)
		return o, nodes.WithPath(err, r.Path)
	}
	o.Rows = r.Rows()
	if o.Rows > 0 {
		o.First = &r.Spans[0].From
	}
	asked := control.Asked
	o.Stream = r.Open(ctx, static.Control{
		TableIndex: asked.EnableTableIndex, RangeIndex: asked.EnableRangeIndex, RowIndex: asked.EnableRowIndex, Table: control.Table,
	})
	return o, nil
}

// pinRows returns the rows of a dynamic table that r has the path and the columns of. The caller releases
// their pin.
func (sv *Service) pinRows(r Read, fresh bool) (*dynamic.Selection, error) {
	view, pin, err := sv.pinChunks(r.of, r.Path, fresh)
	if err != nil {
		return nil, err
	}
	ranges, err := dynamic.KeyRanges(view.Schema(), r.Path.Ranges)
	if err != nil {
		pin.Release()
		return nil, err
	}
	return &dynamic.Selection{View: view, Pin: pin, Ranges: ranges, Selected: r.Schema(), Columns: r.SchemaColumns()}, nil
}

func (sv *Service) openDynamic(ctx context.Context, r Read, control Control) (o Opened, err error) {
	selection, err := sv.pinRows(r, false)
	if err != nil {
		return o, err
	}
	rows, err := selection.Open(ctx, control.Asked, control.Table)
	if err != nil {
		return o, err
	}
	o.Stream = rows
	if first, more := rows.NextIndex(); more {
		o.First = &first
		o.Rows = selection.EstimateRows()
	}
	return o, nil
}
