package fake

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/proxy/remote"
)

// maxAttempts is about as many as a dialled client makes in its 30 seconds.
const maxAttempts = 18

type batchPartKey struct{}

// retries reports whether the control stands in for the retries of a dialled client, so that a fault
// has the same outcome in process. That client sends no part of a batch again by itself.
func retries(ctx context.Context, req *request) bool {
	return !req.cmd.Request().Proxied && ctx.Value(batchPartKey{}) == nil && remote.Repeatable(req.cmd)
}

// execution runs a command at most once, however many attempts reach it: each later one gets the
// first answer, as it would by a mutation id.
type execution struct {
	work func() error
	ran  bool
	err  error
}

func (e *execution) run() error {
	if !e.ran {
		e.ran, e.err = true, e.work()
	}
	return e.err
}

// dropAnswer closes the stream of a command that has succeeded in vain.
func (e *execution) dropAnswer(req *request) {
	if stream, ok := req.cmd.Answer().(io.Closer); ok && e.ran && e.err == nil {
		_ = stream.Close() // nobody is left to tell
	}
}
