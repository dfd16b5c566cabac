// Package blocksum puts a checksum inside a block of a format that has none, such as a Parquet footer.
//
// A seal is text that other programs pass over. They may also copy it into a block of their own, so
// it holds the block's length too, and says nothing of a block of another length.
package blocksum

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
)

const (
	prefix = "crc32-"
	// Blank keeps the place of a seal: the length and the checksum of the block, in hexadecimal.
	Blank = prefix + "00000000-00000000"
)

// ErrBroken reports a block that has changed since it was sealed.
var ErrBroken = errors.New("it does not match its checksum")

// Stamp fills in the last [Blank] of a block, which must have one.
func Stamp(block []byte) {
	at := bytes.LastIndex(block, []byte(Blank))
	copy(block[at:], sealOf(block, at))
}

// Check returns [ErrBroken] if a block has a seal of its own and does not match it.
func Check(block []byte) error {
	at := bytes.LastIndex(block, fmt.Appendf(nil, "%s%08x-", prefix, len(block)))
	if at < 0 || at+len(Blank) > len(block) || bytes.HasPrefix(block[at:], sealOf(block, at)) {
		return nil
	}
	return ErrBroken
}

// sealOf returns the seal that belongs at a position of a block.
func sealOf(block []byte, at int) []byte {
	sum := crc32.ChecksumIEEE(block[:at])
	sum = crc32.Update(sum, crc32.IEEETable, block[at+len(Blank):])
	return fmt.Appendf(nil, "%s%08x-%08x", prefix, len(block), sum)
}
