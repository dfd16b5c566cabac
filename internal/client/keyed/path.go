package keyed

import (
	"context"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// ReadPath is ReadTable, except that it also gives the rows of a dynamic table that are not flushed.
func ReadPath(ctx context.Context, c yt.TableClient, path ypath.YPath) (Rows, error) {
	rich, err := ypath.Normalize(path)
	if err != nil {
		return nil, err
	}
	calls := client.Behind(c)
	missed, err := hidesRows(ctx, calls, rich)
	if err != nil {
		return nil, err
	}
	if !missed {
		return c.ReadTable(ctx, path, nil)
	}
	t, err := Open(ctx, calls, rich.Path)
	if err != nil {
		return nil, err
	}
	return t.readPath(ctx, calls.Outside(), rich)
}

// hidesRows reports whether read_table may miss rows of a table.
func hidesRows(ctx context.Context, c yt.CypressClient, path ypath.Rich) (bool, error) {
	if path.TransactionID != nil || path.Attributes["cluster"] != nil || path.Attributes["timestamp"] != nil {
		return false, nil // the table is not c's to describe, or a read of what is not flushed is refused
	}
	var node struct {
		Dynamic   bool   `yson:"dynamic"`
		StoreRead bool   `yson:"enable_dynamic_store_read"`
		State     string `yson:"tablet_state"`
	}
	options := &yt.GetNodeOptions{Attributes: []string{"dynamic", "enable_dynamic_store_read", "tablet_state"}}
	err := c.GetNode(ctx, path.Path.Attrs(), &node, options)
	return node.Dynamic && !node.StoreRead && node.State != yt.TabletUnmounted && node.State != yt.TabletFrozen, err
}

func (t *Table) readPath(ctx context.Context, c yt.Client, path ypath.Rich) (Rows, error) {
	unknown := slices.Sorted(maps.Keys(path.Attributes))
	if path.RenameColumns != nil {
		unknown = append(unknown, "rename_columns")
	}
	if len(unknown) > 0 {
		return nil, errs.Generic("Path attribute %q would leave out the unflushed rows of table %s: "+
			"set its @enable_dynamic_store_read, or freeze it", unknown[0], t.Path)
	}
	ranges, err := dynamic.KeyRanges(&t.Schema, path.Ranges)
	if err != nil {
		return nil, err
	}
	selected := &schema.Schema{}
	s := &selection{pages: t.newPages(ctx, c, Range{}), ranges: ranges, scanner: rowcodec.NewScanner(selected)}
	s.pages.columns = t.orderNames()
	for _, column := range t.Schema.Columns {
		if path.Columns != nil && !slices.Contains(path.Columns, column.Name) {
			continue
		}
		selected.Columns = append(selected.Columns, column)
		s.columns = append(s.columns, typecheck.CompileColumn(column))
		if column.SortOrder == "" {
			s.pages.columns = append(s.pages.columns, column.Name)
		}
	}
	if err := s.pages.takeSnapshot(c); err != nil {
		_ = s.Close() // no page is open
		return nil, err
	}
	return s, nil
}

// selection is the [Rows] of some columns in some ranges, all from one snapshot.
type selection struct {
	pages   *Pages
	ranges  []scan.Range // that are still to come
	columns []*typecheck.Column
	scanner *rowcodec.Scanner
	record  row.Record
}

func (s *selection) Next() bool {
	for !s.pages.Next() {
		if s.pages.err != nil || len(s.ranges) == 0 {
			return false
		}
		lower, upper := s.ranges[0].Lower, s.ranges[0].Upper
		s.ranges = s.ranges[1:]
		if excludesAll(lower) || excludesAll(upper) {
			continue
		}
		s.pages.rest = Range{From: lower.Prefix, To: upper.Prefix, After: lower.Exclusive, Through: !upper.Exclusive}
		s.pages.err = s.pages.start()
	}
	return true
}

func excludesAll(b scan.Bound) bool { return b.Exclusive && len(b.Prefix) == 0 }

func (s *selection) Scan(target any) error {
	var cells row.Row
	if err := s.pages.Scan(&cells); err != nil {
		return err
	}
	s.record.Row = s.record.Row[:0]
	for _, column := range s.columns {
		given, _ := cells.Get(column.Name)
		value, err := stored(column, given)
		if err != nil {
			return err
		}
		s.record.Row = append(s.record.Row, row.Cell{Name: column.Name, Value: value})
	}
	return s.scanner.Scan(&s.record, target)
}

func (s *selection) Err() error { return s.pages.Err() }

func (s *selection) Close() error { return s.pages.Close() }
