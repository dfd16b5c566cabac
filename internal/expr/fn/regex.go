package fn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/row"
)

var patterns memo[*regexp.Regexp]

func compileRegex(pattern string) (*regexp.Regexp, error) {
	re, err := patterns.get(pattern, regexp.Compile)
	if err != nil {
		return nil, errs.Generic("Error parsing regular expression %.100q: %w", pattern, err)
	}
	return re, nil
}

func compileWhole(pattern string) (*regexp.Regexp, error) {
	// Alone first: the wrapping would make sense of a pattern such as "a)(b".
	if _, err := compileRegex(pattern); err != nil {
		return nil, err
	}
	return compileRegex(`\A(?:` + pattern + `)\z`)
}

// withRegex makes a function of strings, the first of which is a pattern.
func withRegex(name string, arity int, result expr.Type, compile func(string) (*regexp.Regexp, error),
	eval func(re *regexp.Regexp, args []row.Value) (row.Value, error),
) *expr.Function {
	return &expr.Function{
		Name: name, Params: slices.Repeat([]expr.Type{expr.String}, arity), Result: result,
		New: func() expr.EvalFunc {
			current := lastOf(compile)
			return func(args []row.Value) (row.Value, error) {
				re, err := current(args[0].Bytes())
				if err != nil {
					return row.Value{}, err
				}
				return eval(re, args[1:])
			}
		},
	}
}

func regexFunctions() []*expr.Function {
	match := func(re *regexp.Regexp, args []row.Value) (row.Value, error) {
		return row.Boolean(re.MatchString(args[0].Bytes())), nil
	}
	return []*expr.Function{
		withRegex("regex_full_match", 2, expr.Boolean, compileWhole, match),
		withRegex("regex_partial_match", 2, expr.Boolean, compileRegex, match),
		withRegex("regex_replace_first", 3, expr.String, compileRegex, replacer(1)),
		withRegex("regex_replace_all", 3, expr.String, compileRegex, replacer(-1)),
		withRegex("regex_extract", 3, expr.String, compileRegex, regexExtract),
		Of1("regex_escape", regexEscape),
	}
}

func replacer(count int) func(*regexp.Regexp, []row.Value) (row.Value, error) {
	return func(re *regexp.Regexp, args []row.Value) (row.Value, error) {
		s, template := args[0].Bytes(), args[1].Bytes()
		var out []byte
		done := 0
		for _, match := range re.FindAllStringSubmatchIndex(s, count) {
			var err error
			if out, err = expand(append(out, s[done:match[0]]...), template, s, match); err != nil {
				return row.Value{}, err
			}
			done = match[1]
		}
		return row.String(string(out) + s[done:]), nil
	}
}

func regexExtract(re *regexp.Regexp, args []row.Value) (row.Value, error) {
	match := re.FindStringSubmatchIndex(args[0].Bytes())
	if match == nil {
		return row.String(""), nil
	}
	out, err := expand(nil, args[1].Bytes(), args[0].Bytes(), match)
	return row.String(string(out)), err
}

// expand appends the template, in which \0 to \9 stand for the groups of a match and \\ for \.
func expand(out []byte, template, s string, match []int) ([]byte, error) {
	for rest := template; ; {
		literal, after, found := strings.Cut(rest, `\`)
		out = append(out, literal...)
		if err := CheckLength(int64(len(out))); err != nil || !found {
			return out, err
		}
		switch {
		case strings.HasPrefix(after, `\`):
			out = append(out, '\\')
		case after == "" || after[0] < '0' || after[0] > '9' || 2*int(after[0]-'0') >= len(match):
			return nil, errs.Generic(`Invalid replacement %.100q: a backslash must start \\ or the number of a group`, template)
		default:
			if group := match[2*(after[0]-'0'):]; group[0] >= 0 {
				out = append(out, s[group[0]:group[1]]...)
			}
		}
		rest = after[1:]
	}
}

// regexEscape escapes what RE2's QuoteMeta does, which is more than Go's: all ASCII but word characters.
func regexEscape(s string) string {
	var out strings.Builder
	for i := range len(s) {
		switch c := s[i]; {
		case c == 0:
			out.WriteString(`\x00`)
		case c == '_', c >= '0' && c <= '9', c|0x20 >= 'a' && c|0x20 <= 'z', c >= 0x80:
			out.WriteByte(c)
		default:
			out.Write([]byte{'\\', c})
		}
	}
	return out.String()
}
