package sqlfn

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// maxYears bounds one step in time, so that from any timestamp it stays inside 64 bits of microseconds.
const maxYears = 100_000

func moment(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// WholeSeconds gives the seconds of a timestamp since 1970, rounded down.
var WholeSeconds = fn.Of1("seconds", func(micros int64) int64 { return epoch.FloorDiv(micros, epoch.Second) })

// Span is a length of time. Months have no length until they are added to a date.
type Span struct{ Months, Micros int64 }

func singular(unit string) string { return strings.TrimSuffix(strings.ToLower(unit), "s") }

// unitOf returns the length of a unit, which may be plural.
func unitOf(name string) (Span, error) {
	switch singular(name) {
	case "year":
		return Span{Months: 12}, nil
	case "quarter":
		return Span{Months: 3}, nil
	case "month":
		return Span{Months: 1}, nil
	case "week":
		return Span{Micros: 7 * epoch.Day}, nil
	case "day":
		return Span{Micros: epoch.Day}, nil
	case "hour":
		return Span{Micros: epoch.Hour}, nil
	case "minute":
		return Span{Micros: 60 * epoch.Second}, nil
	case "second":
		return Span{Micros: epoch.Second}, nil
	case "millisecond":
		return Span{Micros: epoch.Second / 1000}, nil
	case "microsecond":
		return Span{Micros: 1}, nil
	}
	return Span{}, errs.Generic("Unknown unit of time %.40q", name)
}

// ParseSpan reads amounts with their units, such as "1 year 2 days" or "1.5 hours", and then perhaps a clock.
func ParseSpan(text string) (Span, error) {
	var months, micros float64
	fields := strings.Fields(text)
	valid := len(fields) > 0
	var clock int64
	if last := len(fields) - 1; len(fields)%2 == 1 {
		clock, valid = parseClock(fields[last])
		fields = fields[:last]
	}
	for i := 0; valid && i < len(fields); i += 2 {
		amount, err := strconv.ParseFloat(fields[i], 64)
		unit, unitErr := unitOf(fields[i+1])
		valid = err == nil && unitErr == nil
		months, micros = months+amount*float64(unit.Months), micros+amount*float64(unit.Micros)
	}
	if valid && months == math.Trunc(months) && math.Abs(months) <= 12*maxYears && math.Abs(micros) <= 366*epoch.Day*maxYears {
		return Span{Months: int64(months), Micros: int64(math.Round(micros)) + clock}, nil
	}
	return Span{}, errs.Generic("Cannot read %.100q as an interval, such as '1 month 2 days'", text)
}

// parseClock reads [-]hours:minutes[:seconds].
func parseClock(text string) (micros int64, ok bool) {
	parts := strings.Split(text, ":")
	if len(parts) == 2 {
		parts = append(parts, "0")
	}
	if len(parts) != 3 {
		return 0, false
	}
	d, err := time.ParseDuration(parts[0] + "h" + parts[1] + "m" + parts[2] + "s")
	return d.Microseconds(), err == nil
}

// addMonths keeps the day of the month, or takes the last day of a shorter month.
func addMonths(micros, months int64) (int64, error) {
	t := moment(micros)
	if max(months, -months) > 12*maxYears || months == math.MinInt64 {
		return 0, errs.Generic("The date is out of range after adding %d months", months)
	}
	moved := t.AddDate(0, int(months), 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved.UnixMicro(), nil
}

func fields() map[string]func(time.Time) int {
	return map[string]func(time.Time) int{
		"year": time.Time.Year, "day": time.Time.Day, "doy": time.Time.YearDay,
		"hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
		"isodow":  fn.ISOWeekday,
		"quarter": func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
		"month":   func(t time.Time) int { return int(t.Month()) },
		"dow":     func(t time.Time) int { return int(t.Weekday()) },
		"isoyear": func(t time.Time) int { year, _ := t.ISOWeek(); return year },
		"week":    func(t time.Time) int { _, week := t.ISOWeek(); return week },
	}
}

// IsField reports whether EXTRACT takes a field, which is then also a function.
func IsField(name string) bool { return name == "epoch" || fields()[name] != nil }

func timeFunctions() []*expr.Function {
	timestamp, integer, text := expr.Timestamp, expr.Int64, expr.String
	seconds := fn.Of1("epoch", func(micros int64) float64 { return float64(micros) / epoch.Second })
	functions := []*expr.Function{
		retyped(seconds, expr.Double, timestamp), retyped(seconds, expr.Double, expr.Interval),
		retyped(fn.Of1("epoch_ms", func(micros int64) int64 { return epoch.FloorDiv(micros, epoch.Second/1000) }), integer, timestamp),
		retyped(fn.Of1("dayname", func(micros int64) string { return moment(micros).Weekday().String() }), text, timestamp),
		retyped(fn.Of1("monthname", func(micros int64) string { return moment(micros).Month().String() }), text, timestamp),
		retyped(fn.Of1("last_day", lastDay), expr.Date, timestamp),
		retyped(fn.Try2("time_bucket", bucket), timestamp, expr.Interval, timestamp),
		retyped(fn.Try1("to_timestamp", fromSeconds), timestamp, expr.Double),
		retyped(fn.Try3("make_date", makeDate), expr.Date, integer, integer, integer),
		retyped(fn.Try2("add_months", addMonths), timestamp, timestamp, integer),
		retyped(fn.Try2("date_trunc", truncate), timestamp, text, timestamp),
		retyped(fn.Try3("date_diff", difference), integer, text, timestamp, timestamp),
		retyped(fn.Try2("strftime", strftime), text, timestamp, text),
	}
	for name, field := range fields() {
		f := fn.Of1(name, func(micros int64) int64 { return int64(field(moment(micros))) })
		functions = append(functions, retyped(f, integer, timestamp))
	}
	// A field of an interval counts the whole units that the next greater one leaves.
	greater := int64(math.MaxInt64)
	for _, name := range []string{"day", "hour", "minute", "second"} {
		unit, _ := unitOf(name) // these are units
		whole := greater
		f := fn.Of1(name, func(micros int64) int64 { return micros % whole / unit.Micros })
		functions, greater = append(functions, retyped(f, integer, expr.Interval)), unit.Micros
	}
	return functions
}

func lastDay(micros int64) int64 {
	t := moment(micros)
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Unix() / (epoch.Day / epoch.Second)
}

// bucket rounds a moment down to a whole number of widths from a Monday, DuckDB's and TimescaleDB's.
func bucket(width, micros int64) (int64, error) {
	const origin = 10959 * epoch.Day // 2000-01-03
	if width <= 0 {
		return 0, errs.Generic("The width of a bucket must be positive")
	}
	return origin + epoch.FloorDiv(micros-origin, width)*width, nil
}

func fromSeconds(seconds float64) (int64, error) {
	if micros := math.Round(seconds * epoch.Second); math.Abs(micros) <= 366*epoch.Day*maxYears {
		return int64(micros), nil
	}
	return 0, errs.Generic("%v seconds since 1970 is out of the range of a timestamp", seconds)
}

func makeDate(year, month, day int64) (int64, error) {
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if year < 1 || year > 9999 || int64(t.Month()) != month || int64(t.Day()) != day {
		return 0, errs.Generic("There is no date %d-%02d-%02d", year, month, day)
	}
	return t.UnixMicro() / epoch.Day, nil
}

func truncate(name string, micros int64) (int64, error) {
	unit, err := unitOf(name)
	switch {
	case err != nil:
		return 0, err
	case unit.Months == 0 && unit.Micros <= epoch.Day:
		return epoch.FloorDiv(micros, unit.Micros) * unit.Micros, nil
	}
	return fn.Floor(moment(micros), singular(name)).UnixMicro(), nil
}

// difference counts the starts of a unit that lie after one moment, up to another. A week
// has no agreed start, so it counts whole sevens of days.
func difference(name string, from, to int64) (int64, error) {
	unit, err := unitOf(name)
	if err != nil {
		return 0, err
	}
	if unit.Micros > epoch.Day {
		return (epoch.FloorDiv(to, epoch.Day) - epoch.FloorDiv(from, epoch.Day)) / 7, nil
	}
	index := func(micros int64) int64 {
		if t := moment(micros); unit.Months > 0 {
			return epoch.FloorDiv(int64(t.Year())*12+int64(t.Month())-1, unit.Months)
		}
		return epoch.FloorDiv(micros, unit.Micros)
	}
	return index(to) - index(from), nil
}
