package literal

import (
	"math"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
)

// Time reads a date, with or without a time of day and a zone, as microseconds since 1970 in UTC.
// The year has four digits. dayFirst settles the forms like 01/02/2024, and no others.
func Time(s string, dayFirst bool) (micros int64, hasClock, ok bool) {
	if len(s) < len("1/1/2000") || len(s) > 48 {
		return 0, false, false
	}
	c := cursor{rest: s}
	year, month, day := c.date(dayFirst)
	days, exists := epoch.Days(uint32(year), uint32(month), uint32(day))
	if c.failed || !exists {
		return 0, false, false
	}
	micros, hasClock = days*epoch.Day, c.rest != ""
	if hasClock {
		micros += c.clock()
		micros -= c.zone()
	}
	return micros, hasClock, !c.failed && c.rest == ""
}

// Serial reads a spreadsheet's count of days, from March 1900 to the year 9999, to the nearest second.
func Serial(s string, mark byte) (micros int64, ok bool) {
	const first, end, unixEpoch = 61, 2958466, 25569
	days, ok := Float(s, mark)
	return int64(math.Round((days-unixEpoch)*24*60*60)) * epoch.Second, ok && days >= first && days < end
}

// cursor consumes a text. After a failure its results mean nothing.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) need(ok bool) { c.failed = c.failed || !ok }

func (c *cursor) eat(prefix string) (ok bool) {
	c.rest, ok = strings.CutPrefix(c.rest, prefix)
	return ok
}

func (c *cursor) number(fewest, most int) (n, digits int) {
	for digits < min(most, len(c.rest)) && c.rest[digits]-'0' <= 9 {
		n = n*10 + int(c.rest[digits]-'0')
		digits++
	}
	c.need(digits >= fewest)
	c.rest = c.rest[digits:]
	return n, digits
}

func (c *cursor) upTo(fewestDigits, limit int) int {
	n, _ := c.number(fewestDigits, 2)
	c.need(n <= limit)
	return n
}

func (c *cursor) atLetter() bool { return c.rest != "" && (c.rest[0]|0x20)-'a' < 26 }

// month reads an English name, whole or cut to three letters or more.
func (c *cursor) month() int {
	word := c.rest
	for c.atLetter() {
		c.rest = c.rest[1:]
	}
	word = word[:len(word)-len(c.rest)]
	c.eat(".")
	for m := time.January; m <= time.December; m++ {
		if name := m.String(); len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return int(m)
		}
	}
	c.failed = true
	return 0
}

func (c *cursor) date(dayFirst bool) (year, month, day int) {
	if c.atLetter() {
		month = c.month()
		c.need(c.eat(" "))
		day = c.upTo(1, 31)
		c.need(c.eat(", ") || c.eat(" "))
		year, _ = c.number(4, 4)
		return year, month, day
	}
	first, digits := c.number(1, 4)
	c.need(digits != 3 && c.rest != "" && strings.IndexByte("-/. ", c.rest[0]) >= 0)
	if c.failed {
		return 0, 0, 0
	}
	separator := c.rest[:1]
	c.eat(separator)
	named := c.atLetter()
	if named {
		month = c.month()
	} else {
		month = c.upTo(1, 31)
		c.need(separator != " ")
	}
	c.need(c.eat(separator))
	if digits == 4 {
		return first, month, c.upTo(1, 31)
	}
	year, _ = c.number(4, 4)
	if named || dayFirst {
		return year, month, first
	}
	return year, first, month
}

func (c *cursor) clock() int64 {
	c.need(c.eat("T") || c.eat(" ") || c.eat(", "))
	hour := c.upTo(1, 23)
	c.need(c.eat(":"))
	minute, second, micros := c.upTo(2, 59), 0, 0
	if c.eat(":") {
		second = c.upTo(2, 59)
		if c.eat(".") || c.eat(",") {
			var digits int
			for micros, digits = c.number(1, 6); digits < 6; digits++ {
				micros *= 10
			}
			c.rest = strings.TrimLeft(c.rest, "0") // any finer digit fails the whole text
		}
	}
	if pm := c.eat(" PM") || c.eat(" pm"); pm || c.eat(" AM") || c.eat(" am") {
		c.need(hour >= 1 && hour <= 12)
		hour %= 12
		if pm {
			hour += 12
		}
	}
	return int64((hour*60+minute)*60+second)*epoch.Second + int64(micros)
}

// zone returns the offset from UTC.
func (c *cursor) zone() int64 {
	if c.rest == "" || c.eat("Z") || c.eat(" UTC") {
		return 0
	}
	c.eat(" ")
	west := c.eat("-")
	c.need(west || c.eat("+"))
	minutes := c.upTo(2, 23) * 60
	if c.eat(":") || c.rest != "" {
		minutes += c.upTo(2, 59)
	}
	if west {
		minutes = -minutes
	}
	return int64(minutes) * 60e6
}
