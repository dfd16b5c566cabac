// Package recycle lends large slices, and takes them back for the next borrower.
//
// A query's hash tables are garbage within milliseconds, but beside a large block cache the collector
// seldom runs, so each query would touch fresh memory. The page faults of that can cost more than the
// query's work. What has been given back is held weakly: it is still garbage, and the next collection
// frees it.
package recycle

import (
	"math/bits"
	"sync"
	"unsafe"
	"weak"
)

// smallest is the size in bytes below which the allocator does as well.
const smallest = 4 << 10

// shelves has the free memory of each size: the powers of two, and one and a half times each.
var shelves [2 * 64]struct {
	mu   sync.Mutex
	free []weak.Pointer[byte]
}

// shelfFor returns the least size that holds so many bytes, and its shelf.
func shelfFor(bytes int) (shelf, size int) {
	power := bits.Len(uint(bytes - 1))
	if size := 3 << (power - 2); bytes <= size {
		return 2*power - 1, size
	}
	return 2 * power, 1 << power
}

func sizeOf[T any]() int {
	var item T
	return int(unsafe.Sizeof(item))
}

// Take returns n items of unspecified content. T has no pointer in it.
func Take[T any](n int) []T {
	if n*sizeOf[T]() < smallest {
		return make([]T, n)
	}
	shelf, size := shelfFor(n * sizeOf[T]())
	memory := pop(shelf)
	if memory == nil {
		fresh := make([]byte, size)
		preferHugePages(fresh)
		memory = &fresh[0]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(memory)), size/sizeOf[T]())[:n]
}

func pop(shelf int) (memory *byte) {
	s := &shelves[shelf]
	s.mu.Lock()
	defer s.mu.Unlock()
	for memory == nil && len(s.free) > 0 {
		last := len(s.free) - 1
		memory, s.free = s.free[last].Value(), s.free[:last]
	}
	return memory
}

// Zeroed is [Take] for items that are zero.
func Zeroed[T any](n int) []T {
	items := Take[T](n)
	clear(items)
	return items
}

// Give takes back a slice that came from this package, or is nil, and sets it to nil. Nothing else may refer to it.
func Give[T any](items *[]T) {
	memory, bytes := unsafe.SliceData(*items), cap(*items)*sizeOf[T]()
	*items = nil
	if bytes < smallest {
		return
	}
	shelf, size := shelfFor(bytes)
	if size-bytes >= sizeOf[T]() {
		return // append has moved it, to memory that is smaller than its shelf promises
	}
	s, pointer := &shelves[shelf], weak.Make((*byte)(unsafe.Pointer(memory)))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, pointer)
}

// Extend returns a slice that came from this package, or is nil, with n more items of unspecified
// content. If it moves them, it takes the old memory back.
func Extend[T any](items []T, n int) []T {
	const doubling = 8 << 20 // the bytes past which spare room costs more than moving does
	have := len(items)
	if have+n <= cap(items) {
		return items[:have+n]
	}
	longer := Take[T](have + max(n, min(have, doubling/sizeOf[T]())))
	copy(longer, items)
	Give(&items)
	return longer[:have+n]
}
