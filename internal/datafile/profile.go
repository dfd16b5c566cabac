package datafile

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/miniyt/miniyt/internal/datafile/literal"
)

// readings is a set of ways to read a text.
type readings uint8

const (
	pointInteger readings = 1 << iota // with a decimal point, and commas between thousands
	pointReal
	commaInteger // the other way round
	commaReal
	boolean
	dayFirst
	monthFirst

	pointNumber = pointInteger | pointReal
	commaNumber = commaInteger | commaReal
	number      = pointNumber | commaNumber
	integer     = pointInteger | commaInteger
	date        = dayFirst | monthFirst
)

var shapeReadings = [...]readings{literal.Integer: pointNumber, literal.LongInteger: pointInteger, literal.Real: pointReal}

// spot is a value and its place. The zero value is none.
type spot struct {
	text   string
	offset int64
}

func (s *spot) keepFirst(text string, offset int64) {
	if text != "" && (s.text == "" || offset < s.offset) {
		*s = spot{strings.Clone(text[:min(len(text), 100)]), offset}
	}
}

// profile sums up the texts of a column. Those of its parts can be merged in any order.
type profile struct {
	excluded      readings // by a value that has some other reading
	fits, misfits int64    // how many values have a reading, and how many none
	addresses     int64    // how many of those that fit may be IPv4 addresses, as 192.168.100.200
	hasCode       bool
	hasClock      bool

	fit       spot
	misfit    spot
	conflict  spot // the value that left no reading
	ambiguous spot // a value whose readings differ
	missing   spot // n/a or the like
}

// giveUp is the lead of misfits over fits at which a column is plainly text, and is studied no more.
const giveUp = 32

func (p *profile) plainlyText() bool { return p.misfits > p.fits+giveUp }

// add takes a value that is not null. Only the readings in allowed are considered.
func (p *profile) add(text string, offset int64, allowed readings) {
	if p.plainlyText() {
		p.misfits++
		return
	}
	var found readings
	switch shape := literal.Plain(text); {
	case shape == literal.Integer:
		found = number
	case shape == literal.LongInteger:
		found = integer
	case shape == literal.Real && (p.excluded|^allowed)&commaNumber == commaNumber:
		found = pointReal
	case shape == literal.Code:
		p.hasCode = true
	default:
		found = p.readingsOf(text, offset, allowed)
	}
	found &= allowed
	switch {
	case found != 0:
		p.fits++
		if before := p.excluded; before|^found != before {
			p.fit.keepFirst(text, offset)
			if p.excluded |= ^found; ^p.excluded == 0 {
				p.conflict.keepFirst(text, offset)
			}
		}
	case literal.Missing(text):
		p.missing.keepFirst(text, offset)
	default:
		p.misfits++
		p.misfit.keepFirst(text, offset)
	}
}

func (p *profile) readingsOf(text string, offset int64, allowed readings) readings {
	if _, ok := literal.Bool(text); ok {
		return boolean
	}
	if found := p.dateReadings(text, offset); found != 0 || allowed&number == 0 {
		return found
	}
	withPoint, pointShape := literal.Normalize(text, '.')
	withComma, commaShape := literal.Normalize(text, ',')
	point, comma := shapeReadings[pointShape], shapeReadings[commaShape]<<2
	if point != 0 && comma != 0 && withPoint != withComma {
		p.ambiguous.keepFirst(text, offset)
	}
	if comma != 0 && allowed&pointNumber != 0 && strings.Count(text, ".") == 3 {
		if _, err := netip.ParseAddr(text); err == nil {
			p.addresses++
		}
	}
	p.hasCode = p.hasCode || point|comma == 0 && pointShape == literal.Code
	return point | comma
}

func (p *profile) dateReadings(text string, offset int64) (found readings) {
	first, clock, ok := literal.Time(text, true)
	if ok {
		found, p.hasClock = dayFirst, p.hasClock || clock
		if text[4] == '-' && text[2]-'0' <= 9 && text[1]-'0' <= 9 { // the year comes first
			return date
		}
	}
	if second, clock, ok := literal.Time(text, false); ok {
		if found != 0 && first != second {
			p.ambiguous.keepFirst(text, offset)
		}
		found, p.hasClock = found|monthFirst, p.hasClock || clock
	}
	return found
}

func (p *profile) merge(other *profile) {
	p.excluded |= other.excluded
	p.fits, p.misfits = p.fits+other.fits, p.misfits+other.misfits
	p.addresses += other.addresses
	p.hasCode, p.hasClock = p.hasCode || other.hasCode, p.hasClock || other.hasClock
	p.fit.keepFirst(other.fit.text, other.fit.offset)
	p.misfit.keepFirst(other.misfit.text, other.misfit.offset)
	p.conflict.keepFirst(other.conflict.text, other.conflict.offset)
	p.ambiguous.keepFirst(other.ambiguous.text, other.ambiguous.offset)
	p.missing.keepFirst(other.missing.text, other.missing.offset)
}

func (p *profile) empty() bool { return p.fits+p.misfits == 0 && p.missing.text == "" }

// left returns the readings that suit every value that has any.
func (p *profile) left() readings {
	if p.fits == 0 {
		return 0
	}
	return ^p.excluded
}

// typed returns the readings that suit every value.
func (p *profile) typed() readings {
	if p.misfits > 0 || p.onlyAddresses() {
		return 0
	}
	return p.left()
}

func (p *profile) onlyAddresses() bool { return p.addresses > 0 && p.addresses == p.fits }

// allowed returns the readings that the options leave.
func (o *Options) allowed() readings {
	marks := map[byte]readings{'.': pointNumber, ',': commaNumber}
	orders := map[string]readings{"dmy": dayFirst, "mdy": monthFirst}
	return cmp.Or(marks[o.Decimal], number) | cmp.Or(orders[o.DateOrder], date) | boolean
}

// isTyped reports whether a text is a number, a date or a boolean in some spelling.
func isTyped(text string) bool {
	var p profile
	p.add(text, 0, number|date|boolean)
	return p.fits > 0
}
