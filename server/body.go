package server

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"github.com/miniyt/miniyt/yt/yterrors"
)

// body is the body of a request as it arrives. It fails if the peer stalls.
type body struct {
	server   *Server
	src      io.Reader
	conn     http.ResponseController
	err      error // what ended src
	refused  error // the limit that the body passed
	reserved int64 // of the server's allowance for bodies
}

func (s *Server) newBody(w http.ResponseWriter, r *http.Request) *body {
	b := &body{server: s, src: r.Body, conn: *http.NewResponseController(w)}
	if r.Body == nil || r.Body == http.NoBody {
		b.err = io.EOF
	}
	return b
}

// Read sets no deadline once src has ended: net/http is then watching the connection, and would
// take a timeout for the peer's going away.
func (b *body) Read(p []byte) (n int, err error) {
	if b.err != nil {
		return 0, b.err
	}
	_ = b.conn.SetReadDeadline(time.Now().Add(b.server.config.StallTimeout)) // not every writer has deadlines
	n, b.err = b.src.Read(p)
	return n, b.err
}

// drain reads what is left, or a client still sending would see a broken pipe instead of its error.
func (b *body) drain() {
	if b.err == nil && b.refused == nil {
		_, _ = io.CopyN(io.Discard, b, b.server.config.MaxUploadSize)
	}
}

func (b *body) release() { b.server.bodies.Release(b.reserved) }

// held limits a decoded body that will be kept in memory.
func (b *body) held(decoded io.Reader) *limitedBody {
	return &limitedBody{body: b, src: decoded, limit: b.server.config.MaxBodySize, held: true}
}

// streamed limits a decoded body that is stored as it comes.
func (b *body) streamed(decoded io.Reader) io.Reader {
	return &limitedBody{body: b, src: decoded, limit: b.server.config.MaxUploadSize}
}

// limitedBody is a decoded body, and a [format.Meter].
type limitedBody struct {
	body        *body
	src         io.Reader
	size, limit int64
	held        bool
}

// isEmpty looks ahead by a byte.
func (l *limitedBody) isEmpty() (bool, error) {
	var first [1]byte
	n, err := io.ReadFull(l.src, first[:])
	l.src = io.MultiReader(bytes.NewReader(first[:n]), l.src)
	if err == io.EOF {
		return true, nil
	}
	return false, err
}

func (l *limitedBody) Read(p []byte) (int, error) {
	b := l.body
	if b.refused != nil {
		return 0, b.refused
	}
	n, err := l.src.Read(p)
	l.size += int64(n)
	if l.size > l.limit {
		b.refused = refuse(http.StatusRequestEntityTooLarge, yterrors.CodeGeneric, "Request body is over the limit of %d bytes", l.limit)
	} else if l.held {
		b.reserve(l.size)
	}
	if b.refused != nil {
		return 0, b.refused
	}
	return n, err
}

// A large row or value is counted at several times its size, which is what decoding it can take.
const (
	largeRecord  = 1 << 20
	decodeGrowth = 8
)

// Holding implements [format.Meter]. A request counts for one body of the greatest size at most, so
// that it fits when it is alone.
func (l *limitedBody) Holding(bytes int) error {
	b := l.body
	if bytes > largeRecord {
		b.reserve(min(decodeGrowth*int64(bytes), b.server.config.MaxBodySize))
	}
	return b.refused
}

// reserve raises the request's share of the server's allowance to total, or refuses the request.
func (b *body) reserve(total int64) {
	switch {
	case total <= b.reserved:
	case b.server.bodies.Reserve(total - b.reserved):
		b.reserved = total
	default:
		b.refused = tooMany("Too many large requests at once: their bodies may take %d bytes", b.server.bodies.Limit())
	}
}
