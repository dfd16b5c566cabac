package fn

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/dgryski/go-farm"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
)

// The state of a distinct count is a string of members, each a mark and a fingerprint. The mark tells
// it from the sketch of a real cluster.
const (
	memberMark = 0xd5
	memberSize = 9
)

// Singleton gives the set whose one member stands for its arguments, or null if the first is null.
var Singleton = &expr.Function{Name: "singleton", TakesNulls: true, Eval: func(args []row.Value) (row.Value, error) {
	if args[0].IsNull() {
		return row.Value{}, nil
	}
	fingerprint := farm.Fingerprint64(row.AppendKey(nil, args...))
	return row.String(string(binary.BigEndian.AppendUint64([]byte{memberMark}, fingerprint))), nil
}}

// Union returns the distinct members of sets, sorted. Joined, they are a set again.
func Union(sets iter.Seq[row.Value]) ([]string, error) {
	var members []string
	for set := range sets {
		for rest := set.Bytes(); rest != ""; rest = rest[memberSize:] {
			if len(rest) < memberSize || rest[0] != memberMark {
				return nil, errs.Generic("Cannot merge %.40q: it is no state of a distinct count made by miniyt", set.Bytes())
			}
			members = append(members, rest[:memberSize])
		}
	}
	slices.Sort(members)
	return slices.Compact(members), nil
}
