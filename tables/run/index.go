package run

import (
	"encoding/binary"
	"errors"
	"slices"
	"sort"

	"github.com/miniyt/miniyt/internal/base/cache"
	"github.com/miniyt/miniyt/tables/packed"
)

// part is the place of a block, or of the index of a partition.
type part struct {
	offset  int64
	size    int
	records int64 // of the run, up to the end of the block or the partition
	filter  int   // the size of the filter that follows an index
}

const partSize = 24

func (b *builder) addPart(lastKey []byte, p part) {
	b.data = packed.AppendString(b.data, lastKey)
	b.data = binary.LittleEndian.AppendUint64(b.data, uint64(p.offset))
	b.data = binary.LittleEndian.AppendUint32(b.data, uint32(p.size))
	b.data = binary.LittleEndian.AppendUint64(b.data, uint64(p.records))
	b.data = binary.LittleEndian.AppendUint32(b.data, uint32(p.filter))
	b.endRecord()
}

// index lists parts, and has a slot in the cache for each.
type index[Child any] struct {
	block
	// prefix is what all the keys start with, and heads has the next eight bytes of each as a number. So a
	// search reads few cache lines, and mostly no key.
	prefix   string
	heads    []uint64
	children []cache.Slot[Child]
}

func (x *index[Child]) parse(data string) (err error) {
	if x.block, err = parseBlock(data); err != nil {
		return err
	}
	first, last := x.key(0), x.key(x.count-1)
	common := 0
	for common < min(len(first), len(last)) && first[common] == last[common] {
		common++
	}
	x.prefix = first[:common]
	x.heads = make([]uint64, x.count)
	x.children = make([]cache.Slot[Child], x.count)
	for i := range x.heads {
		key, rest := packed.CutString(x.record(i))
		if len(rest) != partSize || len(key) < common {
			return errors.New("an index has a malformed entry")
		}
		x.heads[i] = head(key[common:])
	}
	return nil
}

func head(s string) uint64 {
	var padded [8]byte
	copy(padded[:], s)
	return binary.BigEndian.Uint64(padded[:])
}

// size returns the memory that the index takes.
func (x *index[Child]) size() int64 {
	const perEntry = 24 // a head and a slot
	return int64(len(x.data) + x.count*perEntry)
}

// find returns the first part whose last key is not below key, or their count.
func (x *index[Child]) find(key string) int {
	start := key[:min(len(key), len(x.prefix))]
	switch {
	case start < x.prefix:
		return 0
	case start != x.prefix:
		return x.count
	}
	wanted := head(key[len(x.prefix):])
	low, tie := slices.BinarySearch(x.heads, wanted)
	if !tie {
		return low
	}
	return x.search(key, low, x.count)
}

// findRank returns the part that holds the record with this rank, or their count.
func (x *index[Child]) findRank(rank int64) int {
	return sort.Search(x.count, func(i int) bool { return x.part(i).records > rank })
}

func (x *index[Child]) part(i int) part {
	record := x.record(i)
	p := []byte(record[len(record)-partSize:])
	return part{
		offset: int64(binary.LittleEndian.Uint64(p)), size: int(binary.LittleEndian.Uint32(p[8:])),
		records: int64(binary.LittleEndian.Uint64(p[12:])), filter: int(binary.LittleEndian.Uint32(p[20:])),
	}
}
