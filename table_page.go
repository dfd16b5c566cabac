package miniyt

import (
	"context"
	"math"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client/keyed"
	"github.com/miniyt/miniyt/internal/data/row"
)

// Page returns up to limit of the rows whose keys start with a prefix, and the cursor of the next page. The
// cursor of the first page is "", and so is the one after the last.
//
// A cursor is safe in a URL, and stays valid while rows come and go. It shows the key of the last row to
// whoever decodes it. One that was made for another order or prefix fails with [ErrBadCursor], so a client cannot
// leave the prefix by forging it.
func (t *Table[T]) Page(ctx context.Context, cursor string, limit int, prefix ...any) (rows []T, next string, err error) {
	return View[T]{of: t}.Page(ctx, cursor, limit, prefix...)
}

// ErrBadCursor is found by [errors.Is] in the error of a Page whose cursor is not one of its own.
var ErrBadCursor = keyed.ErrBadCursor

// Page is [Table.Page] in the order of the view.
func (v View[T]) Page(ctx context.Context, cursor string, limit int, prefix ...any) (rows []T, next string, err error) {
	if limit < 1 {
		return nil, "", errs.Generic("A page must have room for at least one row, not %d", limit)
	}
	err = v.within(ctx, prefix, prefix, true, func(table *keyed.Table, whole keyed.Range) error {
		r, err := table.Resume(whole, cursor)
		if err != nil {
			return err
		}
		r.Expected = min(limit, math.MaxInt-2) + 2 // one more row tells whether there is a next page, and a full page costs a snapshot
		found, err := table.Scan(ctx, &v.of.session, r)
		if err != nil {
			return err
		}
		var last row.Row
		_, err = each(decodedRows{found, &v.of.codec}, func(value T) (bool, error) {
			if len(rows) == limit {
				next = table.Cursor(whole, last)
				return false, nil
			}
			if rows = append(rows, value); len(rows) == limit {
				err := found.Scan(&last)
				return err == nil, err
			}
			return true, nil
		})
		return err
	})
	if err != nil {
		return nil, "", err
	}
	return rows, next, nil
}
