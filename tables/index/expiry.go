package index

import (
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

const (
	// ExpiryAttribute names, on a table, the column that has the moment at which each row expires.
	ExpiryAttribute = "miniyt_expires_at"
	// ExpiryName is that of the index by which expired rows are found.
	ExpiryName = "expiry"
)

// Deadline is the last value of an expiry column that has passed. The zero value lets nothing expire.
type Deadline int64

// ExpiryUnit returns the microseconds that one counts for in an expiry column of a table.
func ExpiryUnit(table *schema.Schema, column string) (int64, error) {
	if i := table.Index(column); table.KeyCount() > 0 && i >= table.KeyCount() {
		simple, _ := typecheck.ValueType(table.Columns[i].LogicalType()).(schema.Type)
		if unit := epoch.Unit(simple); unit != 0 {
			return unit, nil
		}
	}
	return 0, errs.Generic("Rows cannot expire by %q: it must be a column of dates or times, outside the key of a sorted table", column)
}

// DeadlineAt returns the deadline of a column with a unit.
func DeadlineAt(now time.Time, unit int64) Deadline { return Deadline(now.UnixMicro() / unit) }

// Covers reports whether a row with this value has expired. Null and the zero of any type of time stand for never.
func (d Deadline) Covers(v row.Value) bool { return v.Int64() > 0 && v.Int64() <= int64(d) }
