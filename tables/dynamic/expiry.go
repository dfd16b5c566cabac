package dynamic

import (
	"github.com/miniyt/miniyt/internal/base/clock"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/index"
	"github.com/miniyt/miniyt/tables/packed"
	"github.com/miniyt/miniyt/tables/sorted"
)

// expiry says which rows a view hides. The zero value hides none.
type expiry struct {
	cell     int // one above the storage position of the column
	deadline index.Deadline
}

// HideExpired makes scans and edits pass over the rows whose [Settings.ExpiresAt] has come.
func (v *View) HideExpired(c *clock.Clock) error {
	name := v.Settings.ExpiresAt
	if name == "" {
		return nil
	}
	unit, err := index.ExpiryUnit(v.Schema(), name)
	if err != nil {
		return err
	}
	l := v.Format.layout()
	v.expiry = expiry{l.columns[l.index[name]].position + 1, index.DeadlineAt(c.Now(), unit)}
	return nil
}

// expired is for a version that is live.
func (v *View) expired(version *sorted.Version) bool {
	if v.expiry.cell == 0 {
		return false
	}
	var value row.Value
	_, cells := version.Content()
	for range v.expiry.cell {
		value, cells = packed.CutValue(cells)
	}
	return v.expiry.deadline.Covers(value)
}
