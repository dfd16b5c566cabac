package recycle

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages asks for the whole huge pages within some memory. A hash table on small pages
// misses the processor's cache of addresses at almost every probe.
func preferHugePages(memory []byte) {
	const huge = 2 << 20
	skipped := int(-uintptr(unsafe.Pointer(&memory[0])) % huge)
	if size := (len(memory) - skipped) / huge * huge; size > 0 {
		_ = unix.Madvise(memory[skipped:][:size], unix.MADV_HUGEPAGE) // it is only advice
	}
}
