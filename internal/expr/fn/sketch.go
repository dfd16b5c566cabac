package fn

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// A sketch is a HyperLogLog in a cluster's form: a byte for each of its 2^precision registers. The low bits of a
// fingerprint choose a register, which keeps the greatest position of the first 1 among the others.

// The precisions that a sketch may have.
const (
	MinPrecision = 7
	MaxPrecision = 14
)

// SketchMember is [Singleton] for [SketchOf]: it has the fingerprint that a cluster gives the value.
var SketchMember = &expr.Function{Name: "sketch_member", Eval: func(args []row.Value) (row.Value, error) {
	return member(farmValue(args[0])), nil
}}

// SketchOf returns the function that turns a union of results of [SketchMember] into a sketch.
func SketchOf(precision int) *expr.Function {
	return &expr.Function{Name: "sketch_" + strconv.Itoa(precision), TakesNulls: true, Eval: func(args []row.Value) (row.Value, error) {
		registers := make([]byte, 1<<precision)
		for rest := args[0].Bytes(); rest != ""; rest = rest[memberSize:] {
			fingerprint := binary.BigEndian.Uint64([]byte(rest[1:memberSize])) | 1<<63
			register := &registers[fingerprint%uint64(len(registers))]
			*register = max(*register, byte(bits.TrailingZeros64(fingerprint>>precision)+1))
		}
		return row.String(row.Freeze(registers)), nil
	}}
}

func isSketch(state string) bool {
	size := len(state)
	return size >= 1<<MinPrecision && size <= 1<<MaxPrecision && size&(size-1) == 0 && state[0] != memberMark
}

func mergeSketch(registers []byte, sketch string) []byte {
	if registers == nil {
		return []byte(sketch)
	}
	for i := range registers {
		registers[i] = max(registers[i], sketch[i])
	}
	return registers
}

// estimate counts the empty registers while half are, as a cluster does. Past that a cluster corrects its estimate
// by a table of biases, and this uses Ertl's formula, which needs none.
func estimate(sketch string) uint64 {
	size, empty, sum := float64(len(sketch)), 0.0, 0.0
	for _, rank := range []byte(sketch) {
		if rank == 0 {
			empty++
		} else {
			sum += math.Ldexp(1, -int(rank))
		}
	}
	if 2*empty >= size {
		return uint64(size * math.Log(size/empty))
	}
	share := empty / size
	sum += empty
	for weight := size; share > 0; weight *= 2 {
		share *= share
		sum += share * weight
	}
	return uint64(min(size*size/(2*math.Ln2*sum), 1<<63))
}
