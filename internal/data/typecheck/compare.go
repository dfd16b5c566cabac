package typecheck

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// CheckKey refuses, with code 303, a value that has no place in the order of keys: one that holds
// a map or attributes.
func CheckKey(v row.Value) error {
	if v.Kind() != row.KindAny {
		return nil
	}
	for r := yson.NewReaderFromBytes(v.YSON()); ; {
		switch event, err := r.Next(false); {
		case err != nil || event == yson.EventEOF:
			return err
		case event == yson.EventBeginMap || event == yson.EventBeginAttrs:
			return yterrors.Errorf(yterrors.CodeIncomparableTypes, "A key cannot hold a map or attributes, which are not comparable")
		}
	}
}

// Compare is [row.Compare], except that lists compare item by item, as keys of static tables do.
func Compare(a, b row.Value) int {
	if a.Kind() != row.KindAny || b.Kind() != row.KindAny {
		return row.Compare(a, b)
	}
	left, right := yson.NewReaderFromBytes(a.YSON()), yson.NewReaderFromBytes(b.YSON())
	for {
		x, rankX := nextToken(left)
		y, rankY := nextToken(right)
		if rankX != rankY || rankX == rankEnd {
			return rankX - rankY
		}
		if order := row.Compare(x, y); order != 0 {
			return order
		}
	}
}

// The tokens of a comparable value, in their order.
const (
	rankEnd = iota
	rankListEnd
	rankScalar
	rankList
)

func nextToken(r *yson.Reader) (row.Value, int) {
	switch event, err := r.Next(false); {
	case err != nil || event == yson.EventEOF:
		return row.Value{}, rankEnd
	case event == yson.EventEndList:
		return row.Value{}, rankListEnd
	case event == yson.EventLiteral:
		return row.Literal(r), rankScalar
	}
	return row.Value{}, rankList
}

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
		dst = append(dst, mark)
		if rank == rankEnd {
			return dst
		}
		dst = row.AppendKeyValue(dst, token, descending)
	}
}
