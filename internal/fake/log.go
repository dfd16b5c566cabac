package fake

import (
	"cmp"
	"slices"
	"time"

	"github.com/miniyt/miniyt/yt/yson"
)

// Call is a command that has ended. It holds neither the input nor the answer.
type Call struct {
	Command    string
	User       string
	Paths      []string
	Parameters string // text YSON, with secrets hidden
	Err        error
	Faulted    bool
	Duration   time.Duration
}

// The log is bounded, so that a server under test can run for days.
const (
	keptCalls     = 10000
	keptParameter = 4 << 10
)

func (c *Control) record(req *request, err error, faulted bool, took time.Duration) {
	text, _ := yson.Marshal(req.params) // they were decoded from YSON
	if len(text) > keptParameter {
		text = append(text[:keptParameter], "..."...)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.log) == keptCalls {
		c.log = c.log[1:]
	}
	c.log = append(c.log, Call{req.info.Name, cmp.Or(req.cmd.Request().User, "root"), req.paths, string(text), err, faulted, took})
}

// Calls returns the latest calls, in the order in which they ended.
func (c *Control) Calls() []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.log)
}
