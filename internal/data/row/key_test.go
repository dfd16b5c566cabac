package row

import (
	"bytes"
	"math"
	"slices"
	"testing"
)

var keySamples = []Value{
	{}, Int64(math.MinInt64), Int64(-1), Int64(0), Int64(255), Int64(math.MaxInt64),
	Uint64(0), Uint64(1 << 63), Uint64(math.MaxUint64),
	Double(math.Inf(-1)), Double(-1.5), Double(math.Copysign(0, -1)), Double(0), Double(5e-324),
	Double(math.Inf(1)), Double(math.NaN()), Boolean(false), Boolean(true),
	String(""), String("\x00"), String("\x00\x00"), String("\x01"), String("\x02"), String("a"),
	String("a\x00"), String("a\x01b"), String("ab"), String("\xfe"), String("\xff"), Any("[]"),
	Any("[#]"), Any("[-1]"), Any("[2]"), Any("[2;a]"), Any("[10]"), Any("[[]]"), Any("[[1];2]"), Any("[[1;2]]"), Any("#"),
	Any(`["";"\x00"]`), Any("{}"), Any("{a=[1];b={}}"), Any("<a=1>[2]"), Any("[<a=1>2]"), Any(""), Any("[1;"),
}

func TestKeyBytesCompareAsValues(t *testing.T) {
	for _, descending := range []bool{false, true} {
		for _, a := range keySamples {
			for _, b := range keySamples {
				want := Compare(a, b)
				if descending {
					want = -want
				}
				if want == 0 {
					want = 1 // the second column decides
				}
				left := AppendKey(AppendKeyValue(nil, a, descending), String("\xff"))
				right := AppendKey(AppendKeyValue(nil, b, descending), Value{})
				if got := bytes.Compare(left, right); got != want {
					t.Errorf("%v against %v, descending %v: %d, want %d", a, b, descending, got, want)
				}
			}
		}
	}
}

func TestKeyRoundTrip(t *testing.T) {
	for _, descending := range []bool{false, true} {
		var key []byte
		for _, v := range keySamples {
			if key = AppendKeyValue(key, v, descending); string(key) >= KeyEnd {
				t.Fatalf("key %x is not below KeyEnd", key)
			}
		}
		if got := DecodeKey(string(key)); slices.CompareFunc(got, keySamples, Compare) != 0 {
			t.Errorf("descending %v: decoded %v, want %v", descending, got, keySamples)
		}
	}
}
