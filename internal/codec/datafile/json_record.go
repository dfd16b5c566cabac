package datafile

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
)

// token is the value of a record's member, not yet decoded.
type token struct {
	text  string // of a string, what is between its quotes; of a list or an object, its YSON, if that is wanted
	form  form
	field int32
}

type form uint8

const (
	absent form = iota
	bareForm
	stringForm
	escapedForm
	nestedForm
)

// lead is all that stands before the value of a member, from the end of the one before.
type lead struct {
	text  string
	field int32
}

// recordReader cuts records into tokens. Most records spell their keys just as the one before did, so it
// compares the text with that one's leads, and parses only where they differ.
type recordReader struct {
	jsonParser
	// fieldOf gives the number of a key, and nest reads a list or an object that is the value of one.
	fieldOf func(key string) (int32, error)
	nest    func(field int32) (row.Value, error)

	leads  []lead
	tokens []token // of the last record, or of as much of it as was sound
}

func (r *recordReader) begin(text string, base int64) {
	r.text, r.base, r.pos = text, base, 0
	r.specials, r.leads = specials{}, r.leads[:0]
}

// record reads the object that starts here.
func (r *recordReader) record() error {
	r.tokens = r.tokens[:0]
	for i := 0; ; i++ {
		if i < len(r.leads) && strings.HasPrefix(r.text[r.pos:], r.leads[i].text) {
			r.pos += len(r.leads[i].text)
		} else if more, err := r.readLead(i); !more {
			return err
		}
		if err := r.readToken(r.leads[i].field); err != nil {
			return err
		}
	}
}

// readLead moves to the value of member i, or past the end of the record.
func (r *recordReader) readLead(i int) (more bool, _ error) {
	start := r.pos
	c, err := r.peek()
	if err == nil && (i == 0 || c == ',') {
		r.pos++
		c, err = r.peek()
	} else if err == nil && c != '}' {
		err = r.unexpected("a comma or }")
	}
	if err != nil {
		return false, err
	}
	if c == '}' {
		r.pos++
		return false, nil
	}
	key, err := r.key()
	if err == nil {
		_, err = r.peek()
	}
	if err != nil {
		return false, err
	}
	if i == len(r.leads) {
		r.leads = append(r.leads, lead{})
	}
	r.leads[i].text = r.text[start:r.pos]
	r.leads[i].field, err = r.fieldOf(key)
	return err == nil, err
}

func (r *recordReader) readToken(field int32) (err error) {
	var c byte
	if r.pos < len(r.text) {
		c = r.text[r.pos]
	}
	if c <= ' ' || c == '/' {
		if c, err = r.peek(); err != nil {
			return err
		}
	}
	text, form := "", bareForm
	switch c {
	case '"':
		var escaped bool
		text, escaped, err = r.quoted()
		form = stringForm
		if escaped {
			form = escapedForm
		}
	case '{', '[':
		var v row.Value
		v, err = r.nest(field)
		text, form = v.Bytes(), nestedForm
	default:
		text, err = r.bare()
		if text == "" && err == nil {
			err = r.unexpected("a value")
		}
	}
	if err == nil {
		r.tokens = append(r.tokens, token{text, form, field})
	}
	return err
}

// skipNested passes over a list or an object that is known to be sound.
func (p *jsonParser) skipNested() error {
	for depth := 0; ; {
		c, err := p.peek()
		switch {
		case err != nil:
			return err
		case c == '"':
			if _, _, err := p.quoted(); err != nil {
				return err
			}
			continue
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
		p.pos++
		if depth == 0 {
			return nil
		}
	}
}
