package yqlfn

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func randoms() section {
	const fractionBits = 53
	bits := binary.LittleEndian.Uint64
	return section{
		"Random": random(yqlval.Double, func(drawn []byte) row.Value {
			return row.Double(float64(bits(drawn)>>(64-fractionBits)) / (1 << fractionBits))
		}),
		"RandomNumber": random(yqlval.Uint64, func(drawn []byte) row.Value { return row.Uint64(bits(drawn)) }),
		"RandomUuid": random(schema.TypeUUID, func(drawn []byte) row.Value {
			drawn[7], drawn[8] = drawn[7]&0x0f|0x40, drawn[8]&0x3f|0x80 // version 4, in the order of bytes that a column has
			return row.String(string(drawn[:16]))
		}),
	}
}

// random draws from a digest of the arguments and the row, so that a call that is repeated gives the same.
func random(t yqlval.Type, draw func([]byte) row.Value) Entry {
	return takes(1, many, func(c *Call) value {
		spelt := asTuple(c)
		args := []value{spelt, yqlval.Const(yqlval.String, row.String(c.Seed+spelt.Expr.String()))}
		if !spelt.Expr.Invariant() {
			args = append(args, c.RowNumber())
		}
		return c.apply(t, pure(func(args []row.Value) row.Value {
			var key []byte
			for _, arg := range args {
				key = row.AppendKey(key, arg)
			}
			digest := sha256.Sum256(key)
			return draw(digest[:])
		}), args...)
	})
}
