package client

import (
	"bytes"
	"cmp"
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// fileBufferSize is how much a fileWriter gathers before it hands data over.
const fileBufferSize = 256 << 10

// fileWriter turns writes into the input of one command. A small file is sent whole by Close; a
// larger one streams through a pipe to a goroutine that runs the command.
type fileWriter struct {
	ctx  context.Context
	send func(content io.Reader) error

	buf    []byte
	pipe   *io.PipeWriter
	done   chan error // takes the command's outcome
	closed bool
	err    error
}

func (w *fileWriter) Write(p []byte) (int, error) {
	if w.closed {
		return 0, cmp.Or(w.err, error(errs.Generic("The file writer is closed")))
	}
	if len(w.buf)+len(p) <= fileBufferSize {
		w.buf = append(w.buf, p...)
		return len(p), nil
	}
	if w.pipe == nil {
		w.start()
	}
	for _, data := range [][]byte{w.buf, p} {
		if _, err := w.pipe.Write(data); err != nil {
			return 0, cmp.Or(w.Close(), err)
		}
	}
	w.buf = w.buf[:0]
	return len(p), nil
}

func (w *fileWriter) start() {
	content, pipe := io.Pipe()
	send, done := w.send, make(chan error, 1) // the goroutine must not keep w reachable
	w.pipe, w.done = pipe, done
	ctx, cancel := whileReachable(w.ctx, w)
	stop := context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })
	go func() {
		err := send(content)
		stop()
		cancel()
		content.CloseWithError(err)
		done <- err
	}()
}

func (w *fileWriter) Close() error {
	switch {
	case w.closed:
	case w.pipe == nil:
		w.err = w.send(bytes.NewReader(w.buf))
	default:
		_, err := w.pipe.Write(w.buf)
		// A cancelled write must not end as a complete one would, even if AfterFunc has yet to run.
		w.pipe.CloseWithError(cmp.Or(w.ctx.Err(), err))
		w.err = <-w.done
	}
	w.closed, w.buf = true, nil
	return w.err
}
