package sqlfn

import (
	"context"
	"math"
	"math/big"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

// Positions and lengths count characters, and positions start at 1.
func stringFunctions() []*expr.Function {
	functions := []*expr.Function{
		fn.Of1("length", length),
		fn.Of1("octet_length", func(s string) int64 { return int64(len(s)) }),
		fn.Of1("upper", func(s string) string { return fn.MapRunes(s, upper) }),
		fn.Of2("substr", func(s string, from int64) string { return s[offset(s, start(s, from)):] }),
		fn.Try3("substr", substring),
		fn.Of2("left", left), fn.Of2("right", right),
		fn.Of2("strpos", position),
		fn.Of2("starts_with", strings.HasPrefix), fn.Of2("ends_with", strings.HasSuffix), fn.Of2("contains", fn.Contains),
		fn.Try3("replace", replace), fn.Try2("repeat", repeat), fn.Of1("reverse", reverse),
		fn.Try3("split_part", splitPart),
		fn.Of1("ascii", firstRune), fn.Try1("chr", character),
		joiner("concat", false), joiner("concat_ws", true),
		patternSecond("regexp_matches", "regex_partial_match"),
		patternSecond("regexp_extract", "regex_extract", row.String(`\0`)),
		patternSecond("regexp_extract", "regex_extract"),
	}
	for name, trim := range map[string]func(s string, drops func(rune) bool) string{
		"trim": strings.TrimFunc, "ltrim": strings.TrimLeftFunc, "rtrim": strings.TrimRightFunc,
	} {
		functions = append(functions,
			fn.Of1(name, func(s string) string { return trim(s, isSpace) }),
			fn.Of2(name, func(s, characters string) string { return trim(s, oneOf(characters)) }))
	}
	for name, before := range map[string]bool{"lpad": true, "rpad": false} {
		functions = append(functions,
			fn.Try2(name, func(s string, width int64) (string, error) { return pad(s, width, " ", before) }),
			fn.Try3(name, func(s string, width int64, fill string) (string, error) { return pad(s, width, fill, before) }))
	}
	return functions
}

func upper(r rune) rune {
	if r == 'ß' {
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

// isSpace takes in the no-break space and its kin, but not tabs or the ends of lines.
func isSpace(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

// oneOf returns the test for some characters, which takes constant time however many they are.
func oneOf(characters string) func(rune) bool {
	const few = 64
	if len(characters) <= few {
		return func(r rune) bool { return strings.ContainsRune(characters, r) }
	}
	set := new(big.Int)
	for _, r := range characters {
		if set.Bit(int(r)) == 0 {
			set.SetBit(set, int(r), 1)
		}
	}
	return func(r rune) bool { return set.Bit(int(r)) != 0 }
}

func length(s string) int64 { return int64(utf8.RuneCountInString(s)) }

// offset returns the size in bytes of the first n characters of s, or of all there are.
func offset(s string, n int64) int {
	for at := range s {
		n--
		if n < 0 {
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
	before, _, found := fn.Cut(s, part)
	if !found {
		return 0
	}
	return length(before) + 1
}

func replace(s, old, with string) (string, error) {
	if old == "" {
		return s, nil
	}
	before, rest, found := fn.Cut(s, old)
	if !found {
		return s, nil
	}
	var out strings.Builder
	out.Grow(len(s))
	out.WriteString(before)
	for part := range fn.Split(rest, old) {
		if err := fn.CheckLength(int64(out.Len() + len(with) + len(part))); err != nil {
			return "", err
		}
		out.WriteString(with)
		out.WriteString(part)
	}
	return out.String(), nil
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
	if err != nil {
		return "", err
	}
	padding = left(padding, missing)
	if err := fn.CheckLength(int64(len(padding) + len(s))); err != nil {
		return "", err
	}
	if before {
		return padding + s, nil
	}
	return s + padding, nil
}

// reverse keeps together the characters that are written as one, so that an accent stays on its letter.
func reverse(s string) string {
	out := make([]byte, len(s))
	for s != "" {
		n := clusterLength(s)
		copy(out[len(s)-n:], s[:n])
		s = s[n:]
	}
	return string(out)
}

// clusterLength returns the bytes of the first character of s, with its marks and what is joined to it.
func clusterLength(s string) int {
	const zeroWidthJoiner, firstMark = 0x200d, 0x300
	isFlagHalf := func(r rune) bool { return unicode.Is(unicode.Regional_Indicator, r) }
	isSkinTone := func(r rune) bool { return r >= 0x1f3fb && r <= 0x1f3ff }
	last, n := utf8.DecodeRuneInString(s)
	for count := 1; n < len(s); count++ {
		r, size := utf8.DecodeRuneInString(s[n:])
		joins := r >= firstMark && (unicode.IsMark(r) || r == zeroWidthJoiner || last == zeroWidthJoiner ||
			isSkinTone(r) || count == 1 && isFlagHalf(last) && isFlagHalf(r))
		if !joins {
			break
		}
		last, n = r, n+size
	}
	return n
}

func splitPart(s, separator string, n int64) (string, error) {
	if n < 0 {
		for range fn.Split(s, separator) {
			n++
		}
		n++
	}
	for part := range fn.Split(s, separator) {
		if n == 1 {
			return part, nil
		}
		n--
	}
	return "", nil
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
			separator, args = args[0], args[1:]
			if separator.IsNull() {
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
	f.Name, f.NewSlow = name, func(ctx context.Context) expr.EvalFunc {
		eval, swapped := inner.NewSlow(ctx), []row.Value(nil)
		return func(args []row.Value) (row.Value, error) {
			swapped = append(append(append(swapped[:0], args[1], args[0]), args[2:]...), last...)
			return eval(swapped)
		}
	}
	return f
}
