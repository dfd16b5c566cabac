package table

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/tables/chunk"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Whatever needs chunks (operations, statistics, partitions) reads a dynamic table through a copy: the
// rows that its path selects, as a static table.

// tabletRun is consecutive rows of a tablet in such a copy of an ordered table.
type tabletRun struct {
	static.Span
	tablet, first int64
}

// rowCopy writes such a copy.
type rowCopy struct {
	view   dynamic.View
	writer *static.Writer
	names  []string // of the columns to copy
	runs   []tabletRun
	spare  int64 // the weight that it may have beyond the table's, from ranges that overlap
}

// selectDynamic is [static.Table.Select] for a dynamic table. The copy is in memory unless a lease
// keeps it. It has only flushed rows, unless fresh is set or the table enables dynamic store read.
func (sv *Service) selectDynamic(t Handle, path ypath.Rich, fresh bool, lease *blob.Lease) (*static.Selection, []tabletRun, error) {
	view, pin, err := sv.pinChunks(t, path, fresh)
	if err != nil {
		return nil, nil, err
	}
	defer pin.Release()
	c, storage := rowCopy{view: view, names: row.ColumnNames(t.Schema), spare: sv.config.Budget.Limit()}, sv.Storage(lease)
	storage.OnDisk = storage.OnDisk && lease != nil
	if c.writer, err = static.NewWriter(storage, t.Schema, static.WidestLimits()); err != nil {
		return nil, nil, err
	}
	defer c.writer.Close()
	c.writer.Spelling = typecheck.Stored()
	copyRanges := c.copyOrdered
	if c.view.Sorted() {
		copyRanges = c.copySorted
	}
	keys, err := dynamic.KeyRanges(view.Schema(), path.Ranges)
	if err == nil {
		err = copyRanges(keys)
	}
	if err != nil {
		return nil, nil, err
	}
	return c.finish(sv.blocks, t.Schema, path)
}

// pinChunks returns the rows that count as a table's chunks, and the pin that keeps them.
func (sv *Service) pinChunks(t Handle, path ypath.Rich, fresh bool) (view dynamic.View, pin *dynamic.Pin, err error) {
	keep := func(r store.Reader) {
		view, err = chunkView(r, t, path, fresh)
		if err == nil {
			pin = sv.Keep(&view)
		}
	}
	if t.Session.Writer() != nil {
		keep(t.Session.Reader())
	} else {
		sv.config.Store.Still(func() { keep(sv.config.Store.View()) })
	}
	return view, pin, err
}

func chunkView(r store.Reader, t Handle, path ypath.Rich, fresh bool) (v dynamic.View, err error) {
	table, found := dynamic.Get(r, t.Node.ID())
	if !found {
		return v, errTableSwitched(string(path.Path))
	}
	v = table.View(r)
	v.Chunks, v.Fresh = true, fresh || table.Settings.StoreRead
	at, atErr := static.PathAttribute[uint64](path, "timestamp")
	since, sinceErr := static.PathAttribute[uint64](path, "retention_timestamp")
	if err := cmp.Or(atErr, sinceErr); err != nil {
		return v, err
	}
	v.Since = store.Timestamp(since)
	if at == 0 || at > maxTimestamp {
		return v, nil
	}
	if !v.Fresh && v.State() != yt.TabletUnmounted && v.State() != yt.TabletFrozen && store.Timestamp(at) >= v.Unflushed() {
		return v, yterrors.Errorf(yterrors.CodeTimestampOutOfRange, "Requested timestamp is out of range for table %s: it is not flushed yet", v.Path).
			With("requested_timestamp", at).With("unflushed_timestamp", uint64(v.Unflushed()))
	}
	v.At = min(v.At, store.Timestamp(at))
	return v, nil
}

func (c *rowCopy) finish(cache *chunk.Cache, s *schema.Schema, path ypath.Rich) (*static.Selection, []tabletRun, error) {
	chunks, err := c.writer.Finish()
	if err != nil {
		return nil, nil, err
	}
	if !c.view.Sorted() {
		path.Ranges = []ypath.Range{}
	}
	selection, err := (&static.Table{Schema: s, Strong: true, Chunks: chunks}).Select(cache, path)
	if err != nil {
		return nil, nil, err
	}
	for _, run := range c.runs {
		selection.Spans = append(selection.Spans, run.Span)
	}
	return selection, c.runs, nil
}

// copySorted copies each key of the ranges once. The selection then applies them in their order.
func (c *rowCopy) copySorted(ranges []scan.Range) error {
	return c.copyRows(dynamic.Union(ranges), c.names, func(*row.Batch, int) {})
}

func (c *rowCopy) copyOrdered(ranges []scan.Range) error {
	names, last := append(slices.Clone(c.names), dynamic.TabletIndexColumn, dynamic.RowIndexColumn), len(c.names)
	var count int64
	for index, keys := range ranges {
		if rows, weight := c.writer.Written(); rows > 0 && (rows-c.view.EstimateRows())*(weight/rows) > c.spare {
			return yterrors.Errorf(yterrors.CodeMemoryLimitExceeded, "The ranges repeat more rows of table %s than the memory budget holds", c.view.Path)
		}
		err := c.copyRows([]scan.Range{keys}, names, func(batch *row.Batch, i int) {
			tablet, at := batch.Cols[last].Value(i).Int64(), batch.Cols[last+1].Value(i).Int64()
			if n := len(c.runs) - 1; n < 0 || c.runs[n].Range != index || c.runs[n].tablet != tablet {
				c.runs = append(c.runs, tabletRun{static.Span{Span: chunk.Span{From: count}, Range: index}, tablet, at})
			}
			count++
			c.runs[len(c.runs)-1].To = count
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyRows writes the rows of ranges, and calls seen for each. names starts with the columns to copy.
func (c *rowCopy) copyRows(ranges []scan.Range, names []string, seen func(batch *row.Batch, i int)) error {
	splits, err := c.view.Scan(context.Background(), &scan.Request{Columns: dynamic.AnyColumns(names), Ranges: ranges, Splits: 1})
	if err != nil {
		return err
	}
	defer func() { _ = splits[0].Close() }() // it cannot fail
	for {
		batch, err := splits[0].Next()
		if err == nil {
			err = c.writer.WriteBatch(c.names, batch)
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for i := range batch.Len {
			seen(batch, i)
		}
	}
}
