package datafile

import (
	"strings"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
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

var shapeReadings = [...]readings{
	literal.Integer: pointNumber, literal.LongInteger: pointNumber,
	literal.HugeInteger: pointReal, literal.Real: pointReal,
}

// readingsWith returns the readings of a number that have a decimal mark.
func readingsWith(mark byte) readings {
	if mark == ',' {
		return commaNumber
	}
	return pointNumber
}

// numbers sums up the values of a column as they read with one decimal mark.
type numbers struct {
	literal.Size
	marks literal.Marks
}

func (n *numbers) merge(other *numbers) {
	n.Merge(other.Size)
	n.marks |= other.marks
}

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
	hasCode       bool
	hasClock      bool
	hasTenths     bool // a number has one digit after its point
	// Plain integers read alike with either mark, and are kept apart since that is quicker.
	integers, withPoint, withComma numbers

	fit       spot
	misfit    spot
	conflict  spot // the value that left no reading
	ambiguous spot // a value whose readings differ
	doubt     spot // a number that may be a list or a code
	padded    spot // a fraction that ends in a needless zero, as 1.10
	missing   spot // n/a or the like
}

// giveUp is the lead of misfits over fits at which a column is plainly text, and is studied no more.
const giveUp = 32

func (p *profile) plainlyText() bool { return p.misfits > p.fits+giveUp }

// addAll is [profile.add] for texts with their digits and offsets. It passes over empty ones.
func (p *profile) addAll(texts []string, digits []simd.Digits, offsets []int64, allowed readings) {
	for i := 0; i < len(texts); i++ {
		if texts[i] == "" {
			continue
		}
		if p.plainlyText() {
			p.misfits += int64(len(texts) - i)
			return
		}
		if found := number & allowed; found != 0 && p.excluded|found == ^readings(0) {
			i += p.addNaturals(texts[i:], digits[i:])
			if i == len(texts) {
				return
			}
		}
		text := texts[i]
		switch found := p.quickReadings(text, &digits[i], offsets[i], allowed) & allowed; {
		case found == 0:
			p.add(text, offsets[i], allowed)
		case p.excluded|found == ^readings(0):
			p.fits++
		default:
			p.count(found, text, offsets[i])
		}
	}
}

// addNaturals takes the first texts that are empty or only digits, in a column of numbers, and returns how many.
func (p *profile) addNaturals(texts []string, digits []simd.Digits) (taken int) {
	const exact, most, mostLeading = 15, 19, 922 // the digits of a double and an int64, and the first three of the greatest
	limit, longest := exact, p.integers.Whole
	if p.integers.Precise {
		limit = most
	}
	for ; taken < len(texts); taken++ {
		text, d := texts[taken], &digits[taken]
		if text == "" {
			continue
		}
		if d.Others != 0 || len(text) > limit || d.Groups[1] >= mostLeading || text[0] == '0' && len(text) > 1 {
			break
		}
		longest = max(longest, len(text))
		p.fits++
	}
	p.integers.Whole = longest
	return taken
}

// quickReadings takes a text that is spelled as programs do, and else returns 0.
func (p *profile) quickReadings(text string, digits *simd.Digits, offset int64, allowed readings) readings {
	n, isNumber := literal.QuickNumber(text, digits)
	switch {
	case isNumber && n.Scale == 0 && (n.Exact() || p.integers.Precise):
		p.noteInteger(text)
		return number
	case isNumber && n.Scale > 0 && p.needsPoint(allowed):
		p.withPoint.AddNumber(text, n)
		p.noteFraction(text, offset)
		return pointReal
	case text == "true" || text == "false":
		return boolean
	}
	_, hasClock, isTime := literal.QuickTime(text, digits)
	if !isTime {
		return 0
	}
	p.hasClock = p.hasClock || hasClock
	return date
}

func (p *profile) noteInteger(text string) {
	p.integers.Whole = max(p.integers.Whole, len(text))
	if text[0] == '-' {
		p.integers.marks = literal.Minus
	}
}

// needsPoint reports whether the comma can no longer be the decimal mark.
func (p *profile) needsPoint(allowed readings) bool {
	return (p.excluded|^allowed)&commaNumber == commaNumber
}

func (p *profile) noteFraction(text string, offset int64) {
	p.withPoint.marks |= literal.Fraction
	p.noteScale(text, offset)
}

// add takes a value that is not null. Only the readings in allowed are considered.
func (p *profile) add(text string, offset int64, allowed readings) {
	var found readings
	switch shape := literal.Plain(text); {
	case shape == literal.Integer, shape == literal.LongInteger:
		found = number
		p.noteInteger(text)
		if shape == literal.LongInteger && !p.integers.Precise {
			p.integers.Add(text)
		}
	case shape == literal.Real && p.needsPoint(allowed):
		found = pointReal
		p.withPoint.Add(text)
		p.noteFraction(text, offset)
	case shape == literal.Code:
		p.hasCode = true
	default:
		found = p.readingsOf(text, offset, allowed)
	}
	p.count(found&allowed, text, offset)
}

// count takes a value that has these readings.
func (p *profile) count(found readings, text string, offset int64) {
	switch {
	case found != 0:
		p.fits++
		if before := p.excluded; before|^found != before {
			p.fit.keepFirst(text, offset)
			p.excluded |= ^found
			if ^p.excluded == 0 {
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
	if point != 0 {
		p.addNumber(&p.withPoint, withPoint, pointShape, literal.MarksOf(text, '.'), spot{text, offset})
	}
	if comma != 0 {
		p.addNumber(&p.withComma, withComma, commaShape, literal.MarksOf(text, ','), spot{text, offset})
	}
	p.hasCode = p.hasCode || point|comma == 0 && pointShape == literal.Code
	return point | comma
}

func (p *profile) addNumber(to *numbers, normal string, shape literal.Shape, marks literal.Marks, at spot) {
	if shape == literal.HugeInteger {
		marks |= literal.Coded
	}
	to.Add(normal)
	to.marks |= marks
	if to == &p.withPoint && literal.Plain(at.text) == literal.Real {
		p.noteScale(at.text, at.offset)
	}
	if marks&literal.Fraction == 0 && marks&^literal.Minus != 0 {
		p.doubt.keepFirst(at.text, at.offset)
	}
}

// noteScale looks in a plain number with a point for the signs of a version, as in 1.9 and 1.10.
func (p *profile) noteScale(text string, offset int64) {
	switch n := len(text); {
	case text[n-2] == '.':
		p.hasTenths = true
	case text[n-1] == '0' && p.padded.text == "" && text[n-3] == '.' && text[n-2] != '0':
		p.padded.keepFirst(text, offset)
	}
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
	p.hasTenths = p.hasTenths || other.hasTenths
	p.integers.merge(&other.integers)
	p.withPoint.merge(&other.withPoint)
	p.withComma.merge(&other.withComma)
	p.hasCode, p.hasClock = p.hasCode || other.hasCode, p.hasClock || other.hasClock
	theirs := other.spots()
	for i, s := range p.spots() {
		s.keepFirst(theirs[i].text, theirs[i].offset)
	}
}

func (p *profile) spots() []*spot {
	return []*spot{&p.fit, &p.misfit, &p.conflict, &p.ambiguous, &p.doubt, &p.padded, &p.missing}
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
	if p.misfits > 0 {
		return 0
	}
	return p.left()
}

func (p *profile) numbersWith(mark byte) numbers {
	all := p.withPoint
	if mark == ',' {
		all = p.withComma
	}
	all.merge(&p.integers)
	return all
}

// allowed returns the readings that the options leave.
func (o *Options) allowed() readings {
	allowed := number | date | boolean
	if o.Decimal != 0 {
		allowed &^= number &^ readingsWith(o.Decimal)
	}
	switch o.DateOrder {
	case "dmy":
		allowed &^= monthFirst
	case "mdy":
		allowed &^= dayFirst
	}
	return allowed
}

// isTyped reports whether a text is a number, a date or a boolean in some spelling.
func isTyped(text string) bool {
	var p profile
	p.add(text, 0, number|date|boolean)
	return p.fits > 0
}
