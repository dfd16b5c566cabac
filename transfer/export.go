package transfer

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/datafile"
	"github.com/miniyt/miniyt/internal/ptr"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// ExportOptions are those of [Export].
type ExportOptions struct {
	// Format is "csv", the default, "tsv", "json" (an object to a line), "json-array", "yson" or "parquet".
	Format string
	// Raw leaves the text of CSV and TSV as it is. Otherwise text that a spreadsheet would take for a
	// formula gets an apostrophe in front.
	Raw bool
	// Progress, if set, is told how many rows are written. The total is 0 if it is unknown.
	Progress func(done, total int64)
}

// Export writes the rows of a static or dynamic table, and returns their number. The path may select
// columns and ranges of a static table. The options may be nil.
func Export(ctx context.Context, c miniyt.Client, path ypath.YPath, w io.Writer, options *ExportOptions) (rows int64, err error) {
	o := ptr.Value(options)
	output := datafile.Output{Format: cmp.Or(o.Format, datafile.CSV), Raw: o.Raw}
	if err := output.Validate(); err != nil {
		return 0, failure("Cannot export: %w", err)
	}
	src, err := openExported(ctx, c, path)
	if err != nil {
		return 0, err
	}
	defer src.release()
	s, err := src.columns(output.NeedsColumns())
	if err != nil {
		return 0, err
	}
	stream, err := src.open()
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	counted := &tally{src: stream}
	if src.Dynamic {
		counted.without = []string{tabletIndex, rowIndex}
	}
	if o.Progress != nil {
		counted.report = func(rows int64) { o.Progress(rows, src.RowCount) }
	}
	if rows, err = output.Write(w, &s, counted); err != nil {
		return rows, failure("Cannot export %s: %w", src.path.Path, err)
	}
	return rows, nil
}

// exported is a table that gives the same rows and schema for as long as it is held.
type exported struct {
	tableInfo
	path    ypath.Rich
	open    func() (row.Stream, error)
	release func()
}

func openExported(ctx context.Context, c miniyt.Client, path ypath.YPath) (_ *exported, err error) {
	e := &exported{release: func() {}}
	if e.path, err = ypath.Normalize(path); err != nil {
		return nil, err
	}
	describe := &yt.GetNodeOptions{Attributes: tableAttributes}
	if err := c.GetNode(ctx, e.path.Path, &e.tableInfo, describe); err != nil {
		return nil, err
	}
	switch {
	case !e.Dynamic && e.Type != yt.NodeTable:
		return nil, failure("Node %s is a %s, not a table", e.path.Path, e.Type)
	case e.Dynamic && (e.path.Columns != nil || e.path.Ranges != nil):
		return nil, failure("A dynamic table is exported whole; use a query to select from %s", e.path.Path)
	case e.Dynamic:
		e.open = func() (row.Stream, error) { return readDynamic(ctx, c, e.path.Path, &e.tableInfo) }
		return e, nil
	}
	tx, pinned, err := pin(ctx, c, e.path.Path)
	if err != nil {
		return nil, err
	}
	if err := tx.GetNode(ctx, pinned, &e.tableInfo, describe); err != nil {
		return nil, cmp.Or(err, tx.Abort())
	}
	selected := e.path
	selected.Path = pinned
	e.open = func() (row.Stream, error) {
		return readStored(ctx, tx.(client.Backed), selected, yt.ReadTableOptions{})
	}
	e.release = func() { _ = tx.Abort() } // it wrote nothing, and would expire
	return e, nil
}

// pin takes a snapshot of a node, and returns the path by which the transaction sees it.
func pin(ctx context.Context, c miniyt.Client, path ypath.Path) (yt.Tx, ypath.Path, error) {
	tx, err := c.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, "", err
	}
	lock, err := tx.LockNode(ctx, path, yt.LockSnapshot, nil)
	if err != nil {
		return nil, "", cmp.Or(err, tx.Abort())
	}
	return tx, lock.NodeID.YPath(), nil
}

// columns returns the selected columns. With all set it reads the rows of a table that is not strict,
// to add the columns that its schema lacks.
func (e *exported) columns(all bool) (schema.Schema, error) {
	s := schema.Schema{Strict: e.Schema.Strict}
	for _, c := range e.Schema.Columns {
		if e.path.Columns == nil || slices.Contains(e.path.Columns, c.Name) {
			s.Columns = append(s.Columns, schema.Column{Name: c.Name, ComplexType: c.LogicalType()}.Normalize())
		}
	}
	if s.IsStrict() || !all {
		return s, nil
	}
	rows, err := e.open()
	if err != nil {
		return s, err
	}
	found := &columnFinder{kinds: map[string]row.Kind{}}
	if err := cmp.Or(row.Copy(found, rows), rows.Close()); err != nil {
		return s, err
	}
	for _, name := range found.names {
		if e.Schema.Index(name) < 0 {
			kind := cmp.Or(found.kinds[name], row.KindAny)
			s.Columns = append(s.Columns, schema.Column{Name: name, Type: schema.Type(kind.String())})
		}
	}
	return s, nil
}

// columnFinder notes the columns of rows, and the kind that holds the values of each.
type columnFinder struct {
	names []string
	kinds map[string]row.Kind
}

func (f *columnFinder) Write(record *row.Record) error {
	for _, c := range record.Row {
		known, seen := f.kinds[c.Name]
		if !seen {
			f.names = append(f.names, c.Name)
		}
		if kind := c.Value.Kind(); known == row.KindNull {
			f.kinds[c.Name] = kind
		} else if kind != known && kind != row.KindNull {
			f.kinds[c.Name] = row.KindAny
		}
	}
	return nil
}
