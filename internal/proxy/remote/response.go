package remote

import (
	"io"
	"net/http"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/internal/proxy/httpwire/coding"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// maxSmallBody bounds what is read of an error or a list of proxies.
const maxSmallBody = 4 << 20

// receive fills in the command's result. It closes the response, or hands it to a stream.
func (c *call) receive(resp *http.Response) error {
	if resp.StatusCode/100 != 2 || resp.Header[httpwire.Error] != nil {
		defer resp.Body.Close()
		return c.refusal(resp)
	}
	b, params, err := openBody(resp)
	if err != nil {
		resp.Body.Close()
		return err
	}
	switch result := c.cmd.Answer().(type) {
	case *command.Rows:
		*result = command.Rows{Stream: &rows{b, format.NewResponseReader(b)}, Parameters: params}
		return nil
	case *command.Bytes:
		*result = command.Bytes{ReadCloser: b, Parameters: params}
		return nil
	}
	defer b.Close()
	answer, err := io.ReadAll(b)
	if err != nil {
		return err
	}
	if err := c.version.UnmarshalAnswer(c.cmd, answer); err != nil {
		return errs.Generic("Malformed answer to %s: %w", c.info.Name, err)
	}
	return nil
}

func (c *call) refusal(resp *http.Response) error {
	status := resp.StatusCode
	if status == http.StatusNotFound && c.info.Extra {
		return yterrors.Errorf(yterrors.CodeNoSuchMethod,
			"The server has no command %s: it is an extension of miniyt, which a YTsaurus cluster lacks", c.info.Name)
	}
	// The header may be abridged, so the body comes first.
	text, _ := io.ReadAll(io.LimitReader(resp.Body, maxSmallBody))
	err := httpwire.UnmarshalError(string(text))
	if err == nil {
		err = httpwire.UnmarshalError(resp.Header.Get(httpwire.Error))
	}
	fromProxy := err != nil
	if !fromProxy {
		err = errs.Generic("%s answered HTTP status %d: %.200q", resp.Request.URL.Host, status, text)
	}
	switch {
	case status == http.StatusTooManyRequests:
		return yterrors.Errorf(yterrors.CodeRPCRequestQueueSizeLimitExceeded, "The proxy is busy: %w", turnedAway{err})
	case status == http.StatusServiceUnavailable && isRefusalToStart(yterrors.Convert(err).Code):
		return turnedAway{err}
	case status == http.StatusServiceUnavailable || status >= http.StatusInternalServerError && !fromProxy:
		return yterrors.Errorf(yterrors.CodeUnavailable, "The proxy is unavailable: %w", err)
	}
	return err
}

// isRefusalToStart reports whether a proxy gives a code, with status 503, before it runs anything: it is
// banned, or has too many requests.
func isRefusalToStart(code yterrors.ErrorCode) bool {
	return code == yterrors.CodeProxyBanned || code == yterrors.CodeRPCRequestQueueSizeLimitExceeded
}

// body is a decoded answer. It ends with the error in the trailers, if there is one.
type body struct {
	resp    *http.Response
	decoded io.Reader
	failure error // of the transport or from the trailers, before any decoder wrapped it
}

func openBody(resp *http.Response) (b *body, params map[string]any, err error) {
	encoding, ok := coding.Lookup(resp.Header.Get("Content-Encoding"))
	if !ok {
		return nil, nil, errs.Generic("The answer has the unknown encoding %q", resp.Header.Get("Content-Encoding"))
	}
	if text := resp.Header.Get(httpwire.ResponseParameters); text != "" {
		if err := yson.Unmarshal([]byte(text), &params); err != nil {
			return nil, nil, errs.Generic("Malformed response parameters: %w", err)
		}
	}
	b = &body{resp: resp}
	b.decoded = encoding.NewReader((*rawBody)(b))
	return b, params, nil
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.decoded.Read(p)
	return n, b.explain(err)
}

// explain replaces a decoder's complaint about a cut stream by the reason for the cut.
func (b *body) explain(err error) error {
	if err != nil && b.failure != nil {
		return b.failure
	}
	return err
}

func (b *body) Close() error { return b.resp.Body.Close() }

type rawBody body

func (b *rawBody) Read(p []byte) (int, error) {
	if b.failure != nil {
		return 0, b.failure
	}
	n, err := b.resp.Body.Read(p)
	switch req := b.resp.Request; {
	case err == nil:
		return n, nil
	case err != io.EOF && req.Context().Err() != nil:
		b.failure = yterrors.Convert(req.Context().Err())
	case err != io.EOF:
		b.failure = transportError(req.URL.Host, err)
	case b.resp.Trailer.Get(httpwire.Error) == "":
		return n, io.EOF
	default:
		b.failure = trailerError(b.resp.Trailer.Get(httpwire.Error))
	}
	return n, b.failure
}

func trailerError(text string) error {
	if err := httpwire.UnmarshalError(text); err != nil {
		return err
	}
	return errs.Generic("The answer ends with the malformed error %.200q", text)
}

// rows is a tabular answer. Its values are spelt as a cluster shows them, which needs no schema.
type rows struct {
	*body
	source row.Source
}

func (r *rows) Next() (*row.Record, error) {
	record, err := r.source.Next()
	return record, r.explain(err)
}

func (*rows) Schema() *schema.Schema { return nil }
