package sqlfn

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/row"
)

// Positions and lengths count characters, and positions start at 1.
func stringFunctions() []*expr.Function {
	functions := []*expr.Function{
		fn.Of1("length", length),
		fn.Of1("octet_length", func(s string) int64 { return int64(len(s)) }),
		fn.Of1("upper", func(s string) string { return fn.MapRunes(s, unicode.ToUpper) }),
		fn.Of2("substr", func(s string, from int64) string { return s[offset(s, start(s, from)):] }),
		fn.Try3("substr", substring),
		fn.Of2("left", left), fn.Of2("right", right),
		fn.Of2("strpos", position),
		fn.Of2("starts_with", strings.HasPrefix), fn.Of2("ends_with", strings.HasSuffix), fn.Of2("contains", strings.Contains),
		fn.Try3("replace", replace), fn.Try2("repeat", repeat), fn.Of1("reverse", reverse),
		fn.Try3("split_part", splitPart),
		fn.Of1("ascii", firstRune), fn.Try1("chr", character),
		joiner("concat", false), joiner("concat_ws", true),
		patternSecond("regexp_matches", "regex_partial_match"),
		patternSecond("regexp_extract", "regex_extract", row.String(`\0`)),
		patternSecond("regexp_extract", "regex_extract"),
	}
	for name, trim := range map[string]func(s, characters string) string{
		"trim": strings.Trim, "ltrim": strings.TrimLeft, "rtrim": strings.TrimRight,
	} {
		functions = append(functions, fn.Of1(name, func(s string) string { return trim(s, " ") }), fn.Of2(name, trim))
	}
	for name, before := range map[string]bool{"lpad": true, "rpad": false} {
		functions = append(functions,
			fn.Try2(name, func(s string, width int64) (string, error) { return pad(s, width, " ", before) }),
			fn.Try3(name, func(s string, width int64, fill string) (string, error) { return pad(s, width, fill, before) }))
	}
	return functions
}

func length(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// offset returns the size in bytes of the first n characters of s, or of all there are.
func offset(s string, n int64) int {
	for at := range s {
		if n--; n < 0 {
			return at
		}
	}
	return len(s)
}

// start returns how many characters precede a position, which counts from the end if negative.
func start(s string, position int64) int64 {
	if position < 0 {
		return length(s) + max(position, math.MinInt64/2)
	}
	return position - 1
}

func substring(s string, from, count int64) (string, error) {
	if count < 0 {
		return "", errs.Generic("The length of a substring cannot be negative: %d", count)
	}
	skipped := start(s, from)
	s = s[offset(s, skipped):]
	return s[:offset(s, count+min(skipped, 0))], nil
}

func left(s string, n int64) string {
	if n < 0 {
		n += length(s)
	}
	return s[:offset(s, n)]
}

func right(s string, n int64) string {
	if n < 0 {
		return s[offset(s, -max(n, -math.MaxInt64)):]
	}
	return s[offset(s, length(s)-n):]
}

func position(s, part string) int64 {
	before, _, found := strings.Cut(s, part)
	if !found {
		return 0
	}
	return length(before) + 1
}

func replace(s, old, with string) (string, error) {
	if old == "" {
		return s, nil
	}
	if err := fn.CheckLength(int64(len(s)) + int64(strings.Count(s, old))*int64(len(with)-len(old))); err != nil {
		return "", err
	}
	return strings.ReplaceAll(s, old, with), nil
}

func repeat(s string, count int64) (string, error) {
	count = min(max(count, 0), fn.MaxStringLength+1)
	if err := fn.CheckLength(int64(len(s)) * count); err != nil {
		return "", err
	}
	return strings.Repeat(s, int(count)), nil
}

func pad(s string, width int64, fill string, before bool) (string, error) {
	missing := min(max(width, 0), 2*fn.MaxStringLength) - length(s)
	if missing <= 0 || fill == "" {
		return s[:offset(s, width)], nil
	}
	padding, err := repeat(fill, missing/length(fill)+1)
	if padding = left(padding, missing); before {
		return padding + s, err
	}
	return s + padding, err
}

func reverse(s string) string {
	characters := strings.Split(s, "")
	slices.Reverse(characters)
	return strings.Join(characters, "")
}

func splitPart(s, separator string, n int64) (string, error) {
	parts := strings.Split(s, separator)
	if n < 0 {
		n += int64(len(parts)) + 1
	}
	if n < 1 || n > int64(len(parts)) {
		return "", nil
	}
	return parts[n-1], nil
}

func firstRune(s string) int64 {
	for _, r := range s {
		return int64(r)
	}
	return 0
}

func character(code int64) (string, error) {
	if code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return "", errs.Generic("%d is not the code of a character", code)
	}
	return string(rune(code)), nil
}

// joiner makes concat or concat_ws, which skip nulls.
func joiner(name string, separated bool) *expr.Function {
	f := variadic(fn.New(name, expr.String, []expr.Type{expr.String}, func(args []row.Value) (row.Value, error) {
		separator := row.String("")
		if separated {
			if separator, args = args[0], args[1:]; separator.IsNull() {
				return separator, nil
			}
		}
		parts, size := make([]string, 0, len(args)), int64(0)
		for _, v := range args {
			if !v.IsNull() {
				parts, size = append(parts, v.Bytes()), size+v.Weight()+separator.Weight()
			}
		}
		if err := fn.CheckLength(size); err != nil {
			return row.Value{}, err
		}
		return row.String(strings.Join(parts, separator.Bytes())), nil
	}))
	f.TakesNulls = true
	return f
}

// patternSecond makes a function of select_rows take the text before the pattern, as SQL's do, and
// gives its last arguments fixed values.
func patternSecond(name, original string, last ...row.Value) *expr.Function {
	inner := fn.Lookup(original)
	f := retyped(inner, inner.Result, inner.Params[len(last):]...)
	f.Name, f.New = name, func() expr.EvalFunc {
		eval, swapped := inner.New(), []row.Value(nil)
		return func(args []row.Value) (row.Value, error) {
			swapped = append(append(append(swapped[:0], args[1], args[0]), args[2:]...), last...)
			return eval(swapped)
		}
	}
	return f
}
