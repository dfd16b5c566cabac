package fn

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// A search takes up to a step for each instruction of a pattern and each byte of a text.
const (
	maxPatternLength = 256 << 10
	maxPatternCost   = 256 << 10
	// A search of up to directSteps, some tenths of a second, looks at its context only once. A longer
	// one reads its text through a [watchedText].
	directSteps = 16 << 20
	// memoCost keeps the large programs that short patterns can make out of the memo.
	memoCost = 4 << 10
)

// pattern is a regular expression whose searches stop with a context. It is safe for concurrent use.
type pattern struct {
	re   *regexp.Regexp
	cost int64 // the steps for a byte
	// resumed is set if the pattern looks at the character before a position, as ^ and \b do. It
	// matches a text that starts with that character, and has the pattern's match as its first group.
	resumed func() (*regexp.Regexp, error)
}

var patterns = memo[*pattern]{skips: func(p *pattern) bool { return p.cost > memoCost }}

func compilePattern(ctx context.Context, text string) (*pattern, error) {
	if err := cmp.Or(checkPatternLength(text), ctx.Err()); err != nil {
		return nil, err
	}
	if len(text) <= memoKeyLength {
		return patterns.get(text, newPattern)
	}
	// Parsing cannot be interrupted, and a long pattern may take seconds, so it is left to end alone.
	var p *pattern
	done := make(chan error, 1)
	go func() {
		var err error
		p, err = newPattern(text)
		done <- err
	}()
	select {
	case err := <-done:
		return p, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func checkPatternLength(text string) error {
	if len(text) > maxPatternLength {
		return errs.Generic("The pattern %.100q is too long: the limit is %d bytes", text, maxPatternLength)
	}
	return nil
}

func newPattern(text string) (*pattern, error) {
	invalid := func(err error) error { return errs.Generic("Error parsing regular expression %.100q: %w", text, err) }
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, invalid(err)
	}
	// Each thread of a search carries a copy of the groups.
	p := &pattern{cost: instructions(tree) * int64(1+tree.MaxCap()/16)}
	if p.cost > maxPatternCost {
		return nil, invalid(fmt.Errorf("it is too large: it needs over %d steps for a character", maxPatternCost))
	}
	if p.re, err = regexp.Compile(text); err != nil {
		return nil, invalid(err)
	}
	if looksBack(tree) {
		p.resumed = sync.OnceValues(func() (*regexp.Regexp, error) {
			return regexp.Compile(`\A(?s:..*?)(` + tree.String() + `)`)
		})
	}
	return p, nil
}

// instructions estimates the size of the program of a pattern.
func instructions(tree *syntax.Regexp) int64 {
	count := int64(1)
	if tree.Op == syntax.OpLiteral {
		count = int64(len(tree.Rune))
	}
	for _, sub := range tree.Sub {
		count += instructions(sub)
	}
	if tree.Op == syntax.OpRepeat {
		count *= int64(max(1, tree.Min, tree.Max))
	}
	return count
}

func looksBack(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpBeginLine, syntax.OpBeginText, syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return true
	}
	return slices.ContainsFunc(tree.Sub, looksBack)
}

// watch returns the reader through which s must be searched, or nil if s is short enough for a
// search of the string itself, which is faster.
func (p *pattern) watch(ctx context.Context, s string) (*watchedText, error) {
	if p.cost*int64(len(s)) <= directSteps {
		return nil, ctx.Err()
	}
	return &watchedText{ctx: ctx, text: strings.NewReader(s)}, nil
}

// watchedText ends early when its context does.
type watchedText struct {
	ctx  context.Context
	text *strings.Reader
}

func (w *watchedText) ReadRune() (r rune, size int, err error) {
	if w.ctx.Err() != nil {
		return 0, 0, io.EOF
	}
	return w.text.ReadRune()
}

func (p *pattern) matches(ctx context.Context, s string) (bool, error) {
	watched, err := p.watch(ctx, s)
	switch {
	case err != nil:
		return false, err
	case watched == nil:
		return p.re.MatchString(s), nil
	}
	return p.re.MatchReader(watched), ctx.Err()
}

// find returns where the first match at or after from, and each of its groups, starts and ends. It
// returns nil if there is none.
func (p *pattern) find(ctx context.Context, s string, from int) (match []int, err error) {
	re := p.re
	if from > 0 && p.resumed != nil {
		if re, err = p.resumed(); err != nil {
			return nil, err
		}
		_, size := utf8.DecodeLastRuneInString(s[:from])
		from -= size
	}
	watched, err := p.watch(ctx, s[from:])
	switch {
	case err != nil:
	case watched == nil:
		match = re.FindStringSubmatchIndex(s[from:])
	default:
		match = re.FindReaderSubmatchIndex(watched)
		err = ctx.Err()
	}
	if match == nil || err != nil {
		return nil, err
	}
	if re != p.re {
		match = match[2:]
	}
	for i := range match {
		if match[i] >= 0 {
			match[i] += from
		}
	}
	return match, nil
}

// each visits up to count matches, or all if that is negative: those that [regexp.Regexp.FindAll]
// gives, which could take quadratic time unwatched, and holds them all.
func (p *pattern) each(ctx context.Context, s string, count int, visit func(match []int) error) error {
	lastEnd := -1
	for from := 0; from <= len(s) && count != 0; {
		match, err := p.find(ctx, s, from)
		if match == nil {
			return err
		}
		start, end := match[0], match[1]
		if start < end || start != lastEnd {
			if err := visit(match); err != nil {
				return err
			}
			count--
		}
		from, lastEnd = end, end
		if start == end {
			_, size := utf8.DecodeRuneInString(s[end:])
			from += max(1, size)
		}
	}
	return nil
}
