package fn

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/row"
)

// Like and ILike take a text, a pattern and an escape character, which may be empty.
var (
	Like  = &expr.Function{Name: "like", New: func() expr.EvalFunc { return likeEval(false) }}
	ILike = &expr.Function{Name: "ilike", New: func() expr.EvalFunc { return likeEval(true) }}
)

type likePattern struct {
	text, escape string
	ignoreCase   bool
}

func likeEval(ignoreCase bool) expr.EvalFunc {
	current := lastOf(likePattern.compile)
	return func(args []row.Value) (row.Value, error) {
		matches, err := current(likePattern{args[1].Bytes(), args[2].Bytes(), ignoreCase})
		if err != nil {
			return row.Value{}, err
		}
		return row.Boolean(matches(args[0].Bytes())), nil
	}
}

func (p likePattern) compile() (func(string) bool, error) {
	if utf8.RuneCountInString(p.escape) > 1 {
		return nil, errs.Generic("Escape string must be empty or one character, got %.20q", p.escape)
	}
	special := p.ignoreCase || strings.Contains(p.text, "_") || p.escape != "" && strings.Contains(p.text, p.escape)
	if !special {
		parts := strings.Split(p.text, "%")
		return func(s string) bool { return matchParts(s, parts) }, nil
	}
	pattern, err := p.regex()
	if err != nil {
		return nil, err
	}
	re, err := compileRegex(pattern)
	if err != nil {
		return nil, err
	}
	return re.MatchString, nil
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
		_, s, ok = strings.Cut(s, parts[i])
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
