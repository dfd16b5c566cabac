package extsort

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/miniyt/miniyt/internal/base/parallel"
	"github.com/miniyt/miniyt/internal/base/recycle"
	"github.com/miniyt/miniyt/tables/packed"
)

// entry stands for a record while it is sorted. It holds ten bytes of the key, enough for a tagged
// number, and then the record's address, so that comparing both words also keeps the sort stable.
//
//	head  key bytes 0-7
//	tail  key bytes 8-9 | page (28 bits) | offset (20 bits)
type entry struct{ head, tail uint64 }

const (
	entryKeyBytes = 10
	addressBits   = 48
	addressMask   = 1<<addressBits - 1

	insertionMax = 24        // the longest slice sorted by insertion
	parallelMin  = 128 << 10 // the shortest slice worth several goroutines
	maxDigitBits = 11
)

func newEntry(key string, address uint64) entry {
	e, i := entry{tail: address}, 0
	if len(key) >= 8 {
		e.head, i = binary.BigEndian.Uint64([]byte(key[:8])), 8
	}
	for ; i < min(len(key), entryKeyBytes); i++ {
		if shifted := uint64(key[i]) << (56 - i%8*8); i < 8 {
			e.head |= shifted
		} else {
			e.tail |= shifted
		}
	}
	return e
}

// record returns the entry's record and whatever follows it in its page.
func (e entry) record(pages []page) string {
	return pages[e.tail&addressMask>>pageBits].data[e.tail&(maxPage-1):]
}

func (e entry) key(pages []page) string {
	key, _ := packed.CutString(e.record(pages))
	return key
}

// sortPages returns the entries of all records in memory, in order.
func (s *Sorter) sortPages() ([]entry, error) {
	starts := make([]int, len(s.pages)+1)
	var keys variety
	for i, p := range s.pages {
		starts[i+1] = starts[i] + p.records
		keys.join(&p.keys)
	}
	places := keys.places()
	entries, workers := recycle.Take[entry](starts[len(s.pages)]), s.workers
	if len(entries) < parallelMin {
		workers = 1
	}
	err := parallel.Each(workers, len(s.pages), func(_, p int) error {
		data := s.pages[p].data
		for i, rest := starts[p], data; rest != ""; i++ {
			address := uint64(p<<pageBits + len(data) - len(rest))
			var record Record
			record, rest = cutRecord(rest)
			entries[i] = places.entry(record.Key, address)
		}
		return s.ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	r := radix{ctx: s.ctx, pages: s.pages, workers: workers, longest: keys.longest}
	spare := recycle.Take[entry](len(entries))
	defer recycle.Give(&spare)
	return entries, r.sortLarge(entries, spare, places[entryKeyBytes-1]+1)
}

// radix is a most-significant-digit radix sort. In its methods, depth is how many bytes of the
// keys are known to be equal once those in the entries are.
type radix struct {
	ctx     context.Context
	pages   []page
	workers int
	longest int // of the keys
}

// digit is the bits of a head that one pass sorts by.
type digit struct{ shift, mask uint64 }

// chooseDigit takes the highest bits in which heads differ, more of them for more entries.
func chooseDigit(differing uint64, entries int) digit {
	width := min(maxDigitBits, bits.Len(uint(entries))-1, bits.Len64(differing))
	return digit{shift: uint64(bits.Len64(differing) - width), mask: 1<<width - 1}
}

func (d digit) count(counts []int, a []entry) {
	for _, e := range a {
		counts[e.head>>(d.shift&63)&d.mask]++
	}
}

func (d digit) scatter(dst, a []entry, next []int) {
	for _, e := range a {
		at := &next[e.head>>(d.shift&63)&d.mask]
		dst[*at] = e
		*at++
	}
}

// differing returns the bits of the heads that are not the same throughout. Where there are none,
// it first loads later bytes of the keys. It returns 0 if the keys are all equal.
func (r *radix) differing(a []entry, depth int) (heads uint64, newDepth int) {
	for {
		var tails uint64
		for _, e := range a {
			heads |= e.head ^ a[0].head
			tails |= e.tail ^ a[0].tail
		}
		if heads != 0 {
			return heads, depth
		}
		tails >>= addressBits
		if tails != 0 {
			for i, e := range a {
				a[i] = entry{e.tail >> addressBits, e.tail & addressMask}
			}
			return tails, depth
		}
		if r.endsBy(a[0], depth) {
			return 0, depth
		}
		for i, e := range a {
			if i%parallelMin == parallelMin-1 && r.ctx.Err() != nil {
				return 0, depth
			}
			key := e.key(r.pages)
			a[i] = newEntry(key[min(depth, len(key)):], e.tail&addressMask)
		}
		depth += entryKeyBytes
	}
}

// sortLarge sorts a on all workers. tmp is as long as a.
func (r *radix) sortLarge(a, tmp []entry, depth int) error {
	if len(a) < parallelMin {
		r.sort(a, tmp, depth, nil)
		return r.ctx.Err()
	}
	differing, depth := r.differing(a, depth)
	if differing == 0 {
		return r.ctx.Err()
	}
	starts, err := r.partition(tmp, a, chooseDigit(differing, len(a)))
	if err != nil {
		return err
	}
	stacks := make([][]int, r.workers)
	err = parallel.Each(r.workers, len(starts)-1, func(worker, bucket int) error {
		from, to := starts[bucket], starts[bucket+1]
		copy(a[from:to], tmp[from:to])
		if to-from < parallelMin {
			stacks[worker] = r.sort(a[from:to], tmp[from:to], depth, stacks[worker])
		}
		return r.ctx.Err()
	})
	for bucket := 0; bucket < len(starts)-1 && err == nil; bucket++ {
		if from, to := starts[bucket], starts[bucket+1]; to-from >= parallelMin {
			err = r.sortLarge(a[from:to], tmp[from:to], depth)
		}
	}
	return err
}

// partition scatters a into dst by a digit, and returns where each bucket starts, and the last ends.
func (r *radix) partition(dst, a []entry, d digit) ([]int, error) {
	buckets, pieces := int(d.mask+1), len(a)/parallelMin
	counts := make([]int, pieces*buckets)
	eachPiece := func(do func(piece []entry, counts []int)) error {
		return parallel.Each(r.workers, pieces, func(_, i int) error {
			do(a[i*len(a)/pieces:(i+1)*len(a)/pieces], counts[i*buckets:][:buckets])
			return r.ctx.Err()
		})
	}
	if err := eachPiece(func(piece []entry, counts []int) { d.count(counts, piece) }); err != nil {
		return nil, err
	}
	starts, total := make([]int, buckets+1), 0
	for bucket := range buckets {
		for i := bucket; i < len(counts); i += buckets {
			counts[i], total = total, total+counts[i]
		}
		starts[bucket+1] = total
	}
	return starts, eachPiece(func(piece []entry, next []int) { d.scatter(dst, piece, next) })
}

// sort sorts a on one goroutine. It keeps its counters on top of stack, which it returns for reuse.
func (r *radix) sort(a, tmp []entry, depth int, stack []int) []int {
	if len(a) <= insertionMax {
		r.sortSmall(a, depth)
		return stack
	}
	differing, depth := r.differing(a, depth)
	if differing == 0 || r.ctx.Err() != nil {
		return stack
	}
	d, base := chooseDigit(differing, len(a)), len(stack)
	stack = append(stack, make([]int, d.mask+1)...)
	ends, total := stack[base:], 0
	d.count(ends, a)
	for i, count := range ends {
		ends[i], total = total, total+count
	}
	d.scatter(tmp, a, ends)
	copy(a, tmp)
	// Neighbouring small buckets are finished together: that spares most of the calls.
	from, done := 0, 0
	for _, to := range ends {
		if to-from > insertionMax {
			r.sortSmall(a[done:from], depth)
			stack, done = r.sort(a[from:to], tmp[from:to], depth, stack), to
		}
		from = to
	}
	r.sortSmall(a[done:], depth)
	return stack[:base]
}

// sortSmall sorts entries none of which is far from its place.
func (r *radix) sortSmall(a []entry, depth int) {
	for i := 1; i < len(a); i++ {
		e, j := a[i], i
		for ; j > 0 && e.head <= a[j-1].head && r.less(e, a[j-1], depth); j-- {
			a[j] = a[j-1]
		}
		a[j] = e
	}
}

// less compares entries where the head of a is at most that of b.
func (r *radix) less(a, b entry, depth int) bool {
	if a.head != b.head || (a.tail^b.tail)>>addressBits != 0 {
		return a.head < b.head || a.tail < b.tail
	}
	return !r.endsBy(a, depth) && a.key(r.pages) < b.key(r.pages)
}

// endsBy reports whether the key of an entry has no bytes after depth. Reading a key misses the cache.
func (r *radix) endsBy(e entry, depth int) bool {
	return r.longest <= depth || len(e.key(r.pages)) <= depth
}
