package yqlfn

import (
	"crypto/md5"
	"encoding/base64"
	"encoding/hex"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqlval"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
)

const asciiSpace = " \t\n\v\f\r"

// texts has the built-in functions of strings, which count bytes from 0.
func texts() section {
	text, offset := mapped(yqlval.String), named("position", yqlval.Uint32)
	return section{
		"LENGTH, LEN": typed(yqlval.Uint32, pure(func(args []row.Value) row.Value { return position(len(args[0].Bytes())) }), text),
		"SUBSTRING": typed(yqlval.String, pure(func(args []row.Value) row.Value {
			return row.String(string(part([]byte(args[0].Bytes()), args[1], args[2])))
		}), text, orNull(yqlval.Uint32), named("length", yqlval.Uint32)),
		"FIND": typed(yqlval.OrNull(yqlval.Uint32), pure(func(args []row.Value) row.Value {
			return position(find(args[0].Bytes(), args[1].Bytes(), countOr(args[2], 0)))
		}), text, text, offset),
		"RFIND": typed(yqlval.OrNull(yqlval.Uint32), pure(func(args []row.Value) row.Value {
			s, sought := args[0].Bytes(), args[1].Bytes()
			return position(strings.LastIndex(s[:min(min(countOr(args[2], len(s)), len(s))+len(sought), len(s))], sought))
		}), text, text, offset),
		"ToBytes":    takes(1, 1, toBytes),
		"StartsWith": testOf(strings.HasPrefix, text, text),
		"EndsWith":   testOf(strings.HasSuffix, text, text),
	}
}

func toBytes(c *Call) value {
	v := c.Args[0]
	switch t := yqlval.Bare(v.Type); {
	case t == yqlval.YSON:
		return c.apply(yqlval.String, pure(func(args []row.Value) row.Value { return row.String(fn.YSONText(args[0])) }), v)
	case !yqlval.IsText(t) && t != yqlval.JSON:
		c.Unsupported("ToBytes of " + yqlval.NameOf(t))
	}
	return c.Cast(v, yqlval.String)
}

func part[T any](all []T, from, count row.Value) []T {
	rest := all[min(countOr(from, 0), len(all)):]
	return rest[:min(countOr(count, len(rest)), len(rest))]
}

func find(s, sought string, from int) int {
	if from > len(s) {
		return -1
	}
	before, _, found := fn.Cut(s[from:], sought)
	if !found {
		return -1
	}
	return from + len(before)
}

// testOf makes a test of two texts, which is false for a null that is not mapped.
func testOf(test func(s, other string) bool, params ...param) Entry {
	return typed(yqlval.Bool, pure(func(args []row.Value) row.Value {
		return row.Boolean(!args[0].IsNull() && test(args[0].Bytes(), args[1].Bytes()))
	}), params...)
}

func decoding(decode func(string) ([]byte, error)) Entry {
	return typed(yqlval.OrNull(yqlval.String), pure(func(args []row.Value) row.Value {
		decoded, err := decode(args[0].Bytes())
		if err != nil {
			return row.Value{}
		}
		return row.String(string(decoded))
	}), mapped(yqlval.String))
}

// shifted moves the bytes from first to last by an amount.
func shifted(first, last byte, by int) func(string) string {
	return func(s string) string {
		b := []byte(s)
		for i, c := range b {
			if c >= first && c <= last {
				b[i] = byte(int(c) + by)
			}
		}
		return string(b)
	}
}

func stringModule() section {
	t := yqlval.String
	s := section{
		"String::AsciiToLower": textOf(t, shifted('A', 'Z', 'a'-'A')),
		"String::AsciiToUpper": textOf(t, shifted('a', 'z', 'A'-'a')),
		"String::Strip":        textOf(t, func(s string) string { return strings.Trim(s, asciiSpace) }),
		"String::Base64Encode": textOf(t, func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"String::HexEncode":    textOf(t, func(s string) string { return strings.ToUpper(hex.EncodeToString([]byte(s))) }),
		"Digest::Md5Hex": textOf(t, func(s string) string {
			digest := md5.Sum([]byte(s))
			return hex.EncodeToString(digest[:])
		}),
		"String::HexDecode": decoding(hex.DecodeString),
		"String::LeftPad":   pad(func(s, filler string) string { return filler + s }),
		"String::RightPad":  pad(func(s, filler string) string { return s + filler }),
		"String::Contains":  testOf(fn.Contains, orNull(t), exact(t)),

		"String::Base64Decode, String::Base64StrictDecode": decoding(base64.StdEncoding.DecodeString),
		"String::StartsWith, String::HasPrefix":            testOf(strings.HasPrefix, orNull(t), exact(t)),
		"String::EndsWith, String::HasSuffix":              testOf(strings.HasSuffix, orNull(t), exact(t)),
	}
	s.addShared("String::", t, bytesOf)
	return s
}

func bytesOf(s string) []string {
	each := make([]string, len(s))
	for i := range each {
		each[i] = s[i : i+1]
	}
	return each
}

func unicodeModule() section {
	t := yqlval.Utf8
	s := section{
		"Unicode::ToLower": textOf(t, strings.ToLower),
		"Unicode::ToUpper": textOf(t, strings.ToUpper),
		"Unicode::Strip":   textOf(t, strings.TrimSpace),
		"Unicode::Reverse": textOf(t, func(s string) string {
			runes := []rune(s)
			slices.Reverse(runes)
			return string(runes)
		}),
		"Unicode::IsUtf": typed(yqlval.Bool, pure(func(args []row.Value) row.Value {
			return row.Boolean(!args[0].IsNull() && utf8.ValidString(args[0].Bytes()))
		}), orNull(yqlval.String)),
		"Unicode::GetLength": typed(yqlval.Uint64, pure(func(args []row.Value) row.Value {
			return position(utf8.RuneCountInString(args[0].Bytes()))
		}), mapped(t)),
		"Unicode::Substring": typed(t, pure(func(args []row.Value) row.Value {
			return row.String(string(part([]rune(args[0].Bytes()), args[1], args[2])))
		}), mapped(t), orNull(yqlval.Uint64), named("len", yqlval.Uint64)),
	}
	s.addShared("Unicode::", t, func(s string) []string { return strings.Split(s, "") })
	return s
}

// addShared adds the functions that String and Unicode both have. They differ in what a character is.
func (s section) addShared(module string, t yqlval.Type, characters func(string) []string) {
	s[module+"SplitToList"] = typed(yqlval.ListOf(t), func(args []row.Value) (row.Value, error) {
		return split(args, characters)
	}, orNull(t), exact(t), named("DelimeterString", yqlval.Bool), named("SkipEmpty", yqlval.Bool), named("Limit", yqlval.Uint64))
	s[module+"JoinFromList"] = typed(t, func(args []row.Value) (row.Value, error) {
		return joined(yqlval.Items(args[0]), args[1].Bytes())
	}, mapped(yqlval.ListOf(t)), exact(t))
	s[module+"RemoveAll"] = typed(t, pure(func(args []row.Value) row.Value {
		kept := slices.DeleteFunc(characters(args[0].Bytes()), isAmong(characters(args[1].Bytes())))
		return row.String(strings.Join(kept, ""))
	}), mapped(t), exact(t))
	s[module+"ReplaceAll"] = replacing(t, -1)
	s[module+"ReplaceFirst"] = replacing(t, 1)
}

func isAmong(characters []string) func(string) bool {
	slices.Sort(characters)
	return func(c string) bool {
		_, found := slices.BinarySearch(characters, c)
		return found
	}
}

func replacing(t yqlval.Type, most int) Entry {
	return typed(t, func(args []row.Value) (row.Value, error) {
		s, old, replacement := args[0].Bytes(), args[1].Bytes(), args[2].Bytes()
		if old == "" {
			return args[0], nil
		}
		if err := fn.CheckLength(int64(strings.Count(s, old)) * int64(len(replacement))); err != nil && most < 0 {
			return row.Value{}, err
		}
		return built(strings.Replace(s, old, replacement, most))
	}, mapped(t), exact(t), exact(t))
}

func pad(join func(s, filler string) string) Entry {
	return typed(yqlval.String, func(args []row.Value) (row.Value, error) {
		s, filler, width := args[0].Bytes(), " ", countOr(args[1], 0)
		if !args[2].IsNull() {
			filler = args[2].Bytes()
		}
		if len(filler) != 1 {
			return row.Value{}, errs.Generic("The filler must be one byte")
		}
		if err := fn.CheckLength(int64(width)); err != nil {
			return row.Value{}, err
		}
		return row.String(join(s, strings.Repeat(filler, max(width-len(s), 0)))), nil
	}, mapped(yqlval.String), exact(yqlval.Uint64), named("filler", yqlval.String))
}

// pieces yields each part of s, with the offset at which it starts.
func pieces(s string, delimiterAt func(from int) (at, length int)) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for from := 0; ; {
			at, length := delimiterAt(from)
			if at < 0 || length == 0 {
				yield(from, s[from:])
				return
			}
			if !yield(from, s[from:at]) {
				return
			}
			from = at + length
		}
	}
}

// split takes the arguments of SplitToList.
func split(args []row.Value, characters func(string) []string) (row.Value, error) {
	s, delimiter, skipEmpty, limit := args[0].Bytes(), args[1].Bytes(), args[3].Boolean(), countOr(args[4], 0)
	delimiterAt := func(from int) (at, length int) { return find(s, delimiter, from), len(delimiter) }
	if args[2] == row.Boolean(false) {
		rest, isDelimiter := characters(s), isAmong(characters(delimiter))
		delimiterAt = func(from int) (at, length int) {
			for i, c := range rest {
				if isDelimiter(c) {
					rest = rest[i+1:]
					return from, len(c)
				}
				from += len(c)
			}
			return -1, 0
		}
	}
	list, count := sqlval.ShapeOf(sqlval.ListOf(yqlval.Carrier(yqlval.String))).Builder(), 0
	for start, piece := range pieces(s, delimiterAt) {
		if args[0].IsNull() || skipEmpty && piece == "" {
			continue
		}
		if count == limit && limit > 0 {
			list.Add(row.String(s[start:]))
			break
		}
		list.Add(row.String(piece))
		count++
	}
	return list.Finish()
}
