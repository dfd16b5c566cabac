package rpc

import (
	"io"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire"
)

// blockSize is the size at which an attachment of a stream is sent.
const blockSize = 256 << 10

// sendBytes streams a result. Its response parameters go first, if the method has a message for them.
func (c *call) sendBytes(result *command.Bytes) error {
	if err := c.stream.expectEnd(); err != nil {
		return err
	}
	if shape := c.method.Output(); shape.Fields().Len() > 0 {
		meta, err := rpcwire.FromValue(shape, result.Parameters)
		if err != nil {
			return err
		}
		if err := c.stream.send(rpcwire.Marshal(meta)); err != nil {
			return err
		}
	}
	if _, err := io.CopyBuffer(streamWriter{c.stream}, struct{ io.Reader }{result}, make([]byte, blockSize)); err != nil {
		return err
	}
	return c.stream.send(nil)
}

type streamWriter struct{ stream *stream }

func (w streamWriter) Write(p []byte) (int, error) { return len(p), w.stream.send(p) }

func receiveFile(c *call, cmd *command.WriteFile) error {
	opened := false
	cmd.Bytes = &pieceReader{next: func() ([]byte, error) {
		// The client sends nothing until the server's stream has ended, which says that the file is open.
		if !opened {
			opened = true
			if err := c.stream.send(nil); err != nil {
				return nil, err
			}
		}
		return c.stream.receive()
	}}
	return nil
}

// pieceReader reads the pieces that next gives, up to its first error.
type pieceReader struct {
	next  func() ([]byte, error)
	piece []byte
	err   error
}

func (r *pieceReader) Read(p []byte) (int, error) {
	for len(r.piece) == 0 && r.err == nil {
		r.piece, r.err = r.next()
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.piece)
	r.piece = r.piece[n:]
	return n, nil
}
