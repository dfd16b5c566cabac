package fn

import (
	"unsafe"

	"github.com/dgryski/go-farm"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// FarmHash is upstream's fingerprint of a list of integers, booleans and strings. It is never null.
var FarmHash = &expr.Function{Name: "farm_hash", TakesNulls: true, Eval: farmHash}

const (
	farmSeed       = 0xdeadc0de
	farmMultiplier = 0x9ddfea08eb382d69
)

func farmHash(args []row.Value) (row.Value, error) {
	hash := uint64(farmSeed)
	for _, v := range args {
		hash = farmPair(hash, farmValue(v))
	}
	return row.Uint64(hash ^ uint64(len(args))), nil
}

func farmValue(v row.Value) uint64 {
	if s := v.Bytes(); v.Kind() == row.KindString {
		return farm.Fingerprint64(unsafe.Slice(unsafe.StringData(s), len(s))) // only read
	}
	return farmMix(v.Bits())
}

func farmPair(low, high uint64) uint64 {
	a := (low ^ high) * farmMultiplier
	return farmMix(high ^ a ^ a>>47)
}

func farmMix(b uint64) uint64 {
	b *= farmMultiplier
	b = (b ^ b>>44) * farmMultiplier
	return (b ^ b>>41) * farmMultiplier
}
