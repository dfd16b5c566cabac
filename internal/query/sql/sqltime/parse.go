package sqltime

import (
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// The years that a column can hold.
const minYear, maxYear = -144168, 148107

// cutNumber reads from one to most digits.
func cutNumber(text string, most int) (n int64, rest string, ok bool) {
	i := 0
	for ; i < min(most, len(text)) && text[i] >= '0' && text[i] <= '9'; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, text[i:], i > 0
}

// cutFraction reads the digits after a point as microseconds, and drops any finer ones.
func cutFraction(text string) (micros int64, rest string) {
	micros, rest, _ = cutNumber(text, 6)
	for range 6 - (len(text) - len(rest)) {
		micros *= 10
	}
	return micros, strings.TrimLeft(rest, "0123456789")
}

// cutClock reads hours:minutes[:seconds[.fraction]].
func cutClock(text string, mostHours int64) (micros int64, rest string, ok bool) {
	hours, rest, ok := cutNumber(text, 10)
	if !ok || hours > mostHours || !strings.HasPrefix(rest, ":") {
		return 0, text, false
	}
	minutes, rest, ok := cutNumber(rest[1:], 2)
	var seconds int64
	if ok && strings.HasPrefix(rest, ":") {
		seconds, rest, ok = cutNumber(rest[1:], 2)
		if strings.HasPrefix(rest, ".") {
			micros, rest = cutFraction(rest[1:])
		}
	}
	micros += hours*epoch.Hour + minutes*Minute + seconds*epoch.Second
	return micros, rest, ok && minutes < 60 && seconds < 60
}

// cutOffset reads a distance from UTC: Z, or a sign and hh, hhmm, hh:mm or hh:mm:ss.
func cutOffset(text string) (micros int64, rest string, ok bool) {
	if text == "" || text[0] != '+' && text[0] != '-' {
		rest, ok = strings.CutPrefix(text, "Z")
		return 0, rest, ok
	}
	hours, rest, ok := cutNumber(text[1:], 2)
	micros = hours * epoch.Hour
	for _, unit := range [...]int64{Minute, epoch.Second} {
		if n, after, found := cutNumber(strings.TrimPrefix(rest, ":"), 2); found && n < 60 {
			micros, rest = micros+n*unit, after
		}
	}
	if text[0] == '-' {
		micros = -micros
	}
	return micros, rest, ok
}

// Date returns the start of a day, and whether there is such a day.
func Date(year, month, day int64) (micros int64, ok bool) {
	if year < minYear || year > maxYear || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	return t.UnixMicro(), day <= 28 || int64(t.Day()) == day
}

func cutDate(text string) (micros int64, rest string, ok bool) {
	unsigned, negative := strings.CutPrefix(text, "-")
	year, rest, ok := cutNumber(unsigned, 6)
	if !ok || len(unsigned)-len(rest) < 2 || rest == "" || !strings.Contains("-/ ", rest[:1]) {
		return 0, text, false
	}
	separator := rest[:1]
	month, rest, _ := cutNumber(rest[1:], 2)
	rest, separated := strings.CutPrefix(rest, separator)
	day, rest, _ := cutNumber(rest, 2)
	rest, beforeChrist := strings.CutPrefix(rest, " (BC)")
	if beforeChrist {
		year = 1 - year
	} else if negative {
		year = -year
	}
	micros, ok = Date(year, month, day)
	return micros, rest, ok && separated
}

// ParseMoment reads a date, then perhaps a time, then perhaps an offset or the name of a zone. It
// gives the moment in UTC.
func ParseMoment(text string) (micros int64, ok bool) {
	micros, rest, ok := cutDate(text)
	if !ok || rest == "" {
		return micros, ok || strings.EqualFold(text, "epoch")
	}
	if rest[0] != ' ' && rest[0] != 'T' {
		return 0, false
	}
	clock, rest, ok := cutClock(strings.TrimLeft(rest[1:], " "), 24)
	if !ok || clock > epoch.Day {
		return 0, false
	}
	micros, rest = micros+clock, strings.TrimLeft(rest, " ")
	if offset, after, found := cutOffset(rest); after == "" && (found || rest == "") {
		return micros - offset, true
	}
	zone, err := Zone(rest)
	if err != nil {
		return 0, false
	}
	return FromZone(micros, zone), true
}

// ParseClock reads a time of day, up to 24:00:00, or takes that of a timestamp. It passes over an offset.
func ParseClock(text string) (micros int64, ok bool) {
	if _, rest, isDate := cutDate(text); isDate && rest != "" {
		text = rest[1:]
	}
	micros, rest, ok := cutClock(text, 24)
	if _, after, found := cutOffset(strings.TrimLeft(rest, " ")); found {
		rest = after
	}
	return micros, ok && rest == "" && micros <= epoch.Day
}

// ClockText prints a time of day.
func ClockText(micros int64) string {
	if micros == epoch.Day {
		return "24:00:00"
	}
	return Moment(micros).Format(time.TimeOnly + ".999999")
}

// Zone returns the time zone of a name such as Europe/Oslo, or of an offset such as +02:00.
func Zone(name string) (*time.Location, error) {
	switch offset, rest, ok := cutOffset(name); {
	case ok && rest == "":
		return time.FixedZone(name, int(offset/epoch.Second)), nil
	case strings.EqualFold(name, "UTC"), strings.EqualFold(name, "GMT"):
		return time.UTC, nil
	case name == "", name == "Local": // Go's names, and an answer must not depend on the host
		return nil, errs.Generic("Unknown time zone %q", name)
	}
	return fn.Zone(name)
}

// InZone returns what the clocks of a zone read at an instant.
func InZone(instant int64, zone *time.Location) int64 {
	_, offset := time.UnixMicro(instant).In(zone).Zone()
	return instant + int64(offset)*epoch.Second
}

// FromZone returns the instant at which the clocks of a zone have a reading. Of two it is the later, and
// a reading that the clocks skip is taken as if they had not yet changed.
func FromZone(reading int64, zone *time.Location) int64 {
	withOffsetAt := func(instant int64) int64 { return reading - (InZone(instant, zone) - instant) }
	if later := withOffsetAt(reading + epoch.Day); InZone(later, zone) == reading {
		return later
	}
	return withOffsetAt(reading - epoch.Day)
}
