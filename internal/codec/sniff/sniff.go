// Package sniff tells from the first bytes of a file its format, its compression and its encoding.
package sniff

import (
	"compress/bzip2"
	"compress/gzip"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// HeadSize is how many of a file's first bytes this package looks at.
const HeadSize = 512

// Compression is a way to pack a whole file.
type Compression struct {
	Extension, Name string
	Open            func(io.Reader) (io.Reader, error)
	magic           string
}

// Compressions are those that can be unpacked.
var Compressions = []Compression{
	{".gz", "gzip", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }, "\x1f\x8b"},
	{".zst", "Zstandard", openZstd, "\x28\xb5\x2f\xfd"},
	{".bz2", "bzip2", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }, "BZh?1AY&SY"},
	{".lz4", "LZ4", func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }, "\x04\x22\x4d\x18"},
}

// openZstd needs no Close, since a decoder of one goroutine starts none.
func openZstd(r io.Reader) (io.Reader, error) {
	const largestWindow = 128 << 20 // as in the zstd command
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
}

// Packed returns the compression of a file that starts with head, if it has one.
func Packed(head string) (Compression, bool) {
	for _, c := range Compressions {
		if hasMagic(head, c.magic) {
			return c, true
		}
	}
	return Compression{}, false
}

// Format is a kind of file that is not a table in text.
type Format struct {
	// Name completes "it is".
	Name string
	// Archive says that the file holds others, or is compressed.
	Archive bool
	// Unsure says that a row of Hive's text could start in the same way.
	Unsure bool
	magic  string
}

// The names of the formats that callers tell apart.
const (
	Parquet  = "a Parquet file"
	Avro     = "an Avro file"
	Arrow    = "an Arrow file"
	ORC      = "an ORC file"
	RCFile   = "an RCFILE"
	Zip      = "a workbook or a ZIP archive"
	Workbook = "a workbook of an old format"
)

var formats = []Format{
	{Name: Parquet, magic: "PAR1\x15"},
	{Name: Avro, magic: "Obj\x01\x02"},
	{Name: Avro, magic: "Obj\x01\x04"},
	{Name: Avro, magic: "Obj\x01", Unsure: true},
	{Name: ORC, magic: "ORC\x00"},
	{Name: ORC, magic: "ORC\x11"},
	{Name: Zip, magic: "PK\x03\x04"},
	{Name: Workbook, magic: "\xd0\xcf\x11\xe0"},
	{Name: "a SequenceFile", magic: "SEQ\x06"},
	{Name: RCFile, magic: "RCF\x01"},
	{Name: Arrow, magic: "ARROW1\x00", Unsure: true},
	{Name: "a Feather file of version 1", magic: "FEA1\x00", Unsure: true},
	{Name: Arrow, magic: "\xff\xff\xff\xff"},
	{Name: "an SQLite database", magic: "SQLite format 3\x00"},
	{Name: "a DuckDB database", magic: "????????DUCK?\x00"},
	{Name: "an HDF5 file", magic: "\x89HDF"},
	{Name: "a NumPy file", magic: "\x93NUMPY"},
	{Name: "a Python pickle", magic: "\x80?\x95"},
	{Name: "a PDF document", magic: "%PDF-", Unsure: true},
	{Name: "XML", magic: "<?xml", Unsure: true},
	{Name: "HTML or XML", magic: "<!DOCTYPE", Unsure: true},
	{Name: "HTML", magic: "<!doctype", Unsure: true},
	{Name: "HTML", magic: "<html", Unsure: true},
	{Name: "compressed with xz", magic: "\xfd7zXZ\x00", Archive: true},
	{Name: "compressed with Snappy", magic: "\xff\x06\x00\x00sNaPpY", Archive: true},
	{Name: "a 7-Zip archive", magic: "7z\xbc\xaf", Archive: true},
	{Name: "a RAR archive", magic: "Rar!\x1a", Archive: true, Unsure: true},
	{Name: "a tar archive", magic: strings.Repeat("?", 257) + "ustar\x00", Archive: true},
	{Name: "a tar archive", magic: strings.Repeat("?", 257) + "ustar  \x00", Archive: true},
}

// FormatOf returns the format of a file that starts with head. It has no name if it may be text.
func FormatOf(head string) Format {
	if c, ok := Packed(head); ok {
		return Format{Name: "compressed with " + c.Name, Archive: true}
	}
	for _, f := range formats {
		if hasMagic(head, f.magic) {
			return f
		}
	}
	return Format{}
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

// ByteOrderMark may start a text in UTF-8.
const ByteOrderMark = "\ufeff"

// The encodings that the start of a text can show.
const (
	UTF8    = "UTF-8"
	UTF16LE = "UTF-16LE"
	UTF16BE = "UTF-16BE"
	UTF32   = "UTF-32"
)

// Encoding returns the encoding that a byte order mark names, or "". Without a mark, it is UTF-16 if
// every other byte of the first few characters is zero.
func Encoding(head string, characters int) string {
	switch {
	case strings.HasPrefix(head, ByteOrderMark):
		return UTF8
	case strings.HasPrefix(head, "\xff\xfe\x00\x00"), strings.HasPrefix(head, "\x00\x00\xfe\xff"):
		return UTF32
	case strings.HasPrefix(head, "\xff\xfe"):
		return UTF16LE
	case strings.HasPrefix(head, "\xfe\xff"):
		return UTF16BE
	case len(head) < 2*characters:
		return ""
	}
	var first, second byte
	for i := range characters {
		first |= head[2*i]
		second |= head[2*i+1]
	}
	switch {
	case first != 0 && second == 0:
		return UTF16LE
	case first == 0 && second != 0:
		return UTF16BE
	}
	return ""
}
