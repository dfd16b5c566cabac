package fake

import (
	"time"

	"github.com/miniyt/miniyt/internal/base/clock"
	"github.com/miniyt/miniyt/internal/engine"
)

// Hold keeps a stage waiting until it is released. The mutex of its control guards it.
type Hold struct {
	control           *Control
	stage             engine.Stage
	path              string
	gate              engine.Gate
	reached, released bool
}

// Hold holds back a stage for the tables at or below path, or for all if path is empty.
func (c *Control) Hold(stage engine.Stage, path string) *Hold {
	h := &Hold{control: c, stage: stage, path: path}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holds = append(c.holds, h)
	return h
}

// Release lets the held work go on, and holds no more.
func (h *Hold) Release() {
	h.control.mu.Lock()
	h.released = true
	h.control.mu.Unlock()
	h.gate.Open()
}

// longestHostileDelay is short beside a test, and long beside one command.
const longestHostileDelay = 20 * time.Millisecond

// Gate implements [engine.Mischief].
func (c *Control) Gate(stage engine.Stage, paths ...string) *engine.Gate {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, h := range c.holds {
		if h.stage == stage && !h.released && within(h.path, paths) {
			h.reached = true
			return &h.gate
		}
	}
	if c.dice == nil {
		return nil
	}
	const half = longestHostileDelay / 2
	gate, _ := c.gateFor(half + time.Duration(c.dice.Int64N(int64(half))))
	return gate
}

func (c *Control) gateFor(d time.Duration) (*engine.Gate, *clock.Timer) {
	gate := new(engine.Gate)
	return gate, c.engine.Clock().After(d, gate.Open)
}
