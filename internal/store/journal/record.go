package journal

import (
	"encoding/binary"

	"github.com/miniyt/miniyt/internal/store/disk"
)

// A segment is a file header, numbered with the position of its first record, and then records:
//
//	length (4) | position (8) | synced (8) | payload CRC (4) | header CRC (4) | payload
//
// synced is the length of the segment that was durable when the record was written. The header CRC
// also covers the record's own offset, so a copy of a record inside a payload is not mistaken for
// one. Positions start at 1, so zeros are no record either.
//
// A record without payload is a seal. It repeats the last position, and only states synced.
const recordHeaderSize = 28

// MaxPayload is the size of the largest record.
const MaxPayload = 1 << 30

var kind = disk.Kind{Magic: "miniytJL", Suffix: ".journal"}

type record struct {
	position uint64
	synced   int64
	payload  []byte
}

// appendRecord leaves the fields that depend on the record's place to stampRecords.
func appendRecord(dst []byte, position uint64, payload []byte) []byte {
	var h [recordHeaderSize]byte
	binary.LittleEndian.PutUint32(h[0:], uint32(len(payload)))
	binary.LittleEndian.PutUint64(h[4:], position)
	return append(append(dst, h[:]...), payload...)
}

// stampRecords completes records that will be written at offset, below which all is synced.
func stampRecords(records []byte, offset int64) {
	for at := 0; at < len(records); {
		h := records[at:]
		size := recordHeaderSize + int(binary.LittleEndian.Uint32(h))
		binary.LittleEndian.PutUint64(h[12:], uint64(offset))
		binary.LittleEndian.PutUint32(h[20:], disk.Checksum(0, h[recordHeaderSize:size]))
		binary.LittleEndian.PutUint32(h[24:], disk.Checksum(uint32(offset)+uint32(at), h[:24]))
		at += size
	}
}

// parseRecord returns the record at an offset of a segment, if an intact one is there.
func parseRecord(segment []byte, offset int) (r record, ok bool) {
	h := segment[offset:]
	if len(h) < recordHeaderSize {
		return r, false
	}
	length := int64(binary.LittleEndian.Uint32(h))
	r.position = binary.LittleEndian.Uint64(h[4:])
	r.synced = int64(binary.LittleEndian.Uint64(h[12:]))
	if r.synced < disk.HeaderSize || r.synced > int64(offset) || length > int64(len(h)-recordHeaderSize) ||
		binary.LittleEndian.Uint32(h[24:]) != disk.Checksum(uint32(offset), h[:24]) {
		return r, false
	}
	r.payload = h[recordHeaderSize:][:length]
	return r, binary.LittleEndian.Uint32(h[20:]) == disk.Checksum(0, r.payload)
}
