// Package stream adapts readers of bytes.
package stream

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/base/parallel"
)

// WithContext returns a reader that fails once ctx has ended, so that a long copy ends with it.
func WithContext(ctx context.Context, r io.Reader) io.Reader { return contextReader{ctx, r} }

type contextReader struct {
	ctx context.Context
	in  io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}

// Produce returns a stream of what write writes, which ends with the error or the panic of write.
// Closing it waits for write to return.
func Produce(write func(io.Writer) error) io.ReadCloser {
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		var err error
		defer close(done)
		defer func() { w.CloseWithError(err) }()
		defer parallel.Recover(&err)
		err = write(w)
	}()
	return produced{r, done}
}

type produced struct {
	*io.PipeReader
	done chan struct{} // closed when the writer has ended
}

func (p produced) Close() error {
	err := p.PipeReader.Close()
	<-p.done
	return err
}
