package sqltime

import (
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// monday is a Monday, 2000-01-03, and the origin of buckets in DuckDB and TimescaleDB.
const monday = 10959 * epoch.Day

// Moment returns a timestamp as a time in UTC.
func Moment(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// Clock returns the time of day of a timestamp.
func Clock(micros int64) int64 { return micros - floor(micros, epoch.Day) }

func floor(n, unit int64) int64 { return epoch.FloorDiv(n, unit) * unit }

// monthIndex counts the months from the year 0.
func monthIndex(micros int64) int64 {
	year, month, _ := Moment(micros).Date()
	return int64(year)*12 + int64(month) - 1
}

func startOfMonth(index int64) int64 {
	return time.Date(0, time.Month(index+1), 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

// LastDay returns the date, in days, on which the month of a timestamp ends.
func LastDay(micros int64) int64 { return startOfMonth(monthIndex(micros)+1)/epoch.Day - 1 }

// AddMonths keeps the day of the month, or takes the last day of a shorter month.
func AddMonths(micros, months int64) (int64, error) {
	if months < -maxMonths || months > maxMonths {
		return 0, errs.Generic("The date is out of range after adding %d months", months)
	}
	t := Moment(micros)
	moved := t.AddDate(0, int(months), 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved.UnixMicro(), nil
}

// Unit is [UnitOf] for the units that a date is truncated to or measured in.
func Unit(name string) (Span, error) {
	switch strings.ToLower(name) {
	case "dow", "isodow", "doy", "dayofweek", "weekday", "dayofyear", "julian":
		name = "day"
	case "yearweek":
		name = "week"
	case "epoch":
		name = "second"
	}
	unit, ok := UnitOf(name)
	if !ok {
		return unit, errs.Generic("Unknown unit of time %.40q", name)
	}
	return unit, nil
}

// Truncate returns the start of the unit in which a moment lies. A week starts on Monday.
func Truncate(unit Span, micros int64) int64 {
	switch {
	case unit.Months > 0:
		return startOfMonth(floor(monthIndex(micros), unit.Months))
	case unit.Micros > epoch.Day:
		return monday + floor(micros-monday, unit.Micros)
	}
	return floor(micros, unit.Micros)
}

// Bucket rounds a moment down to a whole number of widths from an origin.
func Bucket(width Span, micros, origin int64) (int64, error) {
	switch {
	case width.Months != 0 && width.Micros != 0:
		return 0, errs.Generic("The width of a bucket cannot have both months and a shorter unit")
	case width.Length() <= 0:
		return 0, errs.Generic("The width of a bucket must be positive")
	case width.Months > 0:
		first := monthIndex(origin)
		return startOfMonth(first + floor(monthIndex(micros)-first, width.Months)), nil
	}
	origin %= width.Micros
	return origin + floor(micros-origin, width.Micros), nil
}

// BucketOrigin is the origin that [Bucket] has by default. Months count from the start of its year.
const BucketOrigin = monday

// Boundaries counts the starts of a unit that lie after one moment, up to another. A week has no
// agreed start, so it counts whole sevens of days.
func Boundaries(unit Span, from, to int64) int64 {
	switch {
	case unit.Months > 0:
		return epoch.FloorDiv(monthIndex(to), unit.Months) - epoch.FloorDiv(monthIndex(from), unit.Months)
	case unit.Micros > epoch.Day:
		return (epoch.FloorDiv(to, epoch.Day) - epoch.FloorDiv(from, epoch.Day)) / 7
	}
	return epoch.FloorDiv(to, unit.Micros) - epoch.FloorDiv(from, unit.Micros)
}

// WholeUnits counts the whole units between two moments.
func WholeUnits(unit Span, from, to int64) int64 {
	switch {
	case from > to:
		return -WholeUnits(unit, to, from)
	case unit.Months == 0:
		return (to - from) / unit.Micros
	}
	// The last day of a month completes one that began on a later day.
	months := monthIndex(to) - monthIndex(from)
	day := min(Moment(from).Day(), Moment(LastDay(to)*epoch.Day).Day())
	if int64(day)*epoch.Day+Clock(from) > int64(Moment(to).Day())*epoch.Day+Clock(to) {
		months--
	}
	return months / unit.Months
}

// Age returns the months and the rest by which one moment is after another.
func Age(later, earlier int64) Span {
	if later < earlier {
		s := Age(earlier, later)
		return Span{-s.Months, -s.Micros}
	}
	last, first := monthIndex(later), monthIndex(earlier)
	s := Span{last - first, (later - startOfMonth(last)) - (earlier - startOfMonth(first))}
	if s.Micros < 0 {
		s.Months--
		s.Micros += startOfMonth(first+1) - startOfMonth(first)
	}
	return s
}

// Field is a part that EXTRACT takes. Each function is nil if its type lacks the part.
type Field struct {
	OfMoment func(micros int64) int64
	OfSpan   func(Span) int64
	OfClock  bool // OfMoment serves a time of day too
}

// FieldOf returns the field of a name, which may be that of a unit.
func FieldOf(name string) (_ Field, ok bool) {
	if unit, ok := UnitOf(name); ok {
		return fieldOfUnit(unit), true
	}
	switch strings.ToLower(name) {
	case "dow", "dayofweek", "weekday":
		return dateField(func(t time.Time) int { return int(t.Weekday()) }), true
	case "isodow":
		return dateField(fn.ISOWeekday), true
	case "doy", "dayofyear":
		return dateField(time.Time.YearDay), true
	case "isoyear":
		return dateField(isoYear), true
	case "yearweek":
		return dateField(yearWeek), true
	case "era":
		return dateField(func(t time.Time) int { return min(max(t.Year(), 0), 1) }), true
	case "timezone", "timezone_hour", "timezone_minute":
		return Field{OfMoment: func(int64) int64 { return 0 }, OfClock: true}, true
	}
	return Field{}, false
}

func dateField(of func(time.Time) int) Field {
	return Field{OfMoment: func(micros int64) int64 { return int64(of(Moment(micros))) }}
}

func isoYear(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

func isoWeek(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

func yearWeek(t time.Time) int {
	year, week := t.ISOWeek()
	if year <= 0 {
		week = -week
	}
	return year*100 + week
}

func fieldOfUnit(unit Span) (f Field) {
	switch {
	case unit.Months == 1:
		f = dateField(func(t time.Time) int { return int(t.Month()) })
		f.OfSpan = func(s Span) int64 { return s.Months % 12 }
	case unit.Months == 3:
		f = dateField(func(t time.Time) int { return (int(t.Month()) + 2) / 3 })
		f.OfSpan = func(s Span) int64 { return s.Months%12/3 + 1 }
	case unit.Months > 0:
		f = dateField(func(t time.Time) int { return periodOf(t.Year(), int(unit.Months/12)) })
		f.OfSpan = func(s Span) int64 { return s.Months / unit.Months }
	case unit.Micros > epoch.Day:
		f = dateField(isoWeek)
	case unit.Micros == epoch.Day:
		f = dateField(time.Time.Day)
		f.OfSpan = func(s Span) int64 { return s.Micros / epoch.Day }
	default:
		f = clockField(unit.Micros)
	}
	return f
}

// periodOf numbers years and decades from 0, and centuries and millennia from 1.
func periodOf(year, length int) int {
	switch {
	case length <= 10:
		return year / length
	case year > 0:
		return (year-1)/length + 1
	}
	return year/length - 1
}

// clockField counts the whole units that the next greater one leaves. Milliseconds and microseconds
// take in the seconds.
func clockField(unit int64) Field {
	whole := int64(Minute)
	switch unit {
	case epoch.Hour:
		whole = epoch.Day
	case Minute:
		whole = epoch.Hour
	}
	return Field{
		OfMoment: func(micros int64) int64 { return (micros - floor(micros, whole)) / unit },
		OfSpan:   func(s Span) int64 { return s.Micros % whole / unit },
		OfClock:  true,
	}
}
