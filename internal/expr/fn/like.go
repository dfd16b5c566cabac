package fn

import (
	"context"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// Like and ILike take a text, a pattern and an escape character, which may be empty.
var (
	Like  = like("like", false)
	ILike = like("ilike", true)
)

type likePattern struct {
	text, escape string
	ignoreCase   bool
}

type matcher func(s string) (bool, error)

func like(name string, ignoreCase bool) *expr.Function {
	return &expr.Function{Name: name, NewSlow: func(ctx context.Context) expr.EvalFunc {
		current := lastOf(func(p likePattern) (matcher, error) { return p.compile(ctx) })
		return func(args []row.Value) (row.Value, error) {
			match, err := current(likePattern{args[1].Bytes(), args[2].Bytes(), ignoreCase})
			if err != nil {
				return row.Value{}, err
			}
			matches, err := match(args[0].Bytes())
			return row.Boolean(matches), err
		}
	}}
}

func (p likePattern) compile(ctx context.Context) (matcher, error) {
	if utf8.RuneCountInString(p.escape) > 1 {
		return nil, errs.Generic("Escape string must be empty or one character, got %.20q", p.escape)
	}
	if err := checkPatternLength(p.text); err != nil {
		return nil, err
	}
	special := p.ignoreCase || strings.Contains(p.text, "_") || p.escape != "" && strings.Contains(p.text, p.escape)
	if !special {
		parts := strings.Split(p.text, "%")
		return func(s string) (bool, error) { return matchParts(s, parts), nil }, nil
	}
	text, err := p.regex()
	if err != nil {
		return nil, err
	}
	compiled, err := compilePattern(ctx, text)
	if err != nil {
		return nil, err
	}
	return func(s string) (bool, error) { return compiled.matches(ctx, s) }, nil
}

// matchParts reports whether s is the parts in order, with anything between them.
func matchParts(s string, parts []string) bool {
	last := len(parts) - 1
	s, ok := strings.CutPrefix(s, parts[0])
	if !ok || last == 0 {
		return ok && s == ""
	}
	s, ok = strings.CutSuffix(s, parts[last])
	for i := 1; ok && i < last; i++ {
		_, s, ok = Cut(s, parts[i])
	}
	return ok
}

func (p likePattern) regex() (string, error) {
	var out strings.Builder
	if p.ignoreCase {
		out.WriteString("(?i)")
	}
	out.WriteString(`(?s)\A`)
	escaped := false
	for _, r := range p.text {
		switch c := string(r); {
		case !escaped && c == p.escape:
			escaped = true
		case !escaped && r == '%':
			out.WriteString(".*")
		case !escaped && r == '_':
			out.WriteString(".")
		default:
			out.WriteString(regexp.QuoteMeta(c))
			escaped = false
		}
	}
	if escaped {
		return "", errs.Generic("Incomplete escape sequence at the end of LIKE pattern %.100q", p.text)
	}
	return out.String() + `\z`, nil
}
