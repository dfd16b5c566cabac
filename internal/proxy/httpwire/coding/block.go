package coding

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A z-* stream is a sequence of blocks:
//
//	+---------------+--------------------+---------+
//	| codec id, u16 | payload size, u64  | payload |    little-endian
//	+---------------+--------------------+---------+
//
// It ends with a block that decodes to nothing. Each block is decoded by its own id, whatever the
// HTTP header named.
const blockHeaderSize = 2 + 8

// MaxBlockSize bounds one block of a z-* stream, before and after decoding.
const MaxBlockSize = 32 << 20

// writtenBlockSize is well under the size at which the Go SDK refuses a block.
const writtenBlockSize = 1 << 20

type blockReader struct {
	src     io.Reader
	payload bytes.Buffer
	block   []byte
	unread  []byte
}

func newBlockReader(r *bufio.Reader) (io.Reader, error) { return &blockReader{src: r}, nil }

func (r *blockReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if err := r.nextBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// nextBlock returns io.EOF for the end block, and for nothing else.
func (r *blockReader) nextBlock() error {
	codec, err := r.readPayload()
	if err != nil {
		return unexpectedEOF(err)
	}
	if r.payload.Len() == 0 { // the Python client's spelling of the end
		return io.EOF
	}
	size, data, err := codec.split(r.payload.Bytes())
	switch {
	case err != nil:
		return err
	case size == 0:
		return io.EOF
	case size > MaxBlockSize:
		return blockTooLarge(size)
	}
	r.block = slices.Grow(r.block[:0], int(size))[:size]
	if err := codec.decode(r.block, data); err != nil {
		return unexpectedEOF(err)
	}
	r.unread = r.block
	return nil
}

func (r *blockReader) readPayload() (*blockCodec, error) {
	var header [blockHeaderSize]byte
	if _, err := io.ReadFull(r.src, header[:]); err != nil {
		return nil, err
	}
	id, size := binary.LittleEndian.Uint16(header[:]), binary.LittleEndian.Uint64(header[2:])
	codec := blockCodecByID(id)
	if codec == nil {
		return nil, fmt.Errorf("unknown block codec %d", id)
	}
	if size > MaxBlockSize {
		return nil, blockTooLarge(size)
	}
	r.payload.Reset()
	_, err := io.CopyN(&r.payload, r.src, int64(size))
	return codec, err
}

func blockTooLarge(size uint64) error {
	return fmt.Errorf("a block of %d bytes is over the limit of %d", size, MaxBlockSize)
}

type blockWriter struct {
	dst     io.Writer
	codec   *blockCodec
	pending []byte
	encoded []byte
}

func (c *blockCodec) newWriter(w io.Writer) io.WriteCloser { return &blockWriter{dst: w, codec: c} }

func (w *blockWriter) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		n := min(len(p)-written, writtenBlockSize-len(w.pending))
		w.pending = append(w.pending, p[written:written+n]...)
		written += n
		if len(w.pending) == writtenBlockSize {
			err = w.writeBlock()
		}
	}
	return written, err
}

func (w *blockWriter) Close() error {
	if len(w.pending) > 0 {
		if err := w.writeBlock(); err != nil {
			return err
		}
	}
	return w.writeBlock()
}

func (w *blockWriter) writeBlock() error {
	block := binary.LittleEndian.AppendUint16(w.encoded[:0], w.codec.id)
	block, err := w.codec.appendPayload(binary.LittleEndian.AppendUint64(block, 0), w.pending)
	if err != nil {
		return err
	}
	binary.LittleEndian.PutUint64(block[2:], uint64(len(block)-blockHeaderSize))
	w.encoded, w.pending = block, w.pending[:0]
	_, err = w.dst.Write(block)
	return err
}
