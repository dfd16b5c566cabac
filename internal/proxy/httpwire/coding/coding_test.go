package coding

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"
)

var names = []string{"gzip", "deflate", "br", "z-zstd_3", "z-zstd08_1", "z-brotli_6", "z-lz4", "z-snappy"}

func encode(t testing.TB, name string, data []byte) []byte {
	t.Helper()
	c, ok := Lookup(name)
	if !ok || c.Name() != name {
		t.Fatalf("Lookup(%q) = %q, %v", name, c.Name(), ok)
	}
	var out bytes.Buffer
	w := c.NewWriter(&out)
	if _, err := w.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func decode(name string, data []byte) ([]byte, error) {
	c, _ := Lookup(name)
	return io.ReadAll(c.NewReader(bytes.NewReader(data)))
}

func TestRoundTrip(t *testing.T) {
	for _, name := range append(names, Identity) {
		for _, size := range []int{0, 1, writtenBlockSize, writtenBlockSize + 1} {
			want := bytes.Repeat([]byte("0123456789abcdefg"), size/17+1)[:size]
			if got, err := decode(name, encode(t, name, want)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s of %d bytes gave %d bytes, %v", name, size, len(got), err)
			}
		}
	}
}

func TestCutOrPaddedStreamFails(t *testing.T) {
	for _, name := range names {
		whole := encode(t, name, []byte("{key=1};{key=2};{key=3};"))
		for n := 1; n < len(whole); n++ {
			if _, err := decode(name, whole[:n]); err == nil {
				t.Errorf("%s cut to %d of %d bytes decoded", name, n, len(whole))
			}
		}
		if _, err := decode(name, append(whole, 7)); err == nil {
			t.Errorf("%s with a spare byte decoded", name)
		}
	}
}

func TestZlibLabelledGzip(t *testing.T) {
	if got, err := decode("gzip", encode(t, "deflate", []byte("rows"))); err != nil || string(got) != "rows" {
		t.Fatalf("got %q, %v", got, err)
	}
}

func block(id uint16, size uint64, payload string) []byte {
	b := binary.LittleEndian.AppendUint16(nil, id)
	return append(binary.LittleEndian.AppendUint64(b, size), payload...)
}

func TestEndBlocks(t *testing.T) {
	const emptyFrame = "\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00"
	zeros := strings.Repeat("\x00", 8)
	if got, want := encode(t, "z-zstd_3", nil), "\x0c\x5b\x11"+zeros[1:]+zeros+emptyFrame; string(got) != want {
		t.Errorf("the empty stream is %x, want %x", got, want)
	}
	for _, end := range [][]byte{block(23308, 8, zeros), block(23308, 17, zeros+emptyFrame), block(6051, 0, "")} {
		if got, err := decode("z-zstd_3", end); err != nil || len(got) > 0 {
			t.Errorf("%x decoded to %q, %v", end, got, err)
		}
	}
}

func TestBadBlocks(t *testing.T) {
	lying := encode(t, "z-zstd_3", []byte("four"))
	lying[blockHeaderSize] = 3
	for want, stream := range map[string][]byte{
		"unknown block codec 1":   block(1, 0, ""),
		"1099511627776 bytes":     block(23308, 1<<40, ""),
		"72057594037927936 bytes": block(23308, 8, "\x00\x00\x00\x00\x00\x00\x00\x01"),
		"too short":               block(23308, 1, "x"),
		"longer than the 3 bytes": lying,
	} {
		if _, err := decode("z-zstd_3", stream); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNegotiate(t *testing.T) {
	for header, want := range map[string]string{
		"":                   Identity,
		"*":                  Identity,
		"zstd, br, gzip":     "br",
		"gzip;q=0.1, br;q=1": "gzip",
		"gzip;q=0, deflate":  "deflate",
		"z-zstd08_3":         "z-zstd08_3",
	} {
		if got, ok := Negotiate(header); !ok || got.Name() != want {
			t.Errorf("Negotiate(%q) = %q, %v; want %q", header, got.Name(), ok, want)
		}
	}
	if _, ok := Negotiate("compress, z-none"); ok {
		t.Error("a header of unknown names was accepted")
	}
}

func FuzzReader(f *testing.F) {
	for i, name := range names {
		f.Add(uint8(i), encode(f, name, []byte(strings.Repeat("some rows, some rows", 9))))
	}
	f.Fuzz(func(t *testing.T, which uint8, stream []byte) {
		name := names[int(which)%len(names)]
		data, err := decode(name, stream)
		if err != nil {
			return
		}
		if again, err := decode(name, encode(t, name, data)); err != nil || !bytes.Equal(again, data) {
			t.Fatalf("%d bytes came back as %d, %v", len(data), len(again), err)
		}
	})
}
