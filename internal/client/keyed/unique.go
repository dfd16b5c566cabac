package keyed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// ErrTaken says that the key which a row has in [Table.Order] is another's.
func (t *Table) ErrTaken(cells row.Row) error {
	return yterrors.Errorf(yterrors.CodeUniqueKeyViolation, "Duplicate key %s in table %s", t.DescribeKey(cells), t.Path)
}

// DescribeKey spells the key of a row in [Table.Order], for a message.
func (t *Table) DescribeKey(cells row.Row) string {
	var key []string
	for _, c := range t.Order {
		if value, given := cells.Get(c.Name); given && c.Expression == "" {
			key = append(key, c.Name+"="+syntax.FormatValue(value))
		}
	}
	return fmt.Sprintf("%.400s", strings.Join(key, ", "))
}

// CheckDistinct fails if two rows have one key in [Table.Order].
func (t *Table) CheckDistinct(rows []row.Row) error {
	if len(rows) < 2 {
		return nil
	}
	seen := make(map[string]bool, len(rows))
	for _, cells := range rows {
		key := string(row.AppendKey(nil, t.KeyOf(cells)...))
		if seen[key] {
			return t.ErrTaken(cells)
		}
		seen[key] = true
	}
	return nil
}

// CheckFree fails if rows that are about to be added have keys of a unique index that are taken, or that repeat.
func (t *Table) CheckFree(ctx context.Context, s *Session, rows []row.Row) error {
	var claims []row.Row
	for _, cells := range rows {
		entry, err := Entry(t.index.mapping, &t.Schema, cells)
		if err != nil {
			return err
		}
		if entry != nil {
			claims = append(claims, slices.Clip(entry[:len(t.Order)]))
		}
	}
	for _, key := range claims {
		found, err := t.First(ctx, s, key, false)
		if err != nil {
			return err
		}
		if taken, err := Collect(found, 1); err != nil {
			return err
		} else if len(taken) > 0 {
			return t.ErrTaken(key)
		}
	}
	return t.CheckDistinct(claims)
}
