package yqlfn

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

// maxPattern bounds the bytes of a regular expression.
const maxPattern = 16 << 10

func re2Module() section {
	return section{
		"Re2::Grep":           ofPattern(1, test("regexp_matches")),
		"Re2::Match":          ofPattern(1, test("regexp_full_match")),
		"Re2::FindAndConsume": ofPattern(1, findAndConsume),
		"Re2::Capture":        ofPattern(1, capture),
		"Re2::Count": ofPattern(1, func(c *Call, re *regexp.Regexp) value {
			return c.Coalesce(overMatches(c, re, yqlval.Uint32, countMatches), yqlval.Const(yqlval.Uint32, row.Uint64(0)))
		}),
		"Re2::Replace": ofPattern(2, func(c *Call, re *regexp.Regexp) value {
			replaced := c.sql("regexp_replace", nil, c.Args[0].Expr, typing.Text(re.String()), c.Args[1].Expr, typing.Text("g"))
			return value{Expr: replaced, Type: yqlval.OrNull(yqlval.String)}
		}),
	}
}

// ofPattern makes a function of a pattern, whose result is a function of some strings.
func ofPattern(count int, bind func(c *Call, re *regexp.Regexp) value) Entry {
	return takes(1, 1, func(c *Call) value {
		pattern := c.text(0)
		if len(pattern) > maxPattern {
			c.Failf("The pattern is too long: the limit is %d bytes", maxPattern)
		}
		re, err := regexp.Compile(pattern)
		c.SQL().Check(err)
		inner := takes(count, count, func(c *Call) value {
			for i := range c.Args {
				c.Args[i] = c.arg(i, yqlval.String)
			}
			if !isASCII(pattern) {
				return bind(c, re)
			}
			// As on a cluster, such a pattern takes each byte for a character.
			for i, arg := range c.Args {
				c.Args[i] = yqlval.Apply("bytes as characters", arg.Type, pure(widened), arg)
			}
			result := bind(c, re)
			return yqlval.Apply("characters as bytes", result.Type, narrowed, result)
		})
		return yqlval.Function(func(args ...value) value { return inner.Bind(c.with(args...)) })
	})
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func widened(args []row.Value) row.Value {
	if isASCII(args[0].Bytes()) {
		return args[0]
	}
	var wide []byte
	for _, b := range []byte(args[0].Bytes()) {
		wide = utf8.AppendRune(wide, rune(b))
	}
	return row.String(string(wide))
}

// narrowed undoes widened in a string, or in the items of a list.
func narrowed(args []row.Value) (row.Value, error) {
	v := args[0]
	switch {
	case isASCII(v.Bytes()):
		return v, nil
	case v.Kind() == row.KindAny:
		items := yqlval.Items(v)
		for i := range items {
			items[i], _ = narrowed(items[i : i+1]) // a string cannot fail
		}
		return yqlval.Pack(items)
	}
	var narrow []byte
	for _, r := range v.Bytes() {
		narrow = append(narrow, byte(r))
	}
	return row.String(string(narrow)), nil
}

// test makes a match that is false for null.
func test(function string) func(*Call, *regexp.Regexp) value {
	return func(c *Call, re *regexp.Regexp) value {
		matches := value{Expr: c.sql(function, nil, c.Args[0].Expr, typing.Text(re.String()))}
		return yqlval.Operate(expr.OpCoalesce, yqlval.Bool, matches, truth(false))
	}
}

func overMatches(c *Call, re *regexp.Regexp, result yqlval.Type, f *expr.Function) value {
	return value{Expr: expr.Call(f, yqlval.Carrier(result), typing.Text(re.String()), c.Args[0].Expr), Type: yqlval.OrNull(result)}
}

var countMatches = fn.OverMatches("Re2::Count", func(_ []row.Value, _ int, matches iter.Seq[[]int]) (row.Value, error) {
	var count uint64
	for range matches {
		count++
	}
	return row.Uint64(count), nil
})

var allGroups = fn.OverMatches("Re2::FindAndConsume", func(args []row.Value, groups int, matches iter.Seq[[]int]) (row.Value, error) {
	list := sqlval.ShapeOf(sqlval.ListOf(expr.String)).Builder()
	for match := range matches {
		for i := 1; i <= groups; i++ {
			list.Add(row.String(group(args[0], match, i).Bytes()))
		}
	}
	return list.Finish()
})

var firstGroups = fn.OverMatches("Re2::Capture", func(args []row.Value, groups int, matches iter.Seq[[]int]) (row.Value, error) {
	found := make([]row.Value, groups+1)
	for match := range matches {
		for i := range found {
			found[i] = group(args[0], match, i)
		}
		break
	}
	return yqlval.Pack(found)
})

func group(text row.Value, match []int, i int) row.Value {
	if match[2*i] < 0 {
		return row.Value{}
	}
	return row.String(text.Bytes()[match[2*i]:match[2*i+1]])
}

func findAndConsume(c *Call, re *regexp.Regexp) value {
	t := yqlval.ListOf(yqlval.String)
	return c.Coalesce(overMatches(c, re, t, allGroups), empty(t))
}

// capture gives a struct with a member for each group. Those with no names are _0, _1 and so on.
func capture(c *Call, re *regexp.Regexp) value {
	names, unnamed := slices.Clone(re.SubexpNames()), 0
	for i, name := range names {
		names[i] = cmp.Or(name, "_"+strconv.Itoa(unnamed))
		if name == "" {
			unnamed++
		}
	}
	groups := yqlval.TupleOf(slices.Repeat([]yqlval.Type{schema.Optional{Item: yqlval.String}}, len(names))...)
	members, _ := yqlval.Members(overMatches(c, re, groups, firstGroups))
	return c.Struct(names, members)
}
