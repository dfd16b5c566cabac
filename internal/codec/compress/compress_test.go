package compress

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

func TestABlockMustHaveItsStatedSize(t *testing.T) {
	plain := bytes.Repeat([]byte("a row of a table;"), 20000)
	var packed bytes.Buffer
	pack := func(w io.WriteCloser) []byte {
		defer packed.Reset()
		if _, err := w.Write(plain); err != nil || w.Close() != nil {
			t.Fatal("cannot compress:", err)
		}
		return bytes.Clone(packed.Bytes())
	}
	zstdWriter, err := zstd.NewWriter(&packed) // a stream, so its frame states no size
	if err != nil {
		t.Fatal(err)
	}
	flateWriter, _ := flate.NewWriter(&packed, flate.BestSpeed) // only a wrong level fails
	lz4Block := make([]byte, lz4.CompressBlockBound(len(plain)))
	lz4Size, err := lz4.CompressBlock(plain, lz4Block, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name   string
		decode func(dst, src []byte) error
		block  []byte
	}{
		{"zstd", DecodeZstd, pack(zstdWriter)},
		{"brotli", DecodeBrotli, pack(brotli.NewWriter(&packed))},
		{"gzip", DecodeGzip, pack(gzip.NewWriter(&packed))},
		{"deflate", Unpacker(UnpackDeflate).Decode, pack(flateWriter)},
		{"snappy", DecodeSnappy, snappy.Encode(nil, plain)},
		{"lz4", DecodeLZ4, lz4Block[:lz4Size]},
	} {
		got := make([]byte, len(plain))
		if err := c.decode(got, c.block); err != nil || !bytes.Equal(got, plain) {
			t.Errorf("%s: the block does not come back: %v", c.name, err)
		}
		for _, size := range []int{1, len(plain) - 1, len(plain) + 1} {
			if c.decode(make([]byte, size), c.block) == nil {
				t.Errorf("%s: %d bytes pass for %d", c.name, len(plain), size)
			}
		}
		if c.decode(got, c.block[:len(c.block)/2]) == nil {
			t.Errorf("%s: half a block passes", c.name)
		}
	}
}

// lzoBlock has literals, a long match that overlaps itself, a far match, a match of two bytes, and the end.
var lzoBlock = "\x14abc" + "\x20" + strings.Repeat("\x00", 64) + "\x41\x08\x00" + "\x12\x95\x00!" + "\x04\x00" + "\x11\x00\x00"

func TestLZO(t *testing.T) {
	want := strings.Repeat("abc", 6000)[:3+2+31+64*255+0x41] + "abca!a!"
	got := make([]byte, len(want))
	if err := Unpacker(UnpackLZO).Decode(got, []byte(lzoBlock)); err != nil || string(got) != want {
		t.Errorf("the block ends with %q: %v", got[len(got)-10:], err)
	}
	for cut := 1; cut < len(lzoBlock); cut++ {
		if _, err := UnpackLZO(got, []byte(lzoBlock[:cut])); err == nil {
			t.Errorf("%d bytes of the block pass", cut)
		}
	}
	if _, err := UnpackLZO(got[1:], []byte(lzoBlock)); err == nil {
		t.Error("the block fits in too little room")
	}
}

func FuzzLZO(f *testing.F) {
	f.Add([]byte(lzoBlock))
	dst := make([]byte, 1<<16)
	f.Fuzz(func(t *testing.T, block []byte) {
		if size, err := UnpackLZO(dst, block); err == nil && size > len(dst) {
			t.Fatalf("%d bytes", size)
		}
	})
}
