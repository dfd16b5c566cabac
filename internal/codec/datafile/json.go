package datafile

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/data/row"
)

// jsonSurvey is what the first pass has found in the blocks so far.
type jsonSurvey struct {
	*recordSurvey
	inArray atomic.Bool
	opener  string // what a record seems to start with; its brace is the first in it
}

func (in *input) surveyJSON(ctx context.Context) (_ *survey, err error) {
	s := &jsonSurvey{recordSurvey: in.newRecordSurvey(), opener: openerOf(in.peek(span{in.body.start, min(in.body.start+blockSize, in.body.end)}))}
	s.newDecoder = in.newJSONDecoder
	s.blocks, err = in.studyBlocks(ctx, s.newStudent, "the file must be an array of objects, or one object after another")
	if err == nil && s.inArray.Load() {
		err = problemAt(in.body.end-1, "the array is not closed; the file may have been cut short")
	}
	return &s.survey, err
}

// openerOf goes by the start of a file. Records that do not begin their lines mostly begin with the same key.
func openerOf(head string) string {
	_, first, _ := strings.Cut(head, "{")
	key, _, found := strings.Cut(first, ":")
	if !found || strings.Contains(first, "\n{") {
		return "\n{"
	}
	return "{" + key
}

// jsonField is a column of a block.
type jsonField struct {
	name   string
	offset int64 // of the first record that has it
	fieldProfile
	bare, strings cellList // that have not been studied yet
}

// cellList is texts, each with the offset of its record.
type cellList struct {
	texts   []string
	offsets []int64
}

func (l *cellList) add(text string, offset int64) {
	l.texts, l.offsets = append(l.texts, text), append(l.offsets, offset)
}

func (l *cellList) clear() { l.texts, l.offsets = l.texts[:0], l.offsets[:0] }

type jsonStudent struct {
	whole *jsonSurvey
	recordReader

	fields           []jsonField
	numbers          map[string]int32
	rows             int64
	start            int64 // of the current record
	assumed, inArray bool  // at the start of the block, and now
	digits           []simd.Digits
}

func (s *jsonSurvey) newStudent() student {
	t := &jsonStudent{whole: s, numbers: map[string]int32{}}
	t.fieldOf, t.nest = t.numberOf, t.studyNested
	return t
}

func (t *jsonStudent) guess(text string) int {
	brace := strings.IndexByte(t.whole.opener, '{')
	skipped := 1 - min(brace, 1)
	at := strings.Index(text[skipped:], t.whole.opener)
	if at < 0 {
		return -1
	}
	return skipped + at + brace
}

func (t *jsonStudent) study(e excerpt, limit int) (end int, err error) {
	text := e.text
	if e.last {
		text += "\n" // ends a comment
	}
	t.begin(text, e.base)
	clear(t.numbers)
	t.fields, t.rows = t.fields[:0], 0
	t.assumed = t.whole.inArray.Load()
	t.inArray = t.assumed
	for err == nil {
		var c byte
		c, err = t.peek()
		end = min(t.pos, len(e.text))
		if err != nil || c == '{' && end >= limit {
			break
		}
		err = t.step(c)
	}
	if cause := t.studyCells(); cause != nil {
		return 0, cause
	}
	switch {
	case err != nil && err != errShort:
		return 0, err
	case err != nil && e.last && end < len(e.text):
		return 0, problemAt(e.base+int64(end), "this record is not closed; the file may have been cut short")
	case end == 0:
		return 0, errShort
	}
	return end, checkUTF8(e.text[:end], e.base)
}

func (t *jsonStudent) step(c byte) error {
	switch {
	case c == '{':
		return t.addRecord()
	case c == '[' && !t.inArray, c == ']' && t.inArray:
		t.inArray = !t.inArray
	case c != ',':
		return t.unexpected("an object for each row")
	}
	t.pos++
	return nil
}

func (t *jsonStudent) numberOf(key string) (int32, error) {
	number, known := t.numbers[key]
	if known {
		return number, nil
	}
	if len(t.fields) == row.MaxCells {
		return 0, tooManyColumns(t.start)
	}
	number, key = int32(len(t.fields)), strings.Clone(key)
	t.fields = slices.Grow(t.fields, 1)[:number+1] // with the lists of an earlier block
	f := &t.fields[number]
	*f = jsonField{name: key, offset: t.start, bare: f.bare, strings: f.strings}
	f.bare.clear()
	f.strings.clear()
	t.numbers[key] = number
	return number, nil
}

func (t *jsonStudent) studyNested(field int32) (row.Value, error) {
	v, err := t.value(nil)
	t.fields[field].long.keepFirst(t.word.long, t.start)
	return v, err
}

// addRecord sorts the tokens of the record that starts here into their columns.
func (t *jsonStudent) addRecord() error {
	t.start = t.offset()
	if err := t.record(); err != nil {
		return cmp.Or(t.badWord(t.start), err)
	}
	t.rows++
	for _, token := range t.tokens {
		f, text := &t.fields[token.field], token.text
		if f.lastRow == t.rows {
			return repeatedKey(f.name, t.start)
		}
		f.lastRow = t.rows
		switch token.form {
		case bareForm:
			f.bare.add(text, t.start)
		case nestedForm:
			f.addKind(row.KindAny, t.start)
		case escapedForm:
			var err error
			if text, err = t.unescape(text, t.start); err != nil {
				return t.badWord(t.start)
			}
			fallthrough
		default:
			f.strings.add(text, t.start)
		}
	}
	const runRows = 256 // whose text stays in the cache
	if t.rows%runRows == 0 {
		return t.studyCells()
	}
	return nil
}

// badWord reads the record at an offset value by value, and returns its first fault, if that is not its end.
func (t *jsonStudent) badWord(offset int64) error {
	p := jsonParser{text: t.text, base: t.base, pos: int(offset - t.base)}
	err := p.members(func(string) error {
		_, err := p.value(nil)
		return err
	})
	if err == errShort {
		return nil
	}
	return err
}

// studyCells takes in the texts that have been gathered.
func (t *jsonStudent) studyCells() error {
	failed := int64(math.MaxInt64)
	for i := range t.fields {
		f := &t.fields[i]
		t.digits = digitsOf(t.digits, f.bare.texts)
		for j, text := range f.bare.texts {
			if !f.addBare(text, &t.digits[j], f.bare.offsets[j], t.whole.in) {
				failed = min(failed, f.bare.offsets[j])
			}
		}
		t.addStrings(f)
		f.bare.clear()
		f.strings.clear()
	}
	t.decoded = t.decoded[:0]
	if failed < math.MaxInt64 {
		return t.badWord(failed)
	}
	return nil
}

// addBare takes a value that has no quotes or brackets, and reports whether it is one.
func (f *jsonField) addBare(text string, digits *simd.Digits, offset int64, in *input) bool {
	if n, ok := literal.QuickNumber(text, digits); ok {
		if n.Scale == 0 {
			f.addValue(row.Int64(n.Int()), offset)
		} else {
			f.addKind(row.KindDouble, offset)
		}
		f.size.AddNumber(text, n)
		return true
	}
	v, ok := jsonWord(text)
	switch {
	case !ok || v.Kind() == row.KindString && slices.Contains(in.Nulls, text):
		return ok
	case v.Kind() == row.KindString:
		f.add(text, offset, in.allowed()&date)
	case numberIn(v, text) != "":
		f.size.Add(text)
	}
	f.addValue(v, offset)
	return true
}

func (t *jsonStudent) addStrings(f *jsonField) {
	in, texts := t.whole.in, f.strings.texts
	first := slices.IndexFunc(texts, func(text string) bool { return !slices.Contains(in.Nulls, text) })
	if first < 0 {
		return
	}
	f.addKind(row.KindString, f.strings.offsets[first])
	if f.plainlyText() {
		f.misfits += int64(len(texts))
		return
	}
	blankOut(texts, in.Nulls)
	t.digits = digitsOf(t.digits, texts)
	f.addAll(texts, t.digits, f.strings.offsets, in.allowed()&date)
}

func (t *jsonStudent) adopt() (ok bool, _ error) {
	if t.assumed != t.whole.inArray.Load() {
		return false, nil
	}
	t.whole.inArray.Store(t.inArray)
	t.whole.rows += t.rows
	for i := range t.fields {
		f := &t.fields[i]
		if f.lastRow == 0 {
			continue // only a record that the block has cut short has it
		}
		all, err := t.whole.field(f.name, f.offset)
		if err != nil {
			return false, err
		}
		all.merge(&f.fieldProfile)
	}
	return true, nil
}
