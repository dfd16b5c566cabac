package field

import (
	"fmt"
	"time"

	"github.com/miniyt/miniyt/yt/schema"
)

// Units of time, in microseconds.
const (
	Second int64 = 1_000_000
	Hour         = 3600 * Second
	Day          = 24 * Hour
)

// Unit returns the microseconds in a unit of f, or 0 if its values are not moments.
func (f *Field) Unit() int64 {
	switch f.Type {
	case schema.TypeDate, schema.TypeDate32:
		return Day
	case schema.TypeDatetime, schema.TypeDatetime64:
		return Second
	case schema.TypeTimestamp, schema.TypeTimestamp64:
		return 1
	}
	return 0
}

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

var timeLayouts = []string{time.DateTime, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07"}

// ParseTime reads a date, or a date and time, in the order of ISO 8601. With no zone it is in UTC.
func ParseTime(text string) (time.Time, error) {
	if len(text) == len(time.DateOnly) {
		if t, err := time.Parse(time.DateOnly, text); err == nil {
			return t, nil
		}
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.64q is not a date or time such as 2024-02-01 or 2024-02-01 09:13:17.5", text)
}

// FromTime returns t in the units of f, rounded down. A date is the one that t has in its own zone.
func (f *Field) FromTime(t time.Time) int64 {
	if f.Unit() == Day {
		year, month, day := t.Date()
		t = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	}
	return FloorDiv(t.UnixMicro(), f.Unit())
}

// Time returns the moment that a value of f stands for, in UTC.
func (f *Field) Time(n int64) time.Time { return time.UnixMicro(n * f.Unit()).UTC() }
