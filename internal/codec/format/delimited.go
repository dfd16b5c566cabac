package format

import (
	"bufio"
	"io"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
)

// char is an option that holds one byte.
type char byte

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *char) UnmarshalText(text []byte) error {
	if len(text) != 1 {
		return errs.Generic("Expected string of length 1 but found of length %d", len(text))
	}
	*c = char(text[0])
	return nil
}

// Each byte of controls is escaped as the byte of controlNames in the same place; any other as itself.
const (
	controls     = "\x00\t\n\r"
	controlNames = "0tnr"
)

// escaping holds the options that all the delimited formats share.
type escaping struct {
	EnableEscaping   bool `yson:"enable_escaping"`
	EscapingSymbol   char `yson:"escaping_symbol"`
	EnableTableIndex bool `yson:"enable_table_index"`
}

// escaper writes text with some bytes escaped.
type escaper struct {
	symbol  byte
	special [256]bool
}

// escaper returns an escaper of the given bytes and the symbol itself, or of none if escaping is off.
func (e *escaping) escaper(special ...char) *escaper {
	table := &escaper{symbol: byte(e.EscapingSymbol)}
	for _, c := range append(special, e.EscapingSymbol) {
		table.special[c] = e.EnableEscaping
	}
	return table
}

func (e *escaper) append(dst []byte, s string) []byte {
	plain := 0
	for i := range len(s) {
		if c := s[i]; e.special[c] {
			if at := strings.IndexByte(controls, c); at >= 0 {
				c = controlNames[at]
			}
			dst, plain = append(append(dst, s[plain:i]...), e.symbol, c), i+1
		}
	}
	return append(dst, s[plain:]...)
}

// appendValue appends a scalar other than null.
func (e *escaper) appendValue(dst []byte, c row.Cell) ([]byte, error) {
	switch v := c.Value; {
	case v.Kind() == row.KindString:
		return e.append(dst, v.Bytes()), nil
	case v.Kind() == row.KindDouble && row.LooksIntegral(v.Double()):
		return append(row.AppendText(dst, v), '.'), nil
	case v.Kind().Fixed():
		return row.AppendText(dst, v), nil
	}
	return dst, Unrepresentable("Values of type %q are not supported by the chosen format (column %q)", c.Value.Kind(), c.Name)
}

// isMissing reports whether v is null, or the entity that a column of type any may hold for it.
func isMissing(v row.Value) bool { return v.IsNull() || v == row.Any("#") }

// cut splits s at the first separator that is not escaped.
func (e *escaping) cut(s string, separator char) (before, after string, found bool) {
	for from := 0; ; {
		at := strings.IndexByte(s[from:], byte(separator))
		if at < 0 {
			return s, "", false
		}
		at += from
		if !endsInEscape(e, s[:at]) {
			return s[:at], s[at+1:], true
		}
		from = at + 1
	}
}

// endsInEscape reports whether the byte after s is escaped.
func endsInEscape[S string | []byte](e *escaping, s S) bool {
	odd := false
	for i := len(s) - 1; e.EnableEscaping && i >= 0 && s[i] == byte(e.EscapingSymbol); i-- {
		odd = !odd
	}
	return odd
}

func (e *escaping) unescape(s string) string {
	symbol := byte(e.EscapingSymbol)
	if !e.EnableEscaping || strings.IndexByte(s, symbol) < 0 {
		return s
	}
	text := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == symbol && i+1 < len(s) {
			i++
			c = s[i]
			if at := strings.IndexByte(controlNames, c); at >= 0 {
				c = controls[at]
			}
		}
		text = append(text, c)
	}
	return string(text)
}

// lineReader splits its input at the record separators that are not escaped.
type lineReader struct {
	*escaping
	in        *bufio.Reader
	separator byte
	line      []byte
}

func (e *escaping) lines(in io.Reader, separator char) *lineReader {
	return &lineReader{escaping: e, in: bufio.NewReaderSize(in, readSize), separator: byte(separator)}
}

// next returns a line, still escaped, and whether a separator ended it. After the last it gives io.EOF.
func (r *lineReader) next() (line string, ended bool, err error) {
	for r.line = r.line[:0]; ; {
		part, err := r.in.ReadSlice(r.separator)
		r.line = append(r.line, part...)
		switch {
		case err == nil:
			if line := r.line[:len(r.line)-1]; !endsInEscape(r.escaping, line) {
				return string(line), true, nil
			}
		case err == bufio.ErrBufferFull:
		case err != io.EOF || len(r.line) == 0:
			return "", false, err
		case endsInEscape(r.escaping, r.line):
			return "", false, errs.Generic("Incomplete escape sequence")
		default:
			return string(r.line), false, nil
		}
	}
}

// NameChecker finds a column that a row names twice, quickly if rows keep to the same names.
type NameChecker struct {
	checked []string // the distinct names of the last row that was searched
	seen    map[string]struct{}
}

// Check refuses a row that names a column twice.
func (n *NameChecker) Check(cells row.Row) error {
	same := len(cells) <= len(n.checked)
	for i := 0; same && i < len(cells); i++ {
		same = cells[i].Name == n.checked[i]
	}
	if same {
		return nil
	}
	n.checked = n.checked[:0]
	if n.seen == nil || len(n.seen) > 4*len(cells) {
		n.seen = make(map[string]struct{}, len(cells))
	}
	clear(n.seen)
	for i, c := range cells {
		n.seen[c.Name] = struct{}{}
		if len(n.seen) <= i {
			return errs.Generic("Duplicate column %.256q in a row", c.Name)
		}
		n.checked = append(n.checked, c.Name)
	}
	return nil
}

// gather sets values to the cells that index has a place for, and the rest of values to null.
func gather(values []row.Value, index map[string]int, cells row.Row) {
	clear(values)
	for i := range cells {
		if at, ok := index[cells[i].Name]; ok {
			values[at] = cells[i].Value
		}
	}
}
