package run

import (
	"unsafe"

	"github.com/dgryski/go-farm"
)

// A filter is lines of 512 bits. A key sets some bits of one line, so a test reads one line of the
// processor's cache. It lets about one absent key in a hundred pass.
const (
	lineSize   = 64
	bitsPerKey = 10
	probes     = 6
)

// Key is a key to look up, with its hash, which serves every run.
type Key struct {
	text string
	hash uint64
}

// NewKey shares the memory of key.
func NewKey(key string) Key {
	return Key{key, farm.Fingerprint64(unsafe.Slice(unsafe.StringData(key), len(key)))}
}

// lineOf returns where the line of a hash starts in a filter of this size.
func lineOf(hash uint64, size int) int { return int((hash>>32)*uint64(size/lineSize)>>32) * lineSize }

// nextBit steps a hash, and returns the byte of a line and the mask that it chooses.
func nextBit(state *uint32) (at int, mask byte) {
	*state *= 0x9e3779b9
	bit := *state >> 23
	return int(bit / 8), 1 << (bit % 8)
}

func buildFilter(hashes []uint64) []byte {
	filter := make([]byte, (len(hashes)*bitsPerKey/8/lineSize+1)*lineSize)
	for _, hash := range hashes {
		line, state := filter[lineOf(hash, len(filter)):], uint32(hash)
		for range probes {
			at, mask := nextBit(&state)
			line[at] |= mask
		}
	}
	return filter
}

// mayHold reports false only for a key that is not in the filter. An empty filter passes all.
func mayHold(filter string, hash uint64) bool {
	if filter == "" {
		return true
	}
	line, state := filter[lineOf(hash, len(filter)):], uint32(hash)
	for range probes {
		if at, mask := nextBit(&state); line[at]&mask == 0 {
			return false
		}
	}
	return true
}
