// Package textpos makes errors that point at a place in the text of a query.
package textpos

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// excerptLength is how many characters of the text an error quotes.
const excerptLength = 40

// Errorf returns an error that gives the line, the column and the text at a byte offset, both in its
// message and as attributes. Lines and columns start at 1; columns count characters.
func Errorf(text string, offset int, format string, args ...any) *yterrors.Error {
	before := text[:offset]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	rest, _, _ := strings.Cut(text[offset:], "\n")
	near := fmt.Sprintf("%.*s", excerptLength, rest)

	place := fmt.Sprintf("line %d, column %d", line, column)
	if near != "" {
		place += fmt.Sprintf(", near %q", near)
	}
	return errs.Generic("%s (%s)", fmt.Sprintf(format, args...), place).
		With("line", int64(line)).With("column", int64(column)).With("near", near)
}
