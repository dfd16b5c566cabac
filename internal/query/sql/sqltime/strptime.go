package sqltime

import (
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
)

// reading is what the directives of a format have found, by their letters.
type reading struct {
	rest   string
	fields ['z' + 1]int64
	found  ['z' + 1]bool
	zone   *time.Location
}

// numeric is a directive that reads a number.
type numeric struct {
	digits      int
	least, most int64
}

var numerics = map[byte]numeric{
	'Y': {4, 0, 9999}, 'y': {2, 0, 99}, 'm': {2, 1, 12}, 'd': {2, 1, 31}, 'j': {3, 1, 366},
	'H': {2, 0, 23}, 'I': {2, 1, 12}, 'M': {2, 0, 59}, 'S': {2, 0, 59},
	'G': {4, 0, 9999}, 'V': {2, 1, 53}, 'u': {1, 1, 7}, 'U': {2, 0, 53}, 'W': {2, 0, 53}, 'w': {1, 0, 6},
}

var shorthands = strings.NewReplacer("%%", "%%", "%-", "%", "%c", "%Y-%m-%d %H:%M:%S", "%x", "%Y-%m-%d",
	"%F", "%Y-%m-%d", "%X", "%H:%M:%S", "%T", "%H:%M:%S", "%R", "%H:%M", "%D", "%m/%d/%y", "%e", "%d", "%h", "%b")

// Layout is a format of strptime.
type Layout struct {
	format string
	// Zoned tells that it reads an offset or a zone.
	Zoned bool
}

// NewLayout checks a format.
func NewLayout(format string) (Layout, error) {
	if len(format) > maxFormatLength {
		return Layout{}, errs.Generic("The format of strptime is too long: the limit is %d bytes", maxFormatLength)
	}
	l := Layout{format: shorthands.Replace(format)}
	for rest := l.format; ; rest = rest[1:] {
		var found bool
		_, rest, found = strings.Cut(rest, "%")
		if !found {
			return l, nil
		}
		if rest == "" || numerics[rest[0]].digits == 0 && !strings.Contains("aAbBpfgnzZ%", rest[:1]) {
			return l, errs.Generic("strptime has no directive %q", "%"+rest[:min(1, len(rest))])
		}
		l.Zoned = l.Zoned || rest[0] == 'z' || rest[0] == 'Z'
	}
}

// Parse reads a moment. What the format leaves out is that of the start of 1900.
func (l Layout) Parse(text string) (micros int64, ok bool) {
	r := reading{rest: strings.TrimSpace(text)}
	ok = true
	for i := 0; ok && i < len(l.format); i++ {
		switch c := l.format[i]; c {
		case ' ', '\t', '\n':
			r.rest = strings.TrimLeft(r.rest, " \t\n")
		case '%':
			i++
			ok = r.directive(l.format[i])
		default:
			r.rest, ok = strings.CutPrefix(r.rest, l.format[i:i+1])
		}
	}
	if !ok || r.rest != "" {
		return 0, false
	}
	return r.moment()
}

func (r *reading) directive(letter byte) (ok bool) {
	var n int64
	switch letter {
	case '%':
		r.rest, ok = strings.CutPrefix(r.rest, "%")
	case 'a', 'A':
		n, ok = r.name(7, letter == 'a', func(i int) string { return time.Weekday(i).String() })
		letter = 'w'
	case 'b', 'B':
		n, ok = r.name(12, letter == 'b', func(i int) string { return time.Month(i + 1).String() })
		n, letter = n+1, 'm'
	case 'p':
		n, ok = r.name(2, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case 'f', 'g', 'n':
		_, rest, found := cutNumber(r.rest, [...]int{'f': 6, 'g': 3, 'n': 9}[letter])
		n, _ = cutFraction(r.rest[:len(r.rest)-len(rest)])
		r.rest, ok, letter = rest, found, 'f'
	case 'z':
		n, r.rest, ok = cutOffset(r.rest)
	case 'Z':
		name, _, _ := strings.Cut(r.rest, " ")
		zone, err := Zone(name)
		r.zone, r.rest, ok = zone, r.rest[len(name):], err == nil
	default:
		number := numerics[letter]
		n, r.rest, ok = cutNumber(r.rest, number.digits)
		ok = ok && n >= number.least && n <= number.most
	}
	r.fields[letter], r.found[letter] = n, true
	return ok
}

// name reads one of count names, or its first three letters.
func (r *reading) name(count int, short bool, nameOf func(int) string) (index int64, ok bool) {
	for i := range count {
		name := nameOf(i)
		if short {
			name = name[:3]
		}
		if len(r.rest) >= len(name) && strings.EqualFold(r.rest[:len(name)], name) {
			r.rest = r.rest[len(name):]
			return int64(i), true
		}
	}
	return 0, false
}

// get returns a field, or a default if the format lacks it.
func (r *reading) get(letter byte, otherwise int64) int64 {
	if r.found[letter] {
		return r.fields[letter]
	}
	return otherwise
}

func (r *reading) moment() (micros int64, ok bool) {
	micros, ok = r.day()
	hour := r.get('I', r.fields['H'])
	if r.found['p'] {
		ok = ok && hour <= 12
		hour = hour%12 + 12*r.fields['p']
	}
	micros += hour*epoch.Hour + r.fields['M']*Minute + r.fields['S']*epoch.Second + r.fields['f'] - r.fields['z']
	if r.zone != nil {
		micros = FromZone(micros, r.zone)
	}
	return micros, ok
}

func (r *reading) day() (micros int64, ok bool) {
	const firstShortYear = 1969
	year := r.get('Y', 1900)
	if r.found['y'] {
		year = firstShortYear + (r.fields['y']+100-firstShortYear%100)%100
	}
	newYear, _ := Date(r.get('G', year), 1, 1) // every year has one
	week := Span{Micros: 7 * epoch.Day}
	switch {
	case r.found['m'] || r.found['d']:
		return Date(year, r.get('m', 1), r.get('d', 1))
	case r.found['G'] || r.found['V']:
		days := 7*(r.get('V', 1)-1) + r.get('u', (r.get('w', 1)+6)%7+1) - 1
		return Truncate(week, newYear+3*epoch.Day) + days*epoch.Day, true
	case r.found['W']:
		days := 7*(r.fields['W']-1) + (r.get('w', 1)+6)%7
		return Truncate(week, newYear+6*epoch.Day) + days*epoch.Day, true
	case r.found['U']:
		days := 7*(r.fields['U']-1) + r.get('w', 0) - 1
		return Truncate(week, newYear+7*epoch.Day) + days*epoch.Day, true
	}
	return newYear + (r.get('j', 1)-1)*epoch.Day, true
}
