package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// Runs and deltas state counts of their own, for which the library's decoders allocate. This file
// holds those to the count of the page.

// maxPadding is how many values the last run may have beyond those of its page.
const maxPadding = 1 << 16

// checkEncoded returns the part of data that holds count values, if it holds about so many.
func checkEncoded(e format.Encoding, t format.Type, data []byte, count int) (_ []byte, err error) {
	switch e {
	case format.RLE:
		runs, _, err := cutSized(data)
		if err != nil || t != format.Boolean {
			return nil, damaged("a page of %v has unsound runs", t)
		}
		runs, err = firstRuns(runs, 1, count)
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(runs))), runs...), err
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray:
		_, err = skipDeltas(data, t, count)
	case format.DeltaByteArray: // the lengths of the prefixes, and then of the rest
		var rest []byte
		if rest, err = skipDeltas(data, t, count); err == nil {
			_, err = skipDeltas(rest, t, count)
		}
	}
	return data, err
}

// firstRuns returns the runs at the start of data that hold count values of a width in bits.
func firstRuns(data []byte, width, count int) ([]byte, error) {
	at := 0
	for count > 0 {
		header, n := binary.Uvarint(data[at:])
		values, size := int(min(header>>1, 2*maxPageValues)), (width+7)/8
		if header&1 != 0 { // groups of eight, packed
			values, size = 8*values, values*width
		}
		if n <= 0 || values == 0 || values > count+maxPadding || width > 32 {
			return nil, damaged("a page has unsound runs")
		}
		if left := len(data) - at - n; size > left {
			if header&1 == 0 || 8*left < count*width {
				return nil, errShortPage
			}
			data = slices.Concat(data, make([]byte, size-left)) // some writers do not pad the last
		}
		at, count = at+n+size, count-values
	}
	return data[:at], nil
}

// skipDeltas returns what follows count numbers in DELTA_BINARY_PACKED.
func skipDeltas(data []byte, t format.Type, count int) ([]byte, error) {
	number := func() int {
		v, n := binary.Uvarint(data)
		data = data[max(n, 0):]
		return int(min(v, 2*maxPageValues))
	}
	blockSize, miniBlocks, total, _ := number(), number(), number(), number()
	if total != count || miniBlocks == 0 || blockSize < miniBlocks || blockSize > maxPadding {
		return nil, damaged("a page of %d values has deltas for %d, in blocks of %d", count, total, blockSize)
	}
	for left, each := total-1, blockSize/miniBlocks; left > 0; {
		number()
		if len(data) < miniBlocks {
			return nil, errShortPage
		}
		widths := data[:miniBlocks]
		for data = data[miniBlocks:]; len(widths) > 0 && left > 0; widths, left = widths[1:], left-each {
			if widths[0] > 64 || widths[0] > 32 && t != format.Int64 {
				return nil, damaged("a delta is %d bits wide", widths[0])
			}
			data = data[min(each*int(widths[0])/8, len(data)):] // some writers do not pad the last
		}
	}
	return data, nil
}
