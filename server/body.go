package server

import (
	"io"
	"net/http"
	"time"

	"github.com/miniyt/miniyt/internal/proxy/gate"
)

// body is the body of a request as it arrives. It fails if the peer stalls.
type body struct {
	limits *gate.Input
	config *Config
	src    io.Reader
	conn   http.ResponseController
	err    error // what ended src
}

func (s *Server) newBody(w http.ResponseWriter, r *http.Request) *body {
	b := &body{limits: s.gate.NewInput(), config: &s.config, src: r.Body, conn: *http.NewResponseController(w)}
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
	_ = b.conn.SetReadDeadline(time.Now().Add(b.config.StallTimeout)) // not every writer has deadlines
	n, b.err = b.src.Read(p)
	return n, b.err
}

// drain reads what is left, or a client still sending would see a broken pipe instead of its error.
func (b *body) drain() {
	if b.err == nil && b.limits.Refused() == nil {
		_, _ = io.CopyN(io.Discard, b, b.config.MaxUploadSize)
	}
}

func (b *body) release() { b.limits.Release() }

// held returns the body, undecoded, for a reader that keeps it in memory.
func (b *body) held() io.Reader { return b.limits.Held(b) }
