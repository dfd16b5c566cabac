package scheduler

import (
	"slices"
	"sync"
)

// contextSize is how much of its latest input a job's context holds.
const contextSize = 1 << 20

// capture keeps a bounded piece of a stream. It is safe for concurrent use.
type capture struct {
	mu   sync.Mutex
	data []byte
}

func (c *capture) size() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.data)
}

func (c *capture) bytes() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.data)
}

// head is a writer that keeps the first bytes, and drops the rest.
type head struct {
	*capture
	limit int
}

func (h head) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.data = append(h.data, p[:min(len(p), h.limit-len(h.data))]...)
	return len(p), nil
}

// tail is a writer that keeps the last bytes: at most contextSize, and at least half as many.
type tail struct{ *capture }

func (t tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := p[max(0, len(p)-contextSize/2):]
	if len(last) < len(p) {
		t.data = t.data[:0]
	} else if len(t.data)+len(p) > contextSize {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-contextSize/2:])]
	}
	t.data = append(t.data, last...)
	return len(p), nil
}
