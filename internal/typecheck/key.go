package typecheck

import (
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/yson"
)

// AppendKey is [row.AppendKeyValue] for the order of [Compare]: a list is encoded item by item. The
// result cannot be decoded.
func AppendKey(dst []byte, v row.Value, descending bool) []byte {
	if v.Kind() != row.KindAny {
		return row.AppendKeyValue(dst, v, descending)
	}
	dst = row.AppendKeyValue(dst, row.Any(""), descending)
	for r := yson.NewReaderFromBytes(v.YSON()); ; {
		token, rank := nextToken(r)
		mark := byte(rank)
		if descending {
			mark = ^mark
		}
		if dst = append(dst, mark); rank == rankEnd {
			return dst
		}
		dst = row.AppendKeyValue(dst, token, descending)
	}
}
