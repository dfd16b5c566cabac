package keyed

import (
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/yson"
)

// ErrBadCursor is the cause of every refusal of [Table.Resume].
var ErrBadCursor = errors.New("miniyt: not a cursor of this range")

// maxCursorSize is far above any URL.
const maxCursorSize = 1 << 20

// A cursor is a list in binary YSON, in base64: a checksum of the table, the order and the prefix, and then the values of
// the last key that follow the prefix. So whatever a client makes of it stays within the prefix.

// Cursor returns the place after a row, in the range of a prefix.
func (t *Table) Cursor(prefix Range, last row.Row) string {
	values := append([]row.Value{t.signature(prefix)}, t.KeyOf(last)[len(prefix.From):]...)
	data, _ := yson.MarshalFormat(values, yson.FormatBinary) // a stored value is valid YSON
	return base64.RawURLEncoding.EncodeToString(data)
}

func (t *Table) signature(prefix Range) row.Value {
	text := fmt.Sprint(t.Home, t.orderNames(), prefix.Reverse, t.encodeBound(prefix.From, false))
	return row.Uint64(uint64(crc32.ChecksumIEEE([]byte(text))))
}

// Resume returns what is left of the range of a prefix at a cursor, which may be "".
func (t *Table) Resume(prefix Range, cursor string) (Range, error) {
	if cursor == "" {
		return prefix, nil
	}
	var values []row.Value
	data, err := base64.RawURLEncoding.DecodeString(cursor[:min(len(cursor), maxCursorSize)])
	if err == nil {
		err = yson.Unmarshal(data, &values)
	}
	fits := err == nil && len(values) == 1+len(t.Order)-len(prefix.From) && values[0] == t.signature(prefix)
	for i := 1; fits && i < len(values); i++ {
		values[i], err = typecheck.CompileColumn(t.Order[len(prefix.From)+i-1]).Check(values[i], typecheck.Stored())
		fits = err == nil && (values[i].Kind() != row.KindDouble || !math.IsNaN(values[i].Double()))
	}
	if !fits {
		return prefix, errs.Generic("Cannot go on reading table %s: %w", t.Path, ErrBadCursor)
	}
	return prefix.Beyond(slices.Concat(prefix.From, values[1:])), nil
}
