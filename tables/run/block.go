package run

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"

	"github.com/miniyt/miniyt/internal/store/disk"
	"github.com/miniyt/miniyt/tables/packed"
)

const (
	endSize     = 4
	trailerSize = 5

	plain, compressed = 0, 1
)

// block is the data of a block of records.
type block struct {
	data  string
	ends  string // where each record ends
	count int
}

func fixed32(s string) int { return int(s[0]) | int(s[1])<<8 | int(s[2])<<16 | int(s[3])<<24 }

func parseBlock(data string) (block, error) {
	if len(data) < endSize {
		return block{}, errors.New("a block is too short")
	}
	last := len(data) - endSize
	count := fixed32(data[last:])
	if count <= 0 || count > last/endSize {
		return block{}, errors.New("a block has an impossible count of records")
	}
	return block{data: data, ends: data[last-count*endSize : last], count: count}, nil
}

func (b *block) start(i int) int {
	if i == 0 {
		return 0
	}
	return fixed32(b.ends[(i-1)*endSize:])
}

func (b *block) record(i int) string { return b.data[b.start(i):fixed32(b.ends[i*endSize:])] }

func (b *block) key(i int) string {
	key, _ := packed.CutString(b.data[b.start(i):])
	return key
}

// warm reads the start of every record, so that the processor waits for them together and not in turn.
func (b *block) warm() (touched byte) {
	const maxRecords = 64 // smaller ones share their lines
	for i := 0; i < b.count; i += 1 + b.count/maxRecords {
		touched += b.data[b.start(i)]
	}
	return touched
}

// search returns the first record from low up to high whose key is not below key, or high.
func (b *block) search(key string, low, high int) int {
	for low < high {
		middle := int(uint(low+high) / 2)
		if b.key(middle) < key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// builder makes the data of a block.
type builder struct {
	data, ends []byte
}

func (b *builder) count() int { return len(b.ends) / endSize }

// endRecord makes a record of what has been appended to data since the last.
func (b *builder) endRecord() { b.ends = binary.LittleEndian.AppendUint32(b.ends, uint32(len(b.data))) }

// finish returns the data, which is valid until the next record, and empties the builder.
func (b *builder) finish() []byte {
	data := binary.LittleEndian.AppendUint32(append(b.data, b.ends...), uint32(b.count()))
	b.data, b.ends = data[:0], b.ends[:0]
	return data
}

// frame returns the stored form of data, in buffer if that has room.
func frame(buffer, data []byte) []byte {
	buffer = append(s2.EncodeSnappy(buffer[:cap(buffer)], data), compressed)
	if len(buffer) > len(data)-len(data)/8 { // too little gain for the time that reading would take
		buffer = append(append(buffer[:0], data...), plain)
	}
	return binary.LittleEndian.AppendUint32(buffer, disk.Checksum(0, buffer))
}

// unframe undoes frame, into new memory.
func unframe(stored []byte) ([]byte, error) {
	end := len(stored) - trailerSize
	if end < 0 || disk.Checksum(0, stored[:end+1]) != binary.LittleEndian.Uint32(stored[end+1:]) {
		return nil, errors.New("checksum mismatch")
	}
	if stored[end] == compressed {
		return s2.Decode(nil, stored[:end])
	}
	return append([]byte(nil), stored[:end]...), nil
}
