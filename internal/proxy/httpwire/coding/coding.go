// Package coding implements the HTTP content encodings of the YTsaurus proxy protocol, for the
// server and the remote driver alike: identity, gzip, deflate, br and the z-* block streams.
package coding

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
)

// Identity is the name of the encoding that changes nothing.
const Identity = "identity"

// Coding is one content encoding. The zero value is identity.
type Coding struct {
	name      string
	newReader func(*bufio.Reader) (io.Reader, error)
	newWriter func(io.Writer) io.WriteCloser
}

// Lookup finds the encoding that a Content-Encoding header names. The empty name is identity.
func Lookup(name string) (Coding, bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	switch name {
	case "", Identity:
		return Coding{}, true
	case "gzip", "x-gzip":
		return Coding{name, newDeflateReader, gzipWriters.get}, true
	case "deflate":
		return Coding{name, newDeflateReader, zlibWriters.get}, true
	case "br":
		return Coding{name, newBrotliReader, brotliWriters.get}, true
	}
	if codec := blockCodecByName(name); codec != nil {
		return Coding{name, newBlockReader, codec.newWriter}, true
	}
	return Coding{}, false
}

// Negotiate picks the first supported encoding of an Accept-Encoding header. As on a cluster,
// weights do not reorder the list, though a weight of zero rules its encoding out.
func Negotiate(header string) (Coding, bool) {
	for item := range strings.SplitSeq(header, ",") {
		name, weight, _ := strings.Cut(item, ";")
		if q, ok := strings.CutPrefix(strings.TrimSpace(weight), "q="); ok && strings.Trim(q, "0.") == "" {
			continue
		}
		if c, ok := Lookup(name); ok || strings.TrimSpace(name) == "*" {
			return c, true
		}
	}
	return Coding{}, false
}

// Name returns the encoding's name as the peer spelt it, which is what the Go SDK expects back.
func (c Coding) Name() string {
	if c.IsIdentity() {
		return Identity
	}
	return c.name
}

// IsIdentity reports whether the encoding changes nothing.
func (c Coding) IsIdentity() bool { return c.name == "" }

// NewReader decodes r. The result ends only where both the encoded stream and r end, so a body cut
// short, or one with bytes to spare, is an error. An empty r decodes to nothing.
func (c Coding) NewReader(r io.Reader) io.Reader {
	if c.IsIdentity() {
		return r
	}
	return &reader{coding: c, src: bufio.NewReader(r)}
}

// NewWriter encodes into w. Close ends the encoded stream, leaves w open, and must be called at
// most once.
func (c Coding) NewWriter(w io.Writer) io.WriteCloser {
	if c.IsIdentity() {
		return nopCloser{w}
	}
	return c.newWriter(w)
}

type nopCloser struct{ io.Writer }

func (nopCloser) Close() error { return nil }

var errTrailingBytes = errors.New("bytes follow the end of the stream")

type reader struct {
	coding  Coding
	src     *bufio.Reader
	decoded io.Reader // made on the first Read, because making it blocks on the header
	err     error
}

func (r *reader) Read(p []byte) (n int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	n, err = r.read(p)
	if err != nil && err != io.EOF {
		err = fmt.Errorf("decoding %s: %w", r.coding.name, err)
	}
	r.err = err
	return n, err
}

func (r *reader) read(p []byte) (n int, err error) {
	if r.decoded == nil {
		if _, err = r.src.Peek(1); err != nil {
			return 0, err
		}
		if r.decoded, err = r.coding.newReader(r.src); err != nil {
			return 0, unexpectedEOF(err)
		}
	}
	n, err = r.decoded.Read(p)
	if err != io.EOF {
		return n, err
	}
	if _, err = r.src.Peek(1); err == nil {
		err = errTrailingBytes
	}
	return n, err
}

func unexpectedEOF(err error) error {
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}

// newDeflateReader tells gzip from zlib by the first byte: the Python client labels a zlib stream
// "gzip", and a cluster accepts either under both names.
func newDeflateReader(r *bufio.Reader) (io.Reader, error) {
	if first, _ := r.Peek(1); first[0] == 0x1f {
		return gzip.NewReader(r)
	}
	return zlib.NewReader(r)
}

func newBrotliReader(r *bufio.Reader) (io.Reader, error) { return brotli.NewReader(r), nil }

// Answers are compressed as they stream, usually to a near peer, so speed matters more than size.
var (
	gzipWriters = writerPool{make: func() compressor {
		w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // fails only on a bad level
		return w
	}}
	zlibWriters = writerPool{make: func() compressor {
		w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // fails only on a bad level
		return w
	}}
	brotliWriters = writerPool{make: func() compressor { return brotli.NewWriterLevel(nil, 1) }}
)

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// writerPool reuses compressors, whose tables cost more to allocate than a small answer to compress.
type writerPool struct {
	make func() compressor
	pool sync.Pool
}

func (p *writerPool) get(w io.Writer) io.WriteCloser {
	c, ok := p.pool.Get().(compressor)
	if !ok {
		c = p.make()
	}
	c.Reset(w)
	return &pooledWriter{c, p}
}

type pooledWriter struct {
	compressor
	home *writerPool
}

func (w *pooledWriter) Close() error {
	err := w.compressor.Close()
	w.home.pool.Put(w.compressor)
	w.compressor = nil
	return err
}
