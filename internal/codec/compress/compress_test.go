package compress

import (
	"bytes"
	"compress/gzip"
	"io"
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
