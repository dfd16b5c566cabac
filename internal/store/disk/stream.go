package disk

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// A stream, which is a checkpoint or a backup, is a header and then blocks:
//
//	length (4) | CRC-32C of all data so far (4) | data
//
// An empty block ends it.
const (
	blockHeaderSize = 8
	// BlockSize is the most data that a block holds.
	BlockSize = 256 << 10
)

// StreamWriter writes a stream. Each Write makes at least one block, so put a buffer in front.
type StreamWriter struct {
	out io.Writer
	buf []byte // the header, until the first block takes it along
	crc uint32
}

// NewStreamWriter starts a stream on out.
func (k Kind) NewStreamWriter(out io.Writer, number uint64) *StreamWriter {
	header := k.Header(number)
	return &StreamWriter{out: out, buf: header, crc: Checksum(0, header)}
}

// Write implements io.Writer.
func (w *StreamWriter) Write(p []byte) (n int, err error) {
	for data := range slices.Chunk(p, BlockSize) {
		if err := w.writeBlock(data); err != nil {
			return n, err
		}
		n += len(data)
	}
	return n, nil
}

// Close ends the stream.
func (w *StreamWriter) Close() error { return w.writeBlock(nil) }

func (w *StreamWriter) writeBlock(data []byte) error {
	w.crc = Checksum(w.crc, data)
	block := binary.LittleEndian.AppendUint32(w.buf, uint32(len(data)))
	block = append(binary.LittleEndian.AppendUint32(block, w.crc), data...)
	w.buf = block[:0]
	_, err := w.out.Write(block)
	return err
}

// StreamReader reads a stream, and gives out only data whose checksum it has verified.
type StreamReader struct {
	in          io.Reader
	name        string
	start, next int64 // the offsets of the current block and of the next
	buf, data   []byte
	crc         uint32
	err         error
}

// NewStreamReader reads the header of the stream in, and returns its number too.
func (k Kind) NewStreamReader(in io.Reader, name string) (*StreamReader, uint64, error) {
	r := &StreamReader{in: in, name: name}
	header, err := r.fill(HeaderSize)
	if err != nil {
		return nil, 0, err
	}
	number, err := k.ParseHeader(name, header)
	r.crc = Checksum(0, header)
	return r, number, err
}

// Read implements io.Reader.
func (r *StreamReader) Read(p []byte) (int, error) {
	if len(r.data) == 0 && r.err == nil {
		r.data, r.err = r.readBlock()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, r.err
}

// Explain names the place of an error that came of the stream's content. If reading itself has
// failed, it returns that failure, which is the cause.
func (r *StreamReader) Explain(err error) error {
	switch {
	case r.err != nil && !errors.Is(r.err, io.EOF):
		return r.err
	case err == nil:
		return nil
	}
	return Locate(r.name, r.start, err)
}

func (r *StreamReader) readBlock() ([]byte, error) {
	r.start = r.next
	header, err := r.fill(blockHeaderSize)
	if err != nil {
		return nil, err
	}
	length, crc := binary.LittleEndian.Uint32(header), binary.LittleEndian.Uint32(header[4:])
	if length > BlockSize {
		return nil, Corrupt(r.name, r.start, "impossible block length")
	}
	data, err := r.fill(int(length))
	if err != nil {
		return nil, err
	}
	r.crc = Checksum(r.crc, data)
	if r.crc != crc {
		return nil, Corrupt(r.name, r.start, "checksum mismatch")
	}
	if length == 0 {
		return nil, io.EOF
	}
	return data, nil
}

func (r *StreamReader) fill(n int) ([]byte, error) {
	r.buf = slices.Grow(r.buf[:0], n)[:n]
	n, err := io.ReadFull(r.in, r.buf)
	r.next += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, Corrupt(r.name, r.next, "the data ends early")
	}
	return r.buf, err
}
