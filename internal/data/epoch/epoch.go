// Package epoch counts time as tables, files and SQL do: in whole days, seconds or microseconds since
// 1970, in UTC.
package epoch

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/yt/schema"
)

// Lengths of time, in microseconds.
const (
	Microsecond = 1
	Second      = 1_000_000
	Hour        = 60 * 60 * Second
	Day         = 24 * Hour
)

// Unit returns the length of what the values of t count, or 0 if they are not moments.
func Unit(t schema.Type) int64 {
	switch t {
	case schema.TypeDate, schema.TypeDate32:
		return Day
	case schema.TypeDatetime, schema.TypeDatetime64:
		return Second
	case schema.TypeTimestamp, schema.TypeTimestamp64:
		return Microsecond
	}
	return 0
}

// FloorDiv divides by a positive number, rounding down: the day of a moment before 1970 is negative.
func FloorDiv(n, by int64) int64 {
	if n%by < 0 {
		return n/by - 1
	}
	return n / by
}

// Time returns the moment that lies n units after the start of 1970.
func Time(n, unit int64) time.Time {
	if unit == Microsecond {
		return time.UnixMicro(n).UTC()
	}
	return time.Unix(n*(unit/Second), 0).UTC()
}

// Days returns those from the start of 1970 to a date of the years 0 to 9999, and whether there is such a date.
func Days(year, month, day uint32) (days int64, ok bool) {
	const cycleYears, daysTo1970 = 400, 719468 + 146097
	if month-1 >= 12 || day == 0 {
		return 0, false
	}
	// Years that start in March end with the leap day.
	since := func(year, month uint32) uint32 {
		months := (year+cycleYears)*12 + month - 3
		year = months / 12
		return year*365 + year/4 - year/100 + year/400 + (153*(months%12)+2)/5
	}
	first := since(year, month)
	return int64(first+day-1) - daysTo1970, day <= 28 || first+day <= since(year, month+1)
}

// Text prints that moment as SQL and spreadsheets do: a date if the unit is a day, else a date and a time.
func Text(n, unit int64) string { return string(AppendText(make([]byte, 0, 32), n, unit)) }

// AppendText appends what [Text] returns. It is several times quicker than a layout of package time.
func AppendText(dst []byte, n, unit int64) []byte {
	t := Time(n, unit)
	year, month, day := t.Date()
	if year >= 0 && year <= 9999 {
		dst = appendPair(appendPair(dst, year/100), year%100)
	} else {
		dst = t.AppendFormat(dst, "2006")
	}
	dst = appendPair(append(dst, '-'), int(month))
	dst = appendPair(append(dst, '-'), day)
	if unit == Day {
		return dst
	}
	hour, minute, second := t.Clock()
	dst = appendPair(append(dst, ' '), hour)
	dst = appendPair(append(dst, ':'), minute)
	dst = appendPair(append(dst, ':'), second)
	micros := t.Nanosecond() / 1000
	if micros == 0 {
		return dst
	}
	dst = appendPair(appendPair(appendPair(append(dst, '.'), micros/1e4), micros/100%100), micros%100)
	return bytes.TrimRight(dst, "0")
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

// IntervalText prints days and a clock, as in "2 days 03:00:00.5". Each has the sign.
func IntervalText(micros int64) string {
	var parts []string
	days, rest := micros/Day, micros%Day
	if days == 1 || days == -1 {
		parts = append(parts, strconv.FormatInt(days, 10)+" day")
	} else if days != 0 {
		parts = append(parts, strconv.FormatInt(days, 10)+" days")
	}
	if clock := Time(max(rest, -rest), Microsecond).Format(time.TimeOnly + ".999999"); rest < 0 {
		parts = append(parts, "-"+clock)
	} else if rest > 0 || days == 0 {
		parts = append(parts, clock)
	}
	return strings.Join(parts, " ")
}

var clockLayouts = [...]string{time.DateTime, time.DateTime + "Z07:00", time.DateTime + "Z07", "2006-01-02 15:04"}

// Parse reads ISO 8601: a date, then perhaps a time, then perhaps a zone, which is UTC if absent.
func Parse(text string) (_ time.Time, ok bool) {
	if len(text) <= len(time.DateOnly) {
		t, err := time.Parse("2006-1-2", text)
		return t, err == nil
	}
	text = strings.Replace(text, "T", " ", 1)
	for _, layout := range clockLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
