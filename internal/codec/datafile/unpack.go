package datafile

import (
	"compress/bzip2"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// compressions are the ways to pack a whole file. Its first bytes tell which it has.
var compressions = []struct {
	extension, name, magic string
	open                   func(io.Reader) (io.Reader, error)
}{
	{".gz", "gzip", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{".zst", "Zstandard", "\x28\xb5\x2f\xfd", openZstd},
	{".bz2", "bzip2", "BZh?1AY&SY", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{".lz4", "LZ4", "\x04\x22\x4d\x18", func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
}

// openZstd needs no Close, since a decoder of one goroutine starts none.
func openZstd(r io.Reader) (io.Reader, error) {
	const largestWindow = 128 << 20 // as in the zstd command
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
}

const (
	convertIt = ", which cannot be read; convert it to Parquet, CSV or JSON"
	unpackIt  = ", which cannot be read; unpack it first"
)

// foreignFormats are those that would otherwise be refused as text in a wrong encoding, or pass for CSV.
var foreignFormats = []struct{ magic, what string }{
	{"PK\x03\x04", "a workbook or a ZIP archive; save the sheet as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "a workbook of an old format; save the sheet as CSV"},
	{"Obj\x01", "an Avro file, which is read only as part of a catalog table; convert it to Parquet, CSV or JSON"},
	{"ARROW1\x00", "an Arrow or Feather file" + convertIt},
	{"FEA1\x00", "a Feather file" + convertIt},
	{"\xff\xff\xff\xff", "an Arrow stream" + convertIt},
	{"SQLite format 3\x00", "an SQLite database" + convertIt},
	{"????????DUCK?\x00", "a DuckDB database" + convertIt},
	{"\x89HDF", "an HDF5 file" + convertIt},
	{"\x93NUMPY", "a NumPy file" + convertIt},
	{"\x80?\x95", "a Python pickle" + convertIt},
	{"%PDF-", "a PDF document" + convertIt},
	{"<?xml", "XML" + convertIt},
	{"<!DOCTYPE", "HTML or XML" + convertIt},
	{"<!doctype", "HTML" + convertIt},
	{"<html", "HTML" + convertIt},
	{"\xfd7zXZ\x00", "compressed with xz" + unpackIt},
	{"\xff\x06\x00\x00sNaPpY", "compressed with Snappy" + unpackIt},
	{"7z\xbc\xaf", "a 7-Zip archive" + unpackIt},
	{"Rar!\x1a", "a RAR archive" + unpackIt},
	{strings.Repeat("?", 257) + "ustar\x00", "a tar archive" + unpackIt},
	{strings.Repeat("?", 257) + "ustar  \x00", "a tar archive" + unpackIt},
}

// hasMagic reports whether head starts with magic, in which a question mark stands for any byte.
func hasMagic(head, magic string) bool {
	for i := range len(magic) {
		if i == len(head) || head[i] != magic[i] && magic[i] != '?' {
			return false
		}
	}
	return true
}

// unpack makes r the input, without its compression, and refuses by name a format that cannot be read.
func (in *input) unpack(ctx context.Context, r io.Reader) error {
	in.data = inPlace(r)
	if in.data == nil {
		if err := in.replace(ctx, r); err != nil {
			return err
		}
	}
	head := in.head(16)
	for _, c := range compressions {
		if !hasMagic(head, c.magic) {
			continue
		}
		unpacked, err := c.open(in.section(span{0, in.data.Size()}))
		if err == nil {
			err = in.replace(ctx, unpacked)
		}
		if err != nil {
			return fmt.Errorf("cannot unpack the %s stream: %w", c.name, err)
		}
	}
	in.body = span{0, in.data.Size()}
	return in.refuseForeign()
}

func (in *input) refuseForeign() error {
	head := in.head(512)
	for _, f := range foreignFormats {
		if hasMagic(head, f.magic) {
			return fmt.Errorf("it is %s", f.what)
		}
	}
	// Text may start with these letters too, but does not end with them before one more byte.
	if strings.HasPrefix(head, "ORC") && strings.HasPrefix(in.peek(span{in.body.end - 5, in.body.end}), "\x03ORC") {
		return fmt.Errorf("it is %s", "an ORC file"+convertIt)
	}
	return nil
}
