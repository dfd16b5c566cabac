package remote

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"reflect"

	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// How much input is gathered before a request starts. An input that ends within it can be sent again.
const (
	streamHeadSize = 1 << 20
	rowsHeadSize   = 128 << 20 // of a dynamic table's rows and keys, which the caller has in memory anyway
)

// input is the body of a command. It is produced in the caller's goroutine, and only there.
type input struct {
	format   string
	produce  func() error // appends to head; io.EOF after the last piece
	head     bytes.Buffer
	headSize int
	ended    bool
	spent    bool // part of it has gone and was not kept
}

func newInput(envelope *command.Envelope, info *command.Info) (*input, error) {
	in := &input{format: "yson", headSize: streamHeadSize}
	if info.Input == command.Tabular && info.Name != "write_table" {
		in.headSize = rowsHeadSize
	}
	switch kind := info.Input; {
	case kind == command.Null:
		return nil, nil
	case kind == command.Tabular && envelope.Rows != nil:
		if err := in.takeRows(envelope.Rows); err != nil {
			return nil, err
		}
	case kind == command.Binary && envelope.Bytes != nil:
		in.produce = func() error {
			_, err := io.CopyN(&in.head, envelope.Bytes, 64<<10)
			return err
		}
	default:
		in.head.Write(envelope.Value)
		in.ended = true
	}
	return in, in.fill()
}

func (in *input) takeRows(rows row.Source) error {
	var stored *schema.Schema
	if options := typecheck.OptionsOf(rows); options != (typecheck.Options{}) && options != typecheck.Sent() {
		spec, err := formatWith(options)
		if err != nil {
			return err
		}
		in.format = string(spec)
	} else if stream, ok := rows.(row.Stream); ok && options != typecheck.Sent() {
		stored = stream.Schema()
	}
	f, err := format.Parse(yson.RawValue("yson"))
	if err != nil {
		return err
	}
	sink, err := f.NewWriter(&in.head, stored)
	in.produce = func() error {
		record, err := rows.Next()
		switch err {
		case nil:
			return sink.Write(record)
		case io.EOF:
			if err := sink.Close(); err != nil {
				return err
			}
		}
		return err
	}
	return err
}

// formatWith names YSON with those of the options that are set.
func formatWith(options typecheck.Options) ([]byte, error) {
	attributes, v := map[string]any{}, reflect.ValueOf(options)
	for _, field := range tags.Of(v.Type()).Fields {
		if value, _ := field.Get(v); !value.IsZero() {
			attributes[field.Name] = value.Interface()
		}
	}
	return yson.Marshal(&yson.ValueWithAttrs{Attrs: attributes, Value: "yson"})
}

func (in *input) fill() error {
	for !in.ended && in.head.Len() < in.headSize {
		if err := in.produce(); err == io.EOF {
			in.ended = true
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (in *input) replayable() bool { return !in.spent }

func (in *input) send(d *Driver, req *http.Request) (*http.Response, error) {
	req.Header.Set(httpwire.InputFormat, in.format)
	if !in.ended || in.head.Len() > 4<<10 && !d.coding.IsIdentity() {
		return in.stream(d, req)
	}
	req.ContentLength = int64(in.head.Len())
	if req.ContentLength > 0 {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(in.head.Bytes())), nil }
		req.Body, _ = req.GetBody()
	}
	return d.roundTrip(req)
}

// stream sends a chunked body. If the input fails, the body is cut short, which the proxy takes for
// a write to forget.
func (in *input) stream(d *Driver, req *http.Request) (*http.Response, error) {
	var (
		resp    *http.Response
		sendErr error
	)
	pr, pw := io.Pipe()
	defer pw.CloseWithError(context.Canceled) // for an input that panics
	req.Body = pr
	req.Header.Set("Content-Encoding", d.coding.Name())
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		resp, sendErr = d.roundTrip(req)
		if sendErr != nil || resp.StatusCode != http.StatusOK {
			pr.Close()
		}
	}()
	inputErr := in.pump(d.coding.NewWriter(pw))
	pw.CloseWithError(inputErr)
	<-answered
	if inputErr == nil {
		return resp, sendErr
	}
	if sendErr == nil {
		resp.Body.Close()
	}
	return nil, inputErr
}

// pump returns the errors of the input only. A failed write means that the request has ended, and
// its outcome says why.
func (in *input) pump(w io.WriteCloser) error {
	for {
		if _, err := w.Write(in.head.Bytes()); err != nil {
			return nil //nolint:nilerr // see above
		}
		if in.ended {
			_ = w.Close()
			return nil
		}
		in.spent = true
		in.head.Reset()
		if err := in.fill(); err != nil {
			return err
		}
	}
}
