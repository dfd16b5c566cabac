package orc

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/snappy"

	"github.com/miniyt/miniyt/internal/codec/blocksum"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	// stripeWeight is the memory at which a stripe ends. Stripes are small, as they have no row index.
	stripeWeight = 16 << 20
	writtenChunk = 256 << 10
	// ownWriter is far from the numbers that the ORC project has given out, so readers take it for an unknown writer.
	ownWriter = 1000
)

// Writer is a [field.RowWriter]. It writes version 0.12 with Snappy, dictionaries, statistics and checksums.
type Writer struct {
	out     *bufio.Writer
	offset  int
	root    *builder
	columns []*builder // in preorder
	weight  int        // of the stripe so far

	rows         int
	stripes      message // as fields of the footer
	stripesStats message
}

// NewWriter starts a file of these columns, which have the types of the catalog.
func NewWriter(out io.Writer, columns []field.Field) (_ *Writer, err error) {
	w := &Writer{out: bufio.NewWriter(out)}
	if w.root, err = w.addColumn(&field.Field{Type: field.Struct, Parts: columns}, 0); err != nil {
		return nil, err
	}
	w.write([]byte(magic))
	return w, nil
}

func (w *Writer) addColumn(f *field.Field, depth int) (*builder, error) {
	k, ok := kindOf(f)
	if !ok || depth > field.MaxDepth {
		return nil, fmt.Errorf("%s is %v, which cannot be written as ORC", f.Name, f)
	}
	b := &builder{Field: f, kind: k, column: len(w.columns), weight: &w.weight}
	w.columns = append(w.columns, b)
	for i := range f.Parts {
		part, err := w.addColumn(&f.Parts[i], depth+1)
		if err != nil {
			return nil, err
		}
		b.parts = append(b.parts, part)
	}
	return b, nil
}

// WriteRow implements [field.RowWriter]. After an error the file is of no use.
func (w *Writer) WriteRow(values []row.Value) error {
	w.root.note(row.Boolean(true))
	for i, b := range w.root.parts {
		before := w.weight
		if err := b.add(values[i]); err != nil {
			return fmt.Errorf("column %s: %w", b.Name, err)
		}
		if w.weight-before > maxValue/itemBytes*entryWeight { // so that it can be read, whatever its shape
			return fmt.Errorf("column %s: a value of an ORC file may take at most %d MiB", b.Name, maxValue/itemBytes*entryWeight>>20)
		}
	}
	if w.weight < stripeWeight {
		return nil
	}
	return w.finishStripe()
}

// write leaves an error in the buffer, for Flush.
func (w *Writer) write(data []byte) {
	_, _ = w.out.Write(data)
	w.offset += len(data)
}

// writePacked writes data in chunks, and returns their size and checksum.
func (w *Writer) writePacked(data []byte) (size uint64, checksum uint32) {
	start := w.offset
	var packed []byte
	for len(data) > 0 {
		chunk := data[:min(len(data), writtenChunk)]
		data = data[len(chunk):]
		header := 2*len(chunk) + 1
		if packed = snappy.Encode(packed[:cap(packed)], chunk); len(packed) < len(chunk) {
			chunk, header = packed, 2*len(packed)
		}
		for _, part := range [][]byte{{byte(header), byte(header >> 8), byte(header >> 16)}, chunk} {
			w.write(part)
			checksum = crc32.Update(checksum, crc32.IEEETable, part)
		}
	}
	return uint64(w.offset - start), checksum
}

// writeFooter adds a checksum to a message, and returns the size that it is written in.
func (w *Writer) writeFooter(m message) uint64 {
	m = m.bytes(ownChecksum, []byte(blocksum.Blank))
	blocksum.Stamp(m)
	size, _ := w.writePacked(m)
	return size
}

func (w *Writer) finishStripe() error {
	rows, start := len(w.root.nulls), w.offset
	if rows == 0 {
		return nil
	}
	var footer, encodings, stats message
	for _, b := range w.columns {
		streams, e := b.encode()
		for _, s := range streams {
			size, checksum := w.writePacked(s.data)
			listed := message{}.number(streamKind, s.kind).number(streamColumn, uint64(b.column))
			footer = footer.bytes(stripeStreams, listed.number(streamSize, size).number(ownChecksum, uint64(checksum)))
		}
		encodings = encodings.bytes(stripeEncodings, message{}.number(encodingKind, e.kind).number(encodingDictionarySize, e.dictionarySize))
		stats = stats.bytes(listEntries, b.stripe.encode(b))
		b.reset()
	}
	place := message{}.number(stripeOffset, uint64(start)).number(stripeIndexSize, 0).number(stripeDataSize, uint64(w.offset-start))
	footer = append(footer, encodings...).bytes(stripeZone, []byte("GMT"))
	place = place.number(stripeFooterSize, w.writeFooter(footer)).number(stripeRows, uint64(rows))
	w.stripes = w.stripes.bytes(footerStripes, place)
	w.stripesStats = w.stripesStats.bytes(listEntries, stats)
	w.rows += rows
	w.weight = 0
	return w.out.Flush()
}

// Close implements [field.RowWriter].
func (w *Writer) Close() error {
	if err := w.finishStripe(); err != nil {
		return err
	}
	footer := message{}.number(footerHeaderSize, uint64(len(magic))).number(footerContentSize, uint64(w.offset))
	footer = append(footer, w.stripes...)
	for _, b := range w.columns {
		footer = footer.bytes(footerTypes, b.encodeType())
	}
	footer = footer.number(footerRows, uint64(w.rows))
	for _, b := range w.columns {
		footer = footer.bytes(footerStats, b.file.encode(b))
	}
	footer = footer.number(footerGroupRows, 0).number(footerWriter, ownWriter).number(footerCalendar, prolepticCalendar)

	statsSize := w.writeFooter(w.stripesStats)
	postscript := message{}.number(postscriptFooterSize, w.writeFooter(footer)).
		number(postscriptCompression, snappyCompression).
		number(postscriptChunkSize, writtenChunk).
		bytes(postscriptVersion, []byte{0, 12}).
		number(postscriptStatsSize, statsSize).
		number(postscriptWriterVersion, rightDecimals).
		bytes(postscriptMagic, []byte(magic))
	w.write(append(postscript, byte(len(postscript))))
	return w.out.Flush()
}
