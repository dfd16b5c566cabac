package field

import (
	"fmt"
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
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

// FineText spells a moment in UTC with all nine digits of its fraction, so that texts sort as moments do.
func FineText(t time.Time) string { return t.UTC().Format(time.DateTime + ".000000000") }

// clockText spells a value of a [Time]. The hours go past 23, since some writers store durations so.
func clockText(nanos int64) string {
	sign, span := "", time.Duration(nanos)
	if span < 0 {
		sign = "-"
	}
	span = span.Abs()
	return fmt.Sprintf("%s%02d:%s", sign, int64(span/time.Hour), time.Time{}.Add(span).Format("04:05.999999999"))
}
