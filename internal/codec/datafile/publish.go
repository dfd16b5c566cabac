package datafile

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Named returns the options with the format that the name of a file asks for, unless they have one,
// and whether it asks for gzip.
func (o Output) Named(name string) (_ Output, zipped bool, err error) {
	format, compression := FormatOf(name)
	if compression != "" && compression != ".gz" {
		return o, false, fmt.Errorf("%s cannot be written; .gz compresses", compression)
	}
	if strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".json") {
		format = JSONArray
	}
	o.Format = cmp.Or(o.Format, format)
	return o, compression != "", nil
}

// Zipped returns write as it is, or one that compresses what it writes.
func Zipped(zipped bool, write func(io.Writer) error) func(io.Writer) error {
	if !zipped {
		return write
	}
	return func(w io.Writer) error {
		zipper := gzip.NewWriter(w)
		return errors.Join(write(zipper), zipper.Close())
	}
}
