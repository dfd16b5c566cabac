package gate

import (
	"io"

	"github.com/miniyt/miniyt/yt/yterrors"
)

// Input keeps the data of one request within the limits. One goroutine uses it at a time.
type Input struct {
	gate     *Gate
	refused  error // the limit that the data passed
	reserved int64 // of the gate's allowance for bodies
}

// NewInput returns the input of a request. The caller must [Input.Release] it.
func (g *Gate) NewInput() *Input { return &Input{gate: g} }

// Release gives back the request's share of the allowance.
func (in *Input) Release() { in.gate.bodies.Release(in.reserved) }

// Refused returns the [Refusal] that ended the data, if any.
func (in *Input) Refused() error { return in.refused }

// Held limits decoded data that will be kept in memory.
func (in *Input) Held(decoded io.Reader) io.Reader {
	return &limitedReader{input: in, src: decoded, limit: in.gate.config.MaxBodySize, held: true}
}

// Streamed limits decoded data that is stored as it comes.
func (in *Input) Streamed(decoded io.Reader) io.Reader {
	return &limitedReader{input: in, src: decoded, limit: in.gate.config.MaxUploadSize}
}

// Hold counts more bytes that the request is about to keep in memory, for a protocol that knows the sizes.
func (in *Input) Hold(size int64) error {
	if limit := in.gate.config.MaxBodySize; size > limit-in.reserved {
		in.refused = refuse(TooLarge, yterrors.CodeGeneric, "The message is over the limit of %d bytes", limit)
	} else {
		in.reserve(in.reserved + size)
	}
	return in.refused
}

// reserve raises the request's share of the allowance to total, or refuses the request.
func (in *Input) reserve(total int64) {
	bodies := in.gate.bodies
	switch {
	case total <= in.reserved:
	case bodies.Reserve(total - in.reserved):
		in.reserved = total
	default:
		in.refused = busy("Too many large requests at once: their bodies may take %d bytes", bodies.Limit())
	}
}

// limitedReader is decoded data, and a format.Meter.
type limitedReader struct {
	input       *Input
	src         io.Reader
	size, limit int64
	held        bool
}

func (l *limitedReader) Read(p []byte) (int, error) {
	in := l.input
	if in.refused != nil {
		return 0, in.refused
	}
	n, err := l.src.Read(p)
	l.size += int64(n)
	if l.size > l.limit {
		in.refused = refuse(TooLarge, yterrors.CodeGeneric, "Request body is over the limit of %d bytes", l.limit)
	} else if l.held {
		in.reserve(l.size)
	}
	if in.refused != nil {
		return 0, in.refused
	}
	return n, err
}

// A large row or value is counted at several times its size, which is what decoding it can take.
const (
	largeRecord  = 1 << 20
	decodeGrowth = 8
)

// Holding implements format.Meter. A request counts for one body of the greatest size at most, so
// that it fits when it is alone.
func (l *limitedReader) Holding(bytes int) error {
	in := l.input
	if bytes > largeRecord {
		in.reserve(min(decodeGrowth*int64(bytes), in.gate.config.MaxBodySize))
	}
	return in.refused
}
