package server

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/internal/proxy/httpwire/coding"
)

func (c *call) writeResult(cmd command.Command, f *format.Format) (err error) {
	c.out.mediaType = c.output.mediaType()
	switch result := cmd.Answer().(type) {
	case *command.Rows:
		defer result.Close()
		c.out.params, err = c.headerFormat.write(result.Parameters)
		if err != nil {
			return err
		}
		return c.writeRows(f, result.Stream)
	case *command.Bytes:
		defer result.Close()
		c.out.mediaType = octetStream
		c.out.params, err = c.headerFormat.write(result.Parameters)
		if err != nil {
			return err
		}
		_, err = io.Copy(&c.out, result.ReadCloser)
		return err
	}
	node, err := c.version.MarshalAnswer(cmd)
	if node == nil || err != nil {
		return err
	}
	return f.WriteNode(&c.out, node)
}

func (c *call) writeRows(f *format.Format, rows row.Stream) (err error) {
	var sink *format.Writer
	if c.info.Streams {
		sink, err = f.NewWriter(&c.out, rows.Schema())
	} else {
		sink, err = f.NewRowsetWriter(&c.out, rows.Schema())
	}
	if err != nil {
		return err
	}
	if err := sink.Copy(rows); err != nil {
		return err
	}
	return sink.Close()
}

// heldBack is how much of an answer waits before its status is sent. An error within it is an
// ordinary one, which matters to the clients that cannot see trailers.
const heldBack = 256 << 10

// fitsBuffer is an answer that net/http takes without blocking, so it is spared the cost of a deadline.
const fitsBuffer = 1 << 10

// response is the successful answer of a command.
type response struct {
	w         http.ResponseWriter
	conn      *http.ResponseController
	stall     time.Duration
	coding    coding.Coding
	mediaType string
	params    string

	held    []byte
	encoder io.WriteCloser // nil until the status is sent
	ended   bool
}

func (r *response) started() bool { return r.encoder != nil }

func (r *response) Write(p []byte) (int, error) {
	if !r.started() {
		if len(r.held)+len(p) <= heldBack {
			r.held = append(r.held, p...)
			return len(p), nil
		}
		r.w.Header().Set("Trailer", httpwire.Error+", "+httpwire.ResponseCode+", "+httpwire.ResponseMessage)
		if err := r.start(); err != nil {
			return 0, err
		}
	}
	return r.encoder.Write(p)
}

func (r *response) start() error {
	h := r.w.Header()
	h["Content-Type"] = []string{r.mediaType}
	if r.params != "" {
		h[httpwire.ResponseParameters] = []string{r.params}
	}
	if !r.coding.IsIdentity() {
		h["Content-Encoding"] = []string{r.coding.Name()}
	}
	r.w.WriteHeader(http.StatusOK)
	if r.ended && len(r.held) <= fitsBuffer {
		r.encoder = r.coding.NewWriter(r.w)
	} else {
		r.encoder = r.coding.NewWriter((*peer)(r))
	}
	_, err := r.encoder.Write(r.held)
	return err
}

func (r *response) finish() error {
	r.ended = true
	if !r.started() {
		if r.coding.IsIdentity() {
			r.w.Header()["Content-Length"] = []string{strconv.Itoa(len(r.held))}
		}
		if err := r.start(); err != nil {
			return err
		}
	}
	return r.encoder.Close()
}

// fail reports an error that comes after the status: in trailers, or at the end of the body.
func (r *response) fail(err error, intoBody bool) {
	if r.ended { // the peer has gone
		return
	}
	_, tree := classify(err)
	if intoBody {
		rule := "\n" + strings.Repeat("=", 80) + "\n"
		text := bytes.NewBufferString(rule)
		_ = json.Indent(text, []byte(httpwire.MarshalError(tree)), "", "    ") // the JSON is ours
		_, _ = r.encoder.Write(append(text.Bytes(), rule...))                  // the peer may have gone
	}
	_ = r.finish() // likewise
	setErrorHeaders(r.w.Header(), tree, maxErrorTrailer)
}

// peer writes to the connection, and gives up on a client that has stopped reading.
type peer response

func (p *peer) Write(data []byte) (written int, err error) {
	const piece = 64 << 10
	// Not every writer has deadlines. HTTP/2 enforces one between writes too, so it is lifted.
	defer p.conn.SetWriteDeadline(time.Time{}) //nolint:errcheck
	for written < len(data) && err == nil {
		var n int
		_ = p.conn.SetWriteDeadline(time.Now().Add(p.stall))
		n, err = p.w.Write(data[written:min(written+piece, len(data))])
		written += n
	}
	return written, err
}
