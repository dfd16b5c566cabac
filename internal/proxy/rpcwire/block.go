package rpcwire

import "github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"

// A block of a table's stream is a pair, with no padding:
//
//	2:4  length:8 first  length:8 second
//
// A client writes pairs of a descriptor and rows, and reads pairs of such a pair and statistics.
const pairOverhead = 20

// AppendPair appends a pair.
func AppendPair(dst, first, second []byte) []byte {
	dst = le.AppendUint32(dst, 2)
	return appendItem(appendItem(dst, first), second)
}

func appendItem(dst, item []byte) []byte {
	return append(le.AppendUint64(dst, uint64(len(item))), item...)
}

// AppendReadBlock appends a block as a client reads it.
func AppendReadBlock(dst, descriptor, rows []byte, statistics *pb.RowsetStatistics) []byte {
	dst = le.AppendUint32(dst, 2)
	dst = le.AppendUint64(dst, uint64(pairOverhead+len(descriptor)+len(rows)))
	return appendItem(AppendPair(dst, descriptor, rows), Marshal(statistics))
}

// SplitPair is the inverse of [AppendPair].
func SplitPair(block []byte) (first, second []byte, err error) {
	if len(block) >= pairOverhead && le.Uint32(block) == 2 {
		room, size := uint64(len(block)-pairOverhead), le.Uint64(block[4:])
		if size <= room && le.Uint64(block[12+size:]) == room-size {
			return block[12 : 12+size], block[pairOverhead+size:], nil
		}
	}
	return nil, nil, Malformed("A block of a stream is not a pair of a descriptor and rows")
}

// SplitBlock returns the descriptor and the rows of a block that a client has written.
func SplitBlock(block []byte) (*pb.RowsetDescriptor, []byte, error) {
	encoded, rows, err := SplitPair(block)
	if err != nil {
		return nil, nil, err
	}
	descriptor := new(pb.RowsetDescriptor)
	return descriptor, rows, Unmarshal(encoded, descriptor)
}
