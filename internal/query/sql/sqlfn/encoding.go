package sqlfn

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/url"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
)

func encodingSection() section {
	return section{title: "Digests and encodings", intro: "A string holds any bytes, so it is also what DuckDB calls a `BLOB`.", entries: []Entry{
		define("md5", "s", "the digest, in hexadecimal", digest("md5", md5.New)),
		define("sha1", "s", "the same", digest("sha1", sha1.New)),
		define("sha256", "s", "the same", digest("sha256", sha256.New)),
		define("hex to_hex", "x", "the bytes of a string, or an integer, in hexadecimal", digitsOf("hex", "%X", "%02X")),
		define("unhex from_hex", "s", "the bytes that hexadecimal digits stand for", coder("unhex", func(s string) ([]byte, error) {
			return hex.DecodeString(strings.Repeat("0", len(s)%2) + s)
		})),
		define("bin to_binary", "x", "the bytes of a string, or an integer, in binary", digitsOf("bin", "%b", "%08b")),
		define("to_base", "n, base [, width]", "the digits of an integer in a base from 2 to 36", overloads(
			fn.Try2("to_base", func(n, base int64) (string, error) { return toBase(n, base, 0) }), fn.Try3("to_base", toBase))),
		define("base64 to_base64", "s", "the bytes in Base64", coder("base64", func(s string) ([]byte, error) {
			return base64.StdEncoding.AppendEncode(nil, []byte(s)), nil
		})),
		define("from_base64", "s", "the bytes that Base64 stands for", coder("from_base64", base64.StdEncoding.DecodeString)),
		define("url_encode", "s", "`s` with percent escapes", coder("url_encode", func(s string) ([]byte, error) {
			return []byte(strings.ReplaceAll(url.QueryEscape(s), "+", "%20")), nil
		})),
		define("url_decode", "s", "`s` without them", overloads(fn.Try1("url_decode", urlDecode))),
		define("encode", "s", "`s` itself", func(c *Call) *expr.Expr { return c.arg(0, expr.String) }),
		define("decode", "s", "`s` itself, and an error if it is not UTF-8", overloads(fn.Try1("decode", checkUTF8))),
		define("format_bytes formatreadablesize", "n", "a size such as `1.5 KiB`", overloads(fn.Of1("format_bytes", formatBytes))),
		define("uuid uuidv4 gen_random_uuid", "", "the text of a random UUID",
			volatile("uuid", expr.String, func() row.Value { return row.String(uuid.NewString()) })),
	}}
}

func digest(name string, start func() hash.Hash) binder {
	return overloads(fn.Of1(name, func(s string) string {
		h := start()
		h.Write(row.String(s).YSON())
		return hex.EncodeToString(h.Sum(nil))
	}))
}

func coder(name string, code func(string) ([]byte, error)) binder {
	return overloads(fn.Try1(name, func(s string) (string, error) {
		coded, err := code(s)
		if err != nil {
			return "", errs.Generic("Cannot apply %s to %.100q: %w", name, s, err)
		}
		return string(coded), fn.CheckLength(int64(len(coded)))
	}))
}

func digitsOf(name, ofNumber, ofByte string) binder {
	number := fn.Of1(name, func(n uint64) string { return fmt.Sprintf(ofNumber, n) })
	text := fn.Try1(name, func(s string) (string, error) {
		var out []byte
		for i := 0; i < len(s) && len(out) <= fn.MaxStringLength; i++ {
			out = fmt.Appendf(out, ofByte, s[i])
		}
		return string(out), fn.CheckLength(int64(len(out)))
	})
	return overloads(text, retyped(number, expr.String, expr.Int64), number)
}

func toBase(n, base, width int64) (string, error) {
	if n < 0 || base < 2 || base > 36 || width < 0 || width > 64 {
		return "", errs.Generic("to_base takes a number that is not negative, a base from 2 to 36, and a width up to 64")
	}
	digits := strings.ToUpper(strconv.FormatInt(n, int(base)))
	return strings.Repeat("0", max(int(width)-len(digits), 0)) + digits, nil
}

// urlDecode leaves a percent sign that starts no escape.
func urlDecode(s string) (string, error) {
	var out []byte
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c = byte(code)
				i += 2
			}
		}
		out = append(out, c)
	}
	return checkUTF8(string(out))
}

func checkUTF8(s string) (string, error) {
	if !utf8.ValidString(s) {
		return "", errs.Generic("The string %.100q is not UTF-8", s)
	}
	return s, nil
}

func formatBytes(n int64) string {
	units := []string{"KiB", "MiB", "GiB", "TiB", "PiB"}
	if n == 1 || n == -1 {
		return fmt.Sprintf("%d byte", n)
	}
	if n > -1024 && n < 1024 {
		return fmt.Sprintf("%d bytes", n)
	}
	for len(units) > 1 && (n >= 1<<20 || n <= -1<<20) {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %s", float64(n*10/1024)/10, units[0])
}

// Blob reads the text of a BLOB, in which \xFF stands for a byte.
var Blob = fn.Try1("blob", func(text string) (string, error) {
	var out []byte
	for {
		literal, rest, found := strings.Cut(text, `\x`)
		out = append(out, literal...)
		if !found {
			return string(out), nil
		}
		code, err := strconv.ParseUint(rest[:min(2, len(rest))], 16, 8)
		if err != nil || len(rest) < 2 {
			return "", errs.Generic(`Cannot cast %.100q to blob: \x takes two hexadecimal digits`, text)
		}
		out, text = append(out, byte(code)), rest[2:]
	}
})

// UUID gives the usual spelling of the text of a UUID.
var UUID = fn.Try1("uuid", func(text string) (string, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return "", errs.Generic("Cannot cast %.100q to uuid", text)
	}
	return id.String(), nil
})
