package datafile

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/miniyt/miniyt/internal/codec/sniff"
)

// unpack makes r the input, without its compression, and refuses by name a format that cannot be read.
func (in *input) unpack(ctx context.Context, r io.Reader) error {
	in.data = inPlace(r)
	if in.data == nil {
		if err := in.replace(ctx, r); err != nil {
			return err
		}
	}
	if c, ok := sniff.Packed(in.head(sniff.HeadSize)); ok {
		unpacked, err := c.Open(in.section(span{0, in.data.Size()}))
		if err == nil {
			err = in.replace(ctx, unpacked)
		}
		if err != nil {
			return fmt.Errorf("cannot unpack the %s stream: %w", c.Name, err)
		}
	}
	in.body = span{0, in.data.Size()}
	return in.refuseForeign()
}

// sniffed returns the format that the content shows.
func (in *input) sniffed() sniff.Format {
	head := in.head(sniff.HeadSize)
	format := sniff.FormatOf(head)
	// Text may start with these letters too, but does not end with them before one more byte.
	if strings.HasPrefix(head, "ORC") && strings.HasPrefix(in.peek(span{in.data.Size() - 5, in.data.Size()}), "\x03ORC") {
		format.Name = sniff.ORC
	}
	return format
}

// refuseForeign names the formats that would otherwise be refused as text in a wrong encoding, or pass for CSV.
func (in *input) refuseForeign() error {
	const convertIt = "convert it to Parquet, CSV or JSON"
	format := in.sniffed()
	switch format.Name {
	case "", sniff.Parquet, sniff.ORC, sniff.Avro, sniff.Arrow:
		return nil
	case sniff.RCFile:
		return fmt.Errorf("it is %s, which does not name its columns; declare them in a table of the catalog", format.Name)
	case sniff.Zip:
		return fmt.Errorf("it is %s; save the sheet as CSV, or unpack it", format.Name)
	case sniff.Workbook:
		return fmt.Errorf("it is %s; save the sheet as CSV", format.Name)
	}
	if format.Archive {
		return fmt.Errorf("it is %s, which cannot be read; unpack it first", format.Name)
	}
	return fmt.Errorf("it is %s, which cannot be read; %s", format.Name, convertIt)
}
