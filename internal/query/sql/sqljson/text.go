// Package sqljson finds and rewrites the parts of JSON texts, without building a tree, so that the
// order of members and the digits of numbers are kept. It takes texts that are [Valid]; any other
// gives some answer, and no panic.
package sqljson

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// maxDepth bounds nesting, since a walk passes over a part once for each level above it.
const maxDepth = 256

const blanks = " \t\r\n"

// Valid reports whether a text is one JSON value, nested no more than 256 deep.
func Valid(text string) bool {
	if !json.Valid(unsafe.Slice(unsafe.StringData(text), len(text))) { // only read
		return false
	}
	if len(text) <= 2*maxDepth {
		return true
	}
	_, depth := measure(Trim(text))
	return depth <= maxDepth
}

// Trim drops the space around a value.
func Trim(text string) string { return strings.Trim(text, blanks) }

// stringLength returns the bytes of the string that starts a text, with its quotes.
func stringLength(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// measure returns the bytes of the value that starts a text, and how deep it nests.
func measure(text string) (length, deepest int) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i += stringLength(text[i:]) - 1
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			if depth == 0 {
				return i, deepest
			}
			depth--
		case ',', ':', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return i, deepest
			}
		}
	}
	return len(text), deepest
}

// cut returns the next value inside an array or an object, or "" at the end.
func cut(text string) (value, rest string) {
	for text != "" && (text[0] <= ' ' || text[0] == ',' || text[0] == ':') {
		text = text[1:]
	}
	n, _ := measure(text)
	return text[:n], text[n:]
}

// IsArray reports whether a value, with no space before it, is an array.
func IsArray(value string) bool { return strings.HasPrefix(value, "[") }

// IsObject is [IsArray] for objects.
func IsObject(value string) bool { return strings.HasPrefix(value, "{") }

// IsString is [IsArray] for strings.
func IsString(value string) bool { return strings.HasPrefix(value, `"`) }

// Items yields the items of an array, and nothing for another value.
func Items(array string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !IsArray(array) {
			return
		}
		item, rest := cut(array[1:])
		for item != "" && yield(item) {
			item, rest = cut(rest)
		}
	}
}

// Members yields the names and values of an object, and nothing for another value.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		if !IsObject(object) {
			return
		}
		for name, rest := cut(object[1:]); name != ""; name, rest = cut(rest) {
			var value string
			value, rest = cut(rest)
			if !yield(Unquote(name), value) {
				return
			}
		}
	}
}

// Member returns the first value that an object has for a name.
func Member(object, name string) (value string, found bool) {
	for key, value := range Members(object) {
		if key == name {
			return value, true
		}
	}
	return "", false
}

// Unquote returns the content of a string.
func Unquote(value string) string {
	if len(value) >= 2 && !strings.Contains(value, `\`) {
		return value[1 : len(value)-1]
	}
	var content string
	_ = json.Unmarshal([]byte(value), &content) // it is valid
	return content
}

// AppendString appends s in quotes. A byte that is not UTF-8 becomes the replacement character.
func AppendString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		if r >= ' ' && r != '"' && r != '\\' {
			dst = utf8.AppendRune(dst, r)
		} else if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, r)
		}
	}
	return append(dst, '"')
}

// AppendDouble appends a number so that it reads back as a double. JSON has no NaN or infinity, so
// they become strings.
func AppendDouble(dst []byte, d float64) []byte {
	switch size := math.Abs(d); {
	case math.IsNaN(d), math.IsInf(d, 0):
		return AppendString(dst, strings.NewReplacer("+", "", "Inf", "Infinity").Replace(fmt.Sprint(d)))
	case d != 0 && (size < 1e-6 || size >= 1e21):
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(d, 'e', -1, 64), "e")
		power, _ := strconv.Atoi(exponent) // it was just printed
		return fmt.Appendf(dst, "%se%d", digits, power)
	case d == math.Trunc(d):
		return append(strconv.AppendFloat(dst, d, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(dst, d, 'f', -1, 64)
}

// Compact returns a value with no space, and with one spelling for each string and each number.
// A number with more digits than a double has keeps them.
func Compact(value string) string {
	if !strings.ContainsAny(value, blanks+`\.eE`) {
		return value
	}
	out := make([]byte, 0, len(value))
	for rest := value; rest != ""; {
		n := 1
		switch c := rest[0]; {
		case c == '"':
			n = stringLength(rest)
			out = AppendString(out, Unquote(rest[:n]))
		case c == '-' || c >= '0' && c <= '9':
			n, _ = measure(rest)
			out = appendNumber(out, rest[:n])
		case c > ' ':
			out = append(out, c)
		}
		rest = rest[n:]
	}
	return string(out)
}

func appendNumber(dst []byte, number string) []byte {
	const exactLength = 16 // a point and 15 digits, all of which a double holds
	if strings.ContainsAny(number, ".eE") && len(number) <= exactLength {
		if d, err := strconv.ParseFloat(number, 64); err == nil {
			return AppendDouble(dst, d)
		}
	}
	return append(dst, number...)
}

// TypeOf returns the name that json_type has for a value.
func TypeOf(value string) string {
	switch {
	case IsObject(value):
		return "OBJECT"
	case IsArray(value):
		return "ARRAY"
	case IsString(value):
		return "VARCHAR"
	case value == "null":
		return "NULL"
	case value == "true", value == "false":
		return "BOOLEAN"
	}
	if _, err := strconv.ParseUint(value, 10, 64); err == nil {
		return "UBIGINT"
	}
	if _, err := strconv.ParseInt(value, 10, 64); err == nil {
		return "BIGINT"
	}
	return "DOUBLE"
}

// Separate appends a comma, unless dst has just opened an array or an object.
func Separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last != '[' && last != '{' {
		return append(dst, ',')
	}
	return dst
}

// AppendName starts a member of the object that dst has open.
func AppendName(dst []byte, name string) []byte {
	return append(AppendString(Separate(dst), name), ':')
}
