package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// byteSize is a flag such as 512MiB.
type byteSize int64

var sizeUnits = [...]struct {
	suffix string
	bytes  int64
}{{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"", 1}}

func (s *byteSize) Set(text string) error {
	for _, unit := range sizeUnits {
		digits, ok := strings.CutSuffix(text, unit.suffix)
		if n, err := strconv.ParseInt(digits, 10, 64); ok && err == nil && n > 0 && n <= math.MaxInt64/unit.bytes {
			*s = byteSize(n * unit.bytes)
			return nil
		}
	}
	return errors.New("want a positive whole number of bytes, KiB, MiB, GiB or TiB, such as 512MiB")
}

func (s *byteSize) String() string {
	for _, unit := range sizeUnits {
		if n := int64(*s); n != 0 && n%unit.bytes == 0 {
			return strconv.FormatInt(n/unit.bytes, 10) + unit.suffix
		}
	}
	return "0"
}

func (*byteSize) Type() string { return "size" }
