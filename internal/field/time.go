package field

import (
	"time"

	"github.com/miniyt/miniyt/internal/epoch"
)

// Unit is [epoch.Unit] for the type of f.
func (f *Field) Unit() int64 { return epoch.Unit(f.Type) }

// FromTime returns t in the units of f, rounded down. A date is the one that t has in its own zone.
func (f *Field) FromTime(t time.Time) int64 {
	if f.Unit() == epoch.Day {
		year, month, day := t.Date()
		t = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	return epoch.FloorDiv(t.UnixMicro(), f.Unit())
}

// Time returns the moment that a value of f stands for, in UTC.
func (f *Field) Time(n int64) time.Time { return epoch.Time(n, f.Unit()) }
