// Package structured bounds the values that commands take whole: inputs, parameters and documents. They
// are decoded into trees, which can take a hundred times the memory of their text.
package structured

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yson"
)

// The limits of one structured value.
const (
	MaxSize   = 64 << 20  // in bytes
	MaxValues = 2_500_000 // scalars, lists and maps, at any depth
	MaxMaps   = 500_000   // maps and sets of attributes, which take the most
)

// Check refuses YSON that is past a limit. It stops there, and leaves malformed input to its decoder.
func Check(node []byte) error {
	if len(node) > MaxSize {
		return ErrTooLong()
	}
	if len(node) <= 2*MaxMaps { // a map takes two bytes at least
		return nil
	}
	var values, maps int
	for r := yson.NewReaderFromBytes(node); ; {
		event, _ := r.Next(false) // an error ends the events
		switch event {
		case yson.EventEOF:
			return nil
		case yson.EventLiteral, yson.EventBeginList:
			values++
		case yson.EventBeginMap, yson.EventBeginAttrs:
			values++
			maps++
		default:
		}
		if values > MaxValues {
			return ErrTooManyValues()
		}
		if maps > MaxMaps {
			return errs.Generic("Structured data has too many maps: the limit is %d; keep such data in a table or a file", MaxMaps)
		}
	}
}

// ErrTooLong returns the error for more than [MaxSize] bytes.
func ErrTooLong() error {
	return errs.Generic("Structured data is too long: the limit is %d bytes; keep such data in a table or a file", MaxSize)
}

// ErrTooManyValues returns the error for more than [MaxValues].
func ErrTooManyValues() error {
	return errs.Generic("Structured data has too many values: the limit is %d; keep such data in a table or a file", MaxValues)
}
