package fake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/proxy/httpwire"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Fault says which commands go wrong, and how. yttest.Fault documents the fields.
type Fault struct {
	Command string
	Path    ypath.Path
	Skip    int
	Times   int

	Delay            time.Duration
	Code             yterrors.ErrorCode
	Drop             bool
	LoseAnswer       bool
	AbortTransaction bool
}

// String names the commands that the fault is for.
func (f Fault) String() string {
	if f.Path == "" {
		return cmp.Or(f.Command, "any command")
	}
	return fmt.Sprintf("%s on %s", cmp.Or(f.Command, "any command"), f.Path)
}

// Rule is a fault that has been injected. The mutex of its control guards it.
type Rule struct {
	Fault
	control     *Control
	info        *command.Info // nil for any command
	seen, fired int
	removed     bool
}

// Inject adds a rule. Of the rules that match a command, the oldest with firings left takes it.
func (c *Control) Inject(f Fault) (*Rule, error) {
	r := &Rule{Fault: f, control: c, info: cmp.Or(command.Find(command.V4, f.Command), command.Find(command.V3, f.Command))}
	switch {
	case f.Command != "" && r.info == nil:
		return nil, errs.Generic("A fault names the unknown command %q", f.Command)
	case f.Skip < 0 || f.Delay < 0:
		return nil, errs.Generic("The fault for %v has a negative count or delay", f)
	case f.Delay == 0 && f.Code == 0 && !f.Drop && !f.LoseAnswer && !f.AbortTransaction:
		return nil, errs.Generic("The fault for %v does nothing", f)
	case f.Drop && (f.Code != 0 || f.LoseAnswer):
		return nil, errs.Generic("The fault for %v drops the connection, so it can have no code and no answer to lose", f)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rules = append(c.rules, r)
	return r, nil
}

// Fired returns how many commands the rule has taken.
func (r *Rule) Fired() int {
	r.control.mu.Lock()
	defer r.control.mu.Unlock()
	return r.fired
}

// Remove keeps the rule from taking any more.
func (r *Rule) Remove() {
	r.control.mu.Lock()
	defer r.control.mu.Unlock()
	r.removed = true
}

func (r *Rule) waitsForLocked(req *request) bool {
	return !r.removed && (r.Times < 0 || r.fired < max(r.Times, 1)) && (r.info == nil || r.info == req.info) &&
		(!r.AbortTransaction || !guid.GUID(req.transaction()).IsZero())
}

func (c *Control) match(ctx context.Context, req *request) *Rule {
	c.mu.Lock()
	byPath := slices.ContainsFunc(c.rules, func(r *Rule) bool { return r.Path != "" && r.waitsForLocked(req) })
	paths := c.pathsLocked(req)
	c.mu.Unlock()
	if byPath {
		paths = c.withIDsResolved(ctx, req, paths)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, r := range c.rules {
		// A batch has its parts' paths, but each part comes here by itself.
		if !r.waitsForLocked(req) || !within(string(r.Path), paths) || r.info == nil && req.info.Name == "execute_batch" {
			continue
		}
		r.seen++
		if r.seen > r.Skip {
			r.fired++
			return r
		}
	}
	return nil
}

// withIDsResolved adds the path of each #id, which is how the official clients read a table.
func (c *Control) withIDsResolved(ctx context.Context, req *request, given []string) []string {
	paths := slices.Clone(given)
	options := &yt.GetNodeOptions{TransactionOptions: &yt.TransactionOptions{TransactionID: req.transaction()}}
	for _, path := range given {
		var resolved string
		id, _, _ := strings.Cut(path, "/")
		if strings.HasPrefix(id, "#") && c.root.GetNode(ctx, ypath.Path(id+"/@path"), &resolved, options) == nil {
			paths = append(paths, resolved+path[len(id):])
		}
	}
	return paths
}

func (c *Control) runWithFault(ctx context.Context, req *request, r *Rule, run func() error) error {
	if r == nil {
		return run()
	}
	if err := c.pause(ctx, r.Delay); err != nil {
		return err
	}
	if r.AbortTransaction {
		if err := c.abort(ctx, req.transaction()); err != nil {
			return err
		}
	}
	switch {
	case r.LoseAnswer:
		_ = run() // its outcome is what gets lost
	case r.Code == 0 && !r.Drop:
		return run()
	}
	if r.Code != 0 {
		return yterrors.Errorf(r.Code, "Injected fault in %s", req.info.Name)
	}
	return yterrors.Errorf(yterrors.CodeTransportError, "Injected fault in %s: %w", req.info.Name, httpwire.ErrDropped)
}

// pause waits on the instance's clock, so that moving it cuts the wait short.
func (c *Control) pause(ctx context.Context, d time.Duration) error {
	if d == 0 {
		return nil
	}
	gate, timer := c.gateFor(d)
	defer timer.Stop()
	if err := gate.Wait(ctx); err != nil {
		return yterrors.Convert(err)
	}
	return nil
}

// Unused describes the rules that never fired and the holds that never held.
func (c *Control) Unused() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var unused []string
	for _, r := range c.rules {
		if r.fired == 0 {
			unused = append(unused, fmt.Sprintf("the fault for %v never fired", r.Fault))
		}
	}
	for _, a := range c.answers {
		if !a.used {
			unused = append(unused, fmt.Sprintf("no query took the answer for %q", a.Contains))
		}
	}
	for _, h := range c.holds {
		if !h.reached {
			unused = append(unused, fmt.Sprintf("no %s reached the hold on %s", h.stage, cmp.Or(h.path, "any path")))
		}
	}
	return unused
}
