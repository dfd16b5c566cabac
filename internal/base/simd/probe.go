package simd

import "math/bits"

// Slots is an open-addressed index of hashes, whose length is a power of two, at least 8. The low bits of a
// slot, as many as number the slots, hold a number plus one, or 0 if it is free. The others are those of a
// hash, and their top gives the first slot to try. So the index can grow without a look at what was hashed.
type Slots []uint64

// Mask has the bits of a slot that hold its number.
func (s Slots) Mask() uint64 { return uint64(len(s) - 1) }

func (s Slots) shift() uint { return uint(bits.LeadingZeros64(s.Mask())) & 63 }

// bucketBits says how many neighbours are filled from the first on, so that one instruction can search them.
func bucketBits() uint { return uint(3 * Bit(enabled)) }

// Home returns the first slot to try for a hash.
func (s Slots) Home(hash uint64) uint64 { return hash >> s.shift() &^ (1<<bucketBits() - 1) }

// Probe gives each hash the number in the first slot that agrees with it. If none does it gives
// the greatest uint32 or, if insert is set, a new number from next on; some slot must stay free.
// It returns the positions of the hashes that got new numbers, in fresh, which has room for all.
func (s Slots) Probe(ids []uint32, hashes []uint64, insert bool, next int, fresh []uint32) []uint32 {
	ids, fresh = ids[:len(hashes)], fresh[:len(hashes)]
	if enabled && len(hashes) > 0 {
		_ = s[lanes-1]
		return fresh[:probeVectors(&s[0], s.Mask(), s.shift(), &hashes[0], len(hashes), &ids[0], &fresh[0], Bit(insert), next)]
	}
	shift, mask := s.shift(), s.Mask()
	// Nothing in this loop branches on a load or waits for one, so the cache misses overlap.
	missed := uint64(0)
	for i, hash := range hashes {
		slot := s[hash>>shift]
		ids[i] = uint32(slot&mask - 1)
		fresh[missed] = uint32(i)
		missed += Bit((slot^hash)&^mask != 0) | Bit(slot == 0)
	}
	added := 0
	for _, i := range fresh[:missed] {
		hash := hashes[i]
		at := hash >> shift
		for s[at] != 0 && (s[at]^hash)&^mask != 0 {
			at = (at + 1) & mask
		}
		if s[at] == 0 && insert {
			fresh[added] = i
			added++
			s[at] = hash&^mask | uint64(next+added)
		}
		ids[i] = uint32(s[at]&mask) - 1
	}
	return fresh[:added]
}

// Adopt adds some of the slots of a shorter index, which has the given mask.
func (s Slots) Adopt(old []uint64, oldMask uint64) {
	const stride = 512
	var used [stride]uint64
	for ; len(old) > 0; old = old[min(stride, len(old)):] {
		count := uint64(0)
		for _, slot := range old[:min(stride, len(old))] {
			used[count%stride] = slot
			count += Bit(slot != 0)
		}
		s.place(used[:count], oldMask)
	}
}

func (s Slots) place(slots []uint64, oldMask uint64) {
	mask := s.Mask()
	shift, low := s.shift(), uint64(1<<bucketBits()-1)
	for _, slot := range slots {
		at := slot >> shift &^ low
		if low > 0 { // counting those in use takes no branch
			b := (*[lanes]uint64)(s[at:])
			at += Bit(b[0] != 0) + Bit(b[1] != 0) + Bit(b[2] != 0) + Bit(b[3] != 0)
		}
		for s[at] != 0 {
			at = (at + 1) & mask
		}
		s[at] = slot&^mask | slot&oldMask
	}
}
