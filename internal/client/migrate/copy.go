package migrate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// A write of a copy ends at one of these sizes.
const (
	copiedRows   = 10_000
	copiedWeight = 4 << 20
)

// copier writes rows to a table in batches.
type copier struct {
	client yt.Client
	path   ypath.Path
	rows   []any
	weight int64
	count  int64
}

func (c *copier) add(ctx context.Context, cells row.Row) error {
	c.rows = append(c.rows, client.Exact(cells))
	c.weight += cells.Weight()
	c.count++
	if len(c.rows) < copiedRows && c.weight < copiedWeight {
		return nil
	}
	return c.flush(ctx)
}

func (c *copier) flush(ctx context.Context) error {
	rows := c.rows
	c.rows, c.weight = nil, 0
	err := c.client.InsertRows(ctx, c.path, rows, nil)
	if errors.Is(err, yterrors.CodeUniqueIndexConflict) {
		return errs.Generic("Two rows would have one value in a unique index (old rows have the zero of a new field, "+
			"unless that is a pointer): %w", client.Duplicate(err))
	}
	return err
}

// copyRows rewrites every row of the frozen table into another, and checks that none is lost.
func (m *migration) copyRows(ctx context.Context, r *rewrite, staging ypath.Path) error {
	old, err := keyed.Open(ctx, m.client, m.state.ID.YPath())
	if err != nil {
		return err
	}
	rewritten, err := r.bind(old.Schema)
	if err != nil {
		return err
	}
	rows, err := old.Scan(ctx, &keyed.Session{Client: m.client}, keyed.Range{})
	if err != nil {
		return err
	}
	defer rows.Close()
	var zeros row.Row
	if r.last {
		zeros = m.indexedZeros(r.schema)
	}
	c := &copier{client: m.client, path: staging}
	for rows.Next() {
		var cells row.Row
		if err := rows.Scan(&cells); err != nil {
			return err
		}
		next, err := rewritten(rows, cells)
		if err != nil {
			return errs.Generic("In the row with %s: %w", old.DescribeKey(cells), err)
		}
		if tablet, inQueue := cells.Get(dynamic.TabletIndexColumn); inQueue {
			next = append(next, row.Cell{Name: dynamic.TabletIndexColumn, Value: tablet})
		}
		if err := c.add(ctx, withZeros(next, zeros)); err != nil {
			return err
		}
	}
	if err := cmp.Or(rows.Err(), c.flush(ctx)); err != nil {
		return err
	}
	if old.Sorted() {
		return m.checkCount(ctx, staging, c.count)
	}
	return m.checkOffsets(ctx, staging, old.Partitions())
}

// markFilled makes a table, from its next mount or remount, refuse the snapshots in which it still lacked rows.
func (m *migration) markFilled(ctx context.Context, path ypath.Path) error {
	now, err := m.client.GenerateTimestamp(ctx, nil)
	if err != nil {
		return err
	}
	return m.client.SetNode(ctx, path.Attr(dynamic.ValidFromAttribute), uint64(now), nil)
}

func (m *migration) checkCount(ctx context.Context, staging ypath.Path, written int64) error {
	held, err := keyed.CountRows(ctx, m.client, "FROM "+syntax.QuoteName(string(staging)), &yt.SelectRowsOptions{})
	if err == nil && held != written {
		return yterrors.Errorf(yterrors.CodeUniqueKeyViolation, "Its %d rows would have only %d different keys", written, held)
	}
	return err
}

// checkOffsets fails if a queue has been trimmed since its copy was made, which would give its rows other offsets.
func (m *migration) checkOffsets(ctx context.Context, staging ypath.Path, partitions []int) error {
	before, err := m.client.GetTabletInfos(ctx, m.state.ID.YPath(), partitions, nil)
	if err != nil {
		return err
	}
	after, err := m.client.GetTabletInfos(ctx, staging, partitions, nil)
	if err == nil && !slices.EqualFunc(before, after, func(a, b yt.TabletInfo) bool { return a.TotalRowCount == b.TotalRowCount }) {
		return yterrors.Errorf(yterrors.CodeInvalidTabletState, "It was trimmed while its rows were copied")
	}
	return err
}
