package fn

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

func TestPatternsFindWhatRegexpDoes(t *testing.T) {
	texts := []string{"", "a", "aab ab\nbé a", "ééa\xffa", "\n\nb"}
	for _, text := range []string{``, `a*`, `a|`, `^`, `^a`, `(?m)^.`, `\b`, `\Ba`, `\b(a)(x)?`, `$`, `(?i)\bA+?`, `.`, `\b\Qa`} {
		p, err := newPattern(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, p.cost = range []int64{1, directSteps} { // with and without a reader
			for _, s := range texts {
				var got [][]int
				err := p.each(t.Context(), s, -1, func(match []int) error {
					got = append(got, match)
					return nil
				})
				want := regexp.MustCompile(text).FindAllStringSubmatchIndex(s, -1)
				if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
					t.Errorf("%q in %q: %v, %v; want %v", text, s, got, err, want)
				}
			}
		}
	}
}

// endingContext is cancelled once it has been asked some number of times.
type endingContext struct {
	context.Context
	left int
}

func (c *endingContext) Err() error {
	c.left--
	if c.left < 0 {
		return context.Canceled
	}
	return nil
}

// Each of these calls would take many minutes.
func TestSlowFunctionsStopWithTheirContext(t *testing.T) {
	long, heavy := strings.Repeat("a", MaxStringLength), strings.Repeat("a.", 5000)+"b"
	for _, call := range []struct {
		f    *expr.Function
		args []string
	}{
		{Like, []string{long, "%" + strings.Repeat("a_", 5000) + "b%", ""}},
		{ILike, []string{long, "%" + long[:10000] + "_b%", ""}},
		{Lookup("regex_partial_match"), []string{heavy, long}},
		{Lookup("regex_full_match"), []string{".*" + heavy, long}},
		{Lookup("regex_extract"), []string{heavy, long, `\0`}},
		{Lookup("regex_replace_first"), []string{heavy, long, ""}},
		{Lookup("regex_replace_all"), []string{"a*b|a", long, ""}},
	} {
		var args []*expr.Expr
		for _, arg := range call.args {
			args = append(args, expr.Const(expr.String, row.String(arg)))
		}
		env := expr.Env{Context: &endingContext{Context: t.Context(), left: 100}}
		if _, err := env.EvalRow(expr.Call(call.f, expr.Any, args...), nil, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", call.f.Name, err)
		}
	}
}

// A search that compares at each position would take minutes.
func TestCutFindsALongPeriodicPart(t *testing.T) {
	period := "ab" + strings.Repeat("x", 30)
	part := strings.Repeat(period, 200_000) + "z"
	before, after, found := Cut(strings.Repeat(period, 250_000)+part+"!", part)
	if !found || len(before) != 250_000*len(period) || after != "!" {
		t.Errorf("%d bytes before, %.20q after, found = %v", len(before), after, found)
	}
}
