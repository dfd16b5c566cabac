package sqlfn

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

func stringSection() section {
	bytes := func(s string) int64 { return int64(len(s)) }
	return section{title: "Strings", intro: "Positions and lengths count characters, and positions start at 1.", entries: []Entry{
		define("length len char_length character_length", "s", "the characters of a string, or the items of a list or a map",
			anyLength()),
		define("strlen octet_length", "s", "the bytes", overloads(fn.Of1("strlen", bytes))),
		define("bit_length", "s", "the bits", overloads(fn.Of1("bit_length", func(s string) int64 { return 8 * bytes(s) }))),
		define("length_grapheme", "s", "the characters, each with its accents", overloads(fn.Of1("length_grapheme", clusters))),
		define("lower lcase", "s", "lower case", shared("lower")),
		define("upper ucase", "s", "upper case",
			overloads(fn.Of1("upper", func(s string) string { return fn.MapRunes(s, upper) }))),
		define("concat", "x, ...", "the texts of the arguments that are not null; `||` gives null if either is", concat),
		define("concat_ws", "separator, x, ...", "the same, with a separator between them", joinTexts),
		define("substring substr", "s, from [, count]", "a part; a negative position counts from the end", overloads(
			fn.Cut2("substr", func(s string, from int64) string { return s[offset(s, start(s, from)):] }),
			fn.Cut3("substr", substring))),
		define("left", "s, n", "the first `n` characters, or all but the last `-n`", overloads(fn.Cut2("left", left))),
		define("right", "s, n", "the last `n` characters, or all but the first `-n`", overloads(fn.Cut2("right", right))),
		define("strpos instr position", "s, part", "the position of a part, or 0", overloads(fn.Of2("strpos", position))),
		define("contains", "s, part", "whether a string has a part, a list an item, or a map a key", contains()),
		define("starts_with prefix", "s, part", "whether it starts so, also written `s ^@ part`",
			overloads(fn.Of2("starts_with", strings.HasPrefix))),
		define("ends_with suffix", "s, part", "whether it ends so", overloads(fn.Of2("ends_with", strings.HasSuffix))),
		define("trim", "s [, characters]", "`s` without spaces, or those characters, at either end",
			trimmer("trim", strings.TrimFunc)),
		define("ltrim", "s [, characters]", "the same at the start", trimmer("ltrim", strings.TrimLeftFunc)),
		define("rtrim", "s [, characters]", "the same at the end", trimmer("rtrim", strings.TrimRightFunc)),
		define("lpad", "s, width [, filler]", "`s` filled at the start, or cut, to a width", padder("lpad", true)),
		define("rpad", "s, width [, filler]", "`s` filled at the end, or cut, to a width", padder("rpad", false)),
		define("replace", "s, old, new", "`s` with every `old` replaced", overloads(fn.Try3("replace", replace))),
		define("translate", "s, from, to", "`s` with each character of `from` replaced by the matching one of `to`",
			overloads(fn.Try3("translate", translate))),
		define("overlay", "s, new, from [, count]", "`s` with a part replaced", overlay),
		define("repeat", "s, n", "a string or a list, `n` times over", repeater()),
		define("reverse", "s", "the characters backwards", overloads(fn.Of1("reverse", reverse))),
		define("split_part", "s, separator, n", "part `n`, or an empty string", overloads(fn.Cut3("split_part", splitPart))),
		define("string_split str_split split string_to_array", "s, separator", "a list of the parts", split),
		define("ascii", "s", "the code of the first character, or 0", overloads(fn.Of1("ascii", firstRune))),
		define("unicode ord", "s", "the code of the first character, or -1", overloads(fn.Of1("unicode", firstCode))),
		define("chr", "code", "the character of a code", overloads(fn.Try1("chr", character))),
		define("strip_accents", "s", "`s` without accents", overloads(fn.Of1("strip_accents", stripAccents))),
		define("nfc_normalize", "s", "Unicode's normal form C", overloads(fn.Of1("nfc_normalize", norm.NFC.String))),
		define("printf", "format [, x, ...]", "a text laid out as in C: `printf('%5.2f', x)`", formatter(cutPrintf)),
		define("format", "format [, x, ...]", "a text laid out as in Python: `format('{} {:,.2f}', a, x)`", formatter(cutBraces)),
		define("levenshtein editdist3", "s, t", "the edits of one byte that turn one string into the other",
			distance("levenshtein", levenshtein)),
		define("damerau_levenshtein", "s, t", "the same, where a swap of neighbours is one edit",
			distance("damerau_levenshtein", damerauLevenshtein)),
		define("hamming mismatches", "s, t", "the bytes that differ in strings of one length", overloads(fn.Try2("hamming", hamming))),
		define("jaccard", "s, t", "the share of their distinct bytes that both have", overloads(fn.Try2("jaccard", jaccard))),
		define("jaro_similarity", "s, t", "Jaro's measure, from 0 to 1", distance("jaro_similarity", jaro)),
		define("jaro_winkler_similarity", "s, t", "the same, raised for a common start",
			distance("jaro_winkler_similarity", jaroWinkler)),
	}}
}

func trimmer(name string, trim func(s string, drops func(rune) bool) string) binder {
	return overloads(
		fn.Cut1(name, func(s string) string { return trim(s, isSpace) }),
		fn.Cut2(name, func(s, characters string) string { return trim(s, oneOf(characters)) }))
}

func padder(name string, before bool) binder {
	return overloads(
		fn.Try2(name, func(s string, width int64) (string, error) { return pad(s, width, " ", before) }),
		fn.Try3(name, func(s string, width int64, fill string) (string, error) { return pad(s, width, fill, before) }))
}

func repeater() binder {
	ofText := overloads(fn.Try2("repeat", repeat))
	return func(c *Call) *expr.Expr {
		if c.Args[0].Type.IsComposite() {
			return repeatList(c)
		}
		return ofText(c)
	}
}

func contains() binder {
	inText := overloads(fn.Of2("contains", fn.Contains))
	return func(c *Call) *expr.Expr {
		switch whole := c.Args[0]; {
		case sqlval.ShapeOf(whole.Type).Form == sqlval.Map:
			return c.call("map_contains", c.Args...)
		case whole.Type.IsComposite(), typing.IsConst(whole, expr.Any) && sqlval.IsContainer(whole.Value):
			return listContains(c)
		}
		return inText(c)
	}
}

func concat(c *Call) *expr.Expr {
	isOther := func(arg *expr.Expr) bool { return !arg.Type.IsComposite() && arg.Type != expr.Null }
	if !slices.ContainsFunc(c.Args, isOther) && c.CommonType(c.Args...).IsComposite() {
		return concatLists(c)
	}
	c.Args = append([]*expr.Expr{typing.Text("")}, c.Args...)
	return joinTexts(c)
}

func joinTexts(c *Call) *expr.Expr {
	for i, arg := range c.Args {
		c.Args[i] = c.ImplicitCast(arg, expr.String)
	}
	return c.applyToNulls(expr.String, func(args []row.Value) (row.Value, error) { return join(args[0], args[1:]) }, c.Args...)
}

// join skips nulls.
func join(separator row.Value, texts []row.Value) (row.Value, error) {
	if separator.IsNull() {
		return separator, nil
	}
	parts, size := make([]string, 0, len(texts)), int64(0)
	for _, v := range texts {
		if !v.IsNull() {
			parts = append(parts, v.Bytes())
			size += v.Weight() + separator.Weight()
		}
	}
	if err := fn.CheckLength(size); err != nil {
		return row.Value{}, err
	}
	return row.String(strings.Join(parts, separator.Bytes())), nil
}

// Concat binds the operator ||, which joins two lists or two texts, and gives null if either is null.
func Concat(c *Call) *expr.Expr {
	a, b := c.Args[0], c.Args[1]
	isList := func(e *expr.Expr) bool { return e.Type.IsComposite() || e.Type == expr.Null }
	if isList(a) && isList(b) && c.CommonType(a, b).IsComposite() {
		joined := concatLists(c)
		return expr.New(expr.OpCase, joined.Type, 0, expr.Or(typing.IsNull(a), typing.IsNull(b)), typing.Null(joined.Type), joined)
	}
	return expr.Call(fn.Lookup("concat"), expr.String, c.ImplicitCast(a, expr.String), c.ImplicitCast(b, expr.String))
}

func overlay(c *Call) *expr.Expr {
	return c.apply(expr.String, func(args []row.Value) (row.Value, error) {
		s, kept := args[0].Bytes(), max(args[2].Int64(), 1)-1
		rest := s[offset(s, kept):]
		joined := s[:offset(s, kept)] + args[1].Bytes() + rest[offset(rest, args[3].Int64()):]
		return row.String(joined), fn.CheckLength(int64(len(joined)))
	}, c.arg(0, expr.String), c.arg(1, expr.String), c.arg(2, expr.Int64), c.argOr(3, c.call("length", c.Args[1])))
}

func split(c *Call) *expr.Expr {
	list := listShape(expr.String)
	return c.applyToNulls(list.Type, func(args []row.Value) (row.Value, error) {
		switch {
		case args[0].IsNull():
			return args[0], nil
		case args[1].IsNull(), args[0].Bytes() == "":
			return list.Make(args[:1])
		}
		b := list.Builder()
		for part := range fn.Split(args[0].Bytes(), args[1].Bytes()) {
			if !b.Add(row.String(part)) {
				break
			}
		}
		return b.Finish()
	}, c.arg(0, expr.String), c.arg(1, expr.String))
}

func clusters(s string) (n int64) {
	for ; s != ""; s = s[clusterLength(s):] {
		n++
	}
	return n
}

func firstCode(s string) int64 {
	if s == "" {
		return -1
	}
	return firstRune(s)
}

func stripAccents(s string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(s)))
}
