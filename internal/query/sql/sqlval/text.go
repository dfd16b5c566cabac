package sqlval

import (
	"math"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
)

// Text prints a value that is not null, as a cast to a string does.
func Text(v row.Value, t expr.Type) string { return ShapeOf(t).Text(v) }

// Text is the function [Text] for the values of a shape.
func (s *Shape) Text(v row.Value) string {
	if s.Form == Whole {
		return scalarText(v, s.Type)
	}
	return string(s.appendText(nil, v))
}

func scalarText(v row.Value, t expr.Type) string {
	switch {
	case t == expr.Date:
		return epoch.Text(v.Int64(), epoch.Day)
	case t == expr.Timestamp:
		return epoch.Text(v.Int64(), epoch.Microsecond)
	case t == expr.TimestampTZ:
		return epoch.Text(v.Int64(), epoch.Microsecond) + "+00"
	case t == expr.Time:
		return sqltime.ClockText(v.Int64())
	case t.IsInterval():
		return sqltime.SpanOf(v).String()
	case t.IsDecimal():
		return decimalText(v, t)
	case v.Kind() == row.KindDouble:
		return doubleText(v.Double())
	case v.Kind() == row.KindAny:
		return fn.YSONText(v)
	}
	return row.Text(v)
}

// doubleText gives the shortest digits that read back the same, and always shows that they are a double.
func doubleText(d float64) string {
	if size := math.Abs(d); d != 0 && (size < 1e-4 || size >= 1e16) || math.IsNaN(d) {
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(d, 'g', -1, 64), "+"))
	}
	if d == math.Trunc(d) {
		return strconv.FormatFloat(d, 'f', 1, 64)
	}
	return strconv.FormatFloat(d, 'f', -1, 64)
}

// brackets has what the text of each form opens and closes with.
var brackets = [...]string{List: "[]", Struct: "{}", Tuple: "()", Map: "{}"}

// appendText prints a part of a composite: [1, NULL], {'a': 1}, (1, 2) or {key=value}.
func (s *Shape) appendText(dst []byte, v row.Value) []byte {
	switch {
	case v.IsNull():
		return append(dst, "NULL"...)
	case s.Type == expr.JSON:
		return append(dst, v.Bytes()...)
	case s.Form == Whole:
		return appendPart(dst, scalarText(v, s.Type))
	}
	items, err := s.Items(v)
	if err != nil { // such as a decimal NaN, which has a text and no value
		return append(dst, fn.YSONText(v)...)
	}
	dst = append(dst, brackets[s.Form][0])
	for i, item := range items {
		if s.Form == Map && i%2 == 1 {
			dst = append(dst, '=')
		} else if i > 0 {
			dst = append(dst, ", "...)
		}
		if s.Form == Struct {
			dst = append(appendQuoted(dst, s.Names[i]), ": "...)
		}
		dst = s.Part(i).appendText(dst, item)
	}
	if s.Form == Tuple && len(items) == 1 {
		dst = append(dst, ',')
	}
	return append(dst, brackets[s.Form][1])
}

// appendPart quotes a text that would not read back otherwise.
func appendPart(dst []byte, text string) []byte {
	if text == "" || text != strings.TrimSpace(text) || strings.EqualFold(text, "null") ||
		strings.ContainsAny(text, `"'()[]{},:=\`) {
		return appendQuoted(dst, text)
	}
	return append(dst, text...)
}

func appendQuoted(dst []byte, text string) []byte {
	dst = append(dst, '\'')
	for i := range len(text) {
		if text[i] == '\'' || text[i] == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, text[i])
	}
	return append(dst, '\'')
}

// splitText undoes one level of [Shape.appendText]. For the forms in braces it gives names and values in turn.
func splitText(text string, form Form) (parts []row.Value, ok bool) {
	text, opened := strings.CutPrefix(strings.TrimSpace(text), brackets[form][:1])
	text, closed := strings.CutSuffix(text, brackets[form][1:])
	ok = opened && closed
	for ok && strings.TrimSpace(text) != "" {
		end := byte(',')
		if form == Struct && len(parts)%2 == 0 {
			end = ':'
		} else if form == Map && len(parts)%2 == 0 {
			end = '='
		}
		var part string
		part, text, ok = cutPart(text, end)
		parts = append(parts, unquotePart(strings.TrimSpace(part)))
	}
	return parts, ok && (form == List || form == Tuple || len(parts)%2 == 0)
}

// cutPart cuts at the first end that is outside quotes and brackets.
func cutPart(text string, end byte) (part, rest string, ok bool) {
	var quote byte
	depth := 0
	for i := 0; i < len(text) && depth >= 0; i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			depth--
		case c == end && depth == 0:
			return text[:i], text[i+1:], true
		}
	}
	return text, "", depth == 0 && quote == 0
}

func unquotePart(part string) row.Value {
	if strings.EqualFold(part, "null") {
		return row.Value{}
	}
	last := len(part) - 1
	if last < 1 || part[0] != part[last] || part[0] != '\'' && part[0] != '"' {
		return row.String(part)
	}
	var content []byte
	for i := 1; i < last; i++ {
		if part[i] == '\\' {
			i++
		}
		content = append(content, part[i])
	}
	return row.String(string(content))
}
