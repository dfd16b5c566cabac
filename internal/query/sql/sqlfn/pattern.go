package sqlfn

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func patternSection() section {
	return section{
		title: "Patterns",
		intro: "Regular expressions have the syntax of RE2. Flags are a constant: `i` ignores case and `c` minds it, `s` lets a dot\n" +
			"match the end of a line, and `l` takes the pattern for plain text.",
		entries: []Entry{
			define("regexp_matches", "s, pattern [, flags]", "whether a part of `s` matches, also written `s ~ pattern`",
				matcher("regex_partial_match")),
			define("regexp_full_match", "s, pattern [, flags]", "whether all of `s` matches, also written `s SIMILAR TO pattern`",
				matcher("regex_full_match")),
			define("regexp_replace", "s, pattern, with [, flags]",
				"`s` with the first match replaced, or all with the flag `g`; `\\1` stands for a group", regexpReplace),
			define("regexp_extract", "s, pattern [, group [, flags]]",
				"the first match, or a group of it, or an empty string; for a list of names, a struct of the groups", regexpExtract),
			define("regexp_extract_all", "s, pattern [, group [, flags]]", "a list of the matches", regexpExtractAll),
			define("regexp_split_to_array string_split_regex str_split_regex", "s, pattern [, flags]",
				"a list of the parts between the matches", regexpSplit),
			define("regexp_escape", "s", "the pattern that matches only `s`", shared("regex_escape")),
			define("like_escape", "s, pattern, escape", "`s LIKE pattern ESCAPE escape`", like(fn.Like)),
			define("ilike_escape", "s, pattern, escape", "`s ILIKE pattern ESCAPE escape`", like(fn.ILike)),
			define("glob", "s, pattern", "whether `s` matches a pattern with `*`, `?` and `[a-z]`, also written `s GLOB pattern`", glob),
		},
	}
}

func like(f *expr.Function) binder {
	return overloads(retyped(f, expr.Boolean, expr.String, expr.String, expr.String))
}

// pattern returns the second argument with the flags of argument i built in, and whether g is among them.
func (c *Call) pattern(i int, mayRepeat bool) (pattern *expr.Expr, repeats bool) {
	pattern = c.arg(1, expr.String)
	if i >= len(c.Args) {
		return pattern, false
	}
	flags := c.constant(i, expr.String, "flags").Bytes()
	repeats = strings.Contains(flags, "g")
	if strings.Trim(flags, "cilmnpsg ") != "" || repeats && !mayRepeat {
		c.Failf("The flags of %s must be made of c, i, l and s, and for regexp_replace g", c.Name)
	}
	if strings.Contains(flags, "l") {
		pattern = c.call("regexp_escape", pattern)
	}
	prefix := ""
	if strings.LastIndex(flags, "i") > strings.LastIndex(flags, "c") {
		prefix += "(?i)"
	}
	if strings.LastIndex(flags, "s") > strings.LastIndexAny(flags, "mnp") {
		prefix += "(?s)"
	}
	return typing.Fold(expr.Call(fn.Lookup("concat"), expr.String, typing.Text(prefix), pattern)), repeats
}

func matcher(name string) binder {
	return func(c *Call) *expr.Expr {
		pattern, _ := c.pattern(2, false)
		return expr.Call(fn.Lookup(name), expr.Boolean, pattern, c.arg(0, expr.String))
	}
}

func regexpReplace(c *Call) *expr.Expr {
	name := "regex_replace_first"
	pattern, repeats := c.pattern(3, true)
	if repeats {
		name = "regex_replace_all"
	}
	return expr.Call(fn.Lookup(name), expr.String, pattern, c.arg(0, expr.String), c.arg(2, expr.String))
}

// overMatches searches the first argument, with the flags of argument i.
func (c *Call) overMatches(i int, result expr.Type, visit fn.RegexVisitor, more ...*expr.Expr) *expr.Expr {
	pattern, _ := c.pattern(i, false)
	return c.instance(fn.OverMatches(c.Name, visit), result, append([]*expr.Expr{pattern, c.arg(0, expr.String)}, more...)...)
}

// groupOf returns the text of a group, or null if it took no part in the match.
func groupOf(s string, match []int, group int64) row.Value {
	if group >= int64(len(match)/2) || match[2*group] < 0 {
		return row.Value{}
	}
	return row.String(s[match[2*group]:match[2*group+1]])
}

func firstMatch(matches iter.Seq[[]int]) []int {
	for match := range matches {
		return match
	}
	return nil
}

func regexpExtract(c *Call) *expr.Expr {
	const lastGroup = 9
	group, flags := int64(0), 3
	switch {
	case len(c.Args) == 2:
	case c.Args[2].Type.IsComposite():
		return regexpExtractStruct(c)
	case len(c.Args) == 3 && c.Args[2].Type == expr.String:
		flags = 2
	default:
		group = c.constant(2, expr.Int64, "group").Int64()
	}
	if group < 0 || group > lastGroup {
		c.Failf("The number of a group must be a constant from 0 to 9")
	}
	return c.overMatches(flags, expr.String, func(args []row.Value, _ int, matches iter.Seq[[]int]) (row.Value, error) {
		return row.String(groupOf(args[0].Bytes(), firstMatch(matches), group).Bytes()), nil
	})
}

func regexpExtractStruct(c *Call) *expr.Expr {
	list := listShape(expr.String)
	given, err := list.Items(c.constant(2, list.Type, "names"))
	c.Check(err)
	names := make([]string, len(given))
	for i, name := range given {
		names[i] = name.Bytes()
	}
	shape := c.structShape(names, slices.Repeat([]expr.Type{expr.String}, len(names)))
	return c.overMatches(3, shape.Type, func(args []row.Value, groups int, matches iter.Seq[[]int]) (row.Value, error) {
		if groups < len(names) {
			return row.Value{}, errs.Generic("The pattern has %d groups for %d names", groups, len(names))
		}
		match, b := firstMatch(matches), shape.Builder()
		for i := range names {
			b.Add(row.String(groupOf(args[0].Bytes(), match, int64(i+1)).Bytes()))
		}
		return b.Finish()
	})
}

func regexpExtractAll(c *Call) *expr.Expr {
	list := listShape(expr.String)
	return c.overMatches(3, list.Type, func(args []row.Value, groups int, matches iter.Seq[[]int]) (row.Value, error) {
		group, b := args[1].Int64(), list.Builder()
		for match := range matches {
			if group > int64(groups) {
				return row.Value{}, errs.Generic("The pattern has %d groups, so no group %d", groups, group)
			}
			if group < 0 || !b.Add(groupOf(args[0].Bytes(), match, group)) {
				break
			}
		}
		return b.Finish()
	}, c.argOr(2, typing.Integer(0)))
}

func regexpSplit(c *Call) *expr.Expr {
	list := listShape(expr.String)
	return c.overMatches(2, list.Type, func(args []row.Value, _ int, matches iter.Seq[[]int]) (row.Value, error) {
		s, done, b := args[0].Bytes(), 0, list.Builder()
		for match := range matches {
			if match[0] == match[1] && (match[0] == 0 || match[0] == len(s)) {
				continue
			}
			if !b.Add(row.String(s[done:match[0]])) {
				break
			}
			done = match[1]
		}
		b.Add(row.String(s[done:]))
		return b.Finish()
	})
}

var globToRegex = fn.Try1("glob", func(glob string) (string, error) {
	out := []byte("(?s)")
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; c {
		case '*':
			out = append(out, ".*"...)
		case '?':
			out = append(out, '.')
		case '[':
			set, negated := strings.CutPrefix(glob[i+1:], "!")
			end := 1 + strings.IndexByte(set[min(1, len(set)):], ']') // the first may be a bracket
			if end == 0 {
				return `[^\s\S]`, nil // it matches nothing
			}
			out = append(out, '[')
			if negated {
				out = append(out, '^')
			}
			out = append(append(out, regexp.QuoteMeta(set[:end])...), ']')
			i = len(glob) - len(set) + end
		default:
			if c == '\\' && i+1 < len(glob) {
				i++
			}
			out = append(out, regexp.QuoteMeta(glob[i:i+1])...)
		}
	}
	return string(out), fn.CheckLength(int64(len(out)))
})

func glob(c *Call) *expr.Expr {
	return c.call("regexp_full_match", c.Args[0], typing.Fold(expr.Call(globToRegex, expr.String, c.arg(1, expr.String))))
}
