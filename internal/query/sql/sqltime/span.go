// Package sqltime is the calendar of SQL: it reads, prints, measures and moves moments, times of
// day and intervals, all counted in microseconds.
package sqltime

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	// maxYears bounds one step in time, so that from any timestamp it stays inside 64 bits of microseconds.
	maxYears  = 100_000
	maxMonths = 12 * maxYears
	// MaxStep is that bound in microseconds.
	MaxStep = 366 * epoch.Day * maxYears

	// Minute is in microseconds, as the lengths of package epoch are.
	Minute = 60 * epoch.Second
	// Month is the length that a month has where intervals are compared, or a part of one is taken.
	Month = 30 * epoch.Day
)

// Span is a length of time. Months have no length until they are added to a date.
type Span struct{ Months, Micros int64 }

// Length returns the microseconds of s, were each month a [Month].
func (s Span) Length() int64 { return s.Months*Month + s.Micros }

// Value returns s as a value of type MonthInterval: its length and then its months, each in 8 bytes
// that sort as the number does.
func (s Span) Value() (row.Value, error) {
	if s.Months < -maxMonths || s.Months > maxMonths || s.Micros < -MaxStep || s.Micros > MaxStep {
		return row.Value{}, errSpanRange()
	}
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], uint64(s.Length())^1<<63)
	binary.BigEndian.PutUint64(b[8:], uint64(s.Months)^1<<63)
	return row.String(string(b[:])), nil
}

func errSpanRange() error {
	return errs.Generic("The interval is out of range: one with months must be within 100,000 years")
}

// SpanOf returns the span that a value of type Interval or MonthInterval holds.
func SpanOf(v row.Value) Span {
	if v.Kind() != row.KindString {
		return Span{Micros: v.Int64()}
	}
	length := int64(binary.BigEndian.Uint64(v.YSON()) ^ 1<<63)
	months := int64(binary.BigEndian.Uint64(v.YSON()[8:]) ^ 1<<63)
	return Span{Months: months, Micros: length - months*Month}
}

// Times multiplies s. What it leaves of a month becomes days.
func (s Span) Times(factor float64) (Span, error) {
	months, part := math.Modf(float64(s.Months) * factor)
	days := math.Round(part*30*1e6) / 1e6
	micros := math.Round(float64(s.Micros)*factor + days*epoch.Day)
	if !(math.Abs(months) <= maxMonths && math.Abs(micros) <= MaxStep) {
		return Span{}, errSpanRange()
	}
	return Span{Months: int64(months), Micros: int64(micros)}, nil
}

// Truncate drops what s has beyond a whole number of a unit.
func (s Span) Truncate(unit Span) Span {
	if unit.Months > 0 {
		return Span{Months: s.Months - s.Months%unit.Months}
	}
	return Span{Months: s.Months, Micros: s.Micros - s.Micros%unit.Micros}
}

// String prints s as in "1 year 2 months 3 days 04:00:00".
func (s Span) String() string {
	var parts []string
	add := func(n int64, unit string) {
		if n != 1 && n != -1 {
			unit += "s"
		}
		if n != 0 {
			parts = append(parts, strconv.FormatInt(n, 10), unit)
		}
	}
	add(s.Months/12, "year")
	add(s.Months%12, "month")
	if s.Micros != 0 || s.Months == 0 {
		parts = append(parts, epoch.IntervalText(s.Micros))
	}
	return strings.Join(parts, " ")
}

// UnitOf returns the length of a unit, whose name may be plural or short.
func UnitOf(name string) (_ Span, ok bool) {
	switch strings.ToLower(name) {
	case "millennium", "millennia", "millenniums", "millenium", "mil", "mils": //nolint:misspell // people type it
		return Span{Months: 12000}, true
	case "century", "centuries", "cent", "c":
		return Span{Months: 1200}, true
	case "decade", "decades", "dec", "decs":
		return Span{Months: 120}, true
	case "year", "years", "yr", "yrs", "y":
		return Span{Months: 12}, true
	case "quarter", "quarters":
		return Span{Months: 3}, true
	case "month", "months", "mon", "mons":
		return Span{Months: 1}, true
	case "week", "weeks", "w", "weekofyear":
		return Span{Micros: 7 * epoch.Day}, true
	case "day", "days", "d", "dayofmonth":
		return Span{Micros: epoch.Day}, true
	case "hour", "hours", "hr", "hrs", "h":
		return Span{Micros: epoch.Hour}, true
	case "minute", "minutes", "min", "mins", "m":
		return Span{Micros: Minute}, true
	case "second", "seconds", "sec", "secs", "s":
		return Span{Micros: epoch.Second}, true
	case "millisecond", "milliseconds", "msecond", "mseconds", "msec", "msecs", "ms":
		return Span{Micros: epoch.Second / 1000}, true
	case "microsecond", "microseconds", "usecond", "useconds", "usec", "usecs", "us":
		return Span{Micros: 1}, true
	}
	return Span{}, false
}

// ParseSpan reads amounts with their units, such as "1 year 2 days" or "1.5h", then perhaps a clock,
// and then perhaps "ago". A number alone counts seconds.
func ParseSpan(text string) (Span, error) {
	var total Span
	rest, ago := strings.CutSuffix(strings.ToLower(strings.TrimSpace(text)), " ago")
	if d, err := time.ParseDuration(rest); err == nil { // one sign covers all of it
		rest = strconv.FormatInt(d.Microseconds(), 10) + "us"
	}
	rest = strings.TrimSpace(strings.TrimPrefix(rest, "@"))
	if strings.Trim(rest, "+-.0123456789") == "" {
		rest += "s"
	}
	for rest != "" {
		part, after, ok := cutSpan(rest)
		total = Span{total.Months + part.Months, total.Micros + part.Micros}
		if !ok || max(total.Months, -total.Months) > maxMonths || max(total.Micros, -total.Micros) > MaxStep {
			return Span{}, errs.Generic("Cannot read %.100q as an interval, such as '1 month 2 days'", text)
		}
		rest = strings.TrimSpace(after)
	}
	if ago {
		return Span{-total.Months, -total.Micros}, nil
	}
	return total, nil
}

// cutSpan reads one amount with its unit, or a clock that ends the text.
func cutSpan(text string) (s Span, rest string, ok bool) {
	rest = strings.TrimLeft(text, "+-.0123456789")
	number := text[:len(text)-len(rest)]
	if strings.HasPrefix(rest, ":") {
		unsigned, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
		s.Micros, rest, ok = cutClock(unsigned, MaxStep/epoch.Hour)
		if negative {
			s.Micros = -s.Micros
		}
		return s, rest, ok && rest == ""
	}
	rest = strings.TrimSpace(rest)
	after := strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyz")
	unit, known := UnitOf(rest[:len(rest)-len(after)])
	amount, err := strconv.ParseFloat(number, 64)
	if err != nil || !known {
		return s, after, false
	}
	s, err = unit.Times(amount)
	if whole, inexact := strconv.ParseInt(number, 10, 64); inexact == nil {
		s.Micros = whole * unit.Micros // a double would round a long count
	}
	return s, after, err == nil
}
