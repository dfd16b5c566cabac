package fn

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/simd"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// Like and ILike take a text, a pattern and an escape character, which may be empty.
var (
	Like  = like("like", false)
	ILike = like("ilike", true)
)

// shortPart is the most bytes of a part with "_" that is searched for by trying each position.
const shortPart = 64

type likePattern struct {
	text, escape string
	ignoreCase   bool
}

func like(name string, ignoreCase bool) *expr.Function {
	f := &expr.Function{Name: name}
	f.NewSlow = func(ctx context.Context) expr.EvalFunc {
		current := LastOf(func(p likePattern) (func(string) (bool, error), error) { return p.compile(ctx) })
		return func(args []row.Value) (row.Value, error) {
			match, err := current(likePattern{args[1].Bytes(), args[2].Bytes(), ignoreCase})
			if err != nil {
				return row.Value{}, err
			}
			matches, err := match(args[0].Bytes())
			return row.Boolean(matches), err
		}
	}
	f.Vector = func(out *row.Vector, args []*row.Vector) error {
		if !uniform(args[1]) || !uniform(args[2]) {
			return ErrByRows
		}
		m, err := likePattern{args[1].Strs[0], args[2].Strs[0], ignoreCase}.parse()
		if err != nil || !m.linear() {
			return ErrByRows
		}
		simd.MayContain(out.Bits, args[0].Strs, m.sought())
		for i, s := range args[0].Strs {
			out.Bits[i] = simd.Bit(out.Bits[i] != 0 && !args[0].IsNull(i) && m.matches(s))
		}
		return nil
	}
	return f
}

// uniform reports whether a vector has one string in all its rows.
func uniform(v *row.Vector) bool {
	if len(v.Strs) == 0 || len(v.Nulls) > 0 {
		return false
	}
	first := v.Strs[0]
	for _, s := range v.Strs {
		if (unsafe.StringData(s) != unsafe.StringData(first) || len(s) != len(first)) && s != first {
			return false
		}
	}
	return true
}

func (p likePattern) compile(ctx context.Context) (func(string) (bool, error), error) {
	m, err := p.parse()
	if err != nil {
		return nil, err
	}
	if m.linear() {
		return func(s string) (bool, error) { return m.matches(s), nil }, nil
	}
	compiled, err := compilePattern(ctx, m.regex())
	if err != nil {
		return nil, err
	}
	return func(s string) (bool, error) { return compiled.matches(ctx, s) }, nil
}

// likeMatcher is a parsed pattern. One goroutine uses it at a time.
type likeMatcher struct {
	parts      []likePart // with "%" between them
	ignoreCase bool
	folded     []byte
}

// likePart is literal texts with "_" between them.
type likePart []string

func (p likePattern) parse() (*likeMatcher, error) {
	if utf8.RuneCountInString(p.escape) > 1 {
		return nil, errs.Generic("Escape string must be empty or one character, got %.20q", p.escape)
	}
	if err := checkPatternLength(p.text); err != nil {
		return nil, err
	}
	m := &likeMatcher{ignoreCase: p.ignoreCase}
	var part likePart
	var literal []byte
	escaped := false
	for rest := p.text; rest != "" || !escaped; {
		_, size := utf8.DecodeRuneInString(rest)
		c := rest[:size]
		rest = rest[size:]
		switch {
		case !escaped && c == p.escape && c != "":
			escaped = true
			continue
		case escaped || c != "%" && c != "_" && c != "":
			literal, escaped = append(literal, c...), false
			continue
		}
		part, literal = append(part, strings.Clone(m.fold(string(literal)))), literal[:0]
		if c != "_" {
			m.parts, part = append(m.parts, part), nil
		}
		if c == "" {
			return m, nil
		}
	}
	return nil, errs.Generic("Incomplete escape sequence at the end of LIKE pattern %.100q", p.text)
}

// fold gives each character of s one spelling among its cases. The result lasts until the next call.
func (m *likeMatcher) fold(s string) string {
	if !m.ignoreCase {
		return s
	}
	m.folded = m.folded[:0]
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r >= 'a' && r <= 'z':
			m.folded = append(m.folded, s[i]-'a'+'A')
		case size == 1:
			m.folded = append(m.folded, s[i])
		default:
			m.folded = utf8.AppendRune(m.folded, leastCase(r))
		}
		i += size
	}
	return unsafe.String(unsafe.SliceData(m.folded), len(m.folded))
}

func leastCase(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	return least
}

// linear reports whether [likeMatcher.matches] takes time in proportion to the text.
func (m *likeMatcher) linear() bool {
	return !slices.ContainsFunc(m.parts, func(part likePart) bool {
		return len(part) > 1 && len(strings.Join(part, "_")) > shortPart
	})
}

// sought returns the longest text that a match has somewhere in its middle, as it is spelt there.
func (m *likeMatcher) sought() (longest string) {
	for i := 1; i < len(m.parts)-1 && !m.ignoreCase; i++ {
		for _, literal := range m.parts[i] {
			if len(literal) > len(longest) {
				longest = literal
			}
		}
	}
	return longest
}

func (m *likeMatcher) matches(s string) bool {
	last := len(m.parts) - 1
	s, ok := m.parts[0].cutPrefix(m.fold(s))
	if !ok || last == 0 {
		return ok && s == ""
	}
	s, ok = m.parts[last].cutSuffix(s)
	for i := 1; ok && i < last; i++ {
		s, ok = m.parts[i].cut(s)
	}
	return ok
}

func (p likePart) cutPrefix(s string) (_ string, ok bool) {
	s, ok = strings.CutPrefix(s, p[0])
	for i := 1; ok && i < len(p); i++ {
		_, size := utf8.DecodeRuneInString(s)
		s, ok = strings.CutPrefix(s[size:], p[i])
		ok = ok && size > 0
	}
	return s, ok
}

func (p likePart) cutSuffix(s string) (_ string, ok bool) {
	s, ok = strings.CutSuffix(s, p[len(p)-1])
	for i := len(p) - 2; ok && i >= 0; i-- {
		_, size := utf8.DecodeLastRuneInString(s)
		s, ok = strings.CutSuffix(s[:len(s)-size], p[i])
		ok = ok && size > 0
	}
	return s, ok
}

// cut returns what follows the first match of the part.
func (p likePart) cut(s string) (after string, found bool) {
	for {
		before, after, found := Cut(s, p[0])
		if !found || len(p) == 1 {
			return after, found
		}
		s = s[len(before):]
		if after, ok := p.cutPrefix(s); ok || s == "" {
			return after, ok
		}
		_, size := utf8.DecodeRuneInString(s)
		s = s[size:]
	}
}

func (m *likeMatcher) regex() string {
	parts := make([]string, len(m.parts))
	for i, part := range m.parts {
		literals := make([]string, len(part))
		for j, literal := range part {
			literals[j] = regexp.QuoteMeta(literal)
		}
		parts[i] = strings.Join(literals, ".")
	}
	flags := "(?s)"
	if m.ignoreCase {
		flags = "(?is)"
	}
	return flags + `\A` + strings.Join(parts, ".*") + `\z`
}
