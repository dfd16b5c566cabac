package yttest

import (
	"context"
	"time"

	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/fake"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Always is the [Fault.Times] of a fault that fires on every matching command.
const Always = -1

// Fault says which commands go wrong, and how. It needs at least one effect. The parts of a batch
// count as commands.
//
// A client in process meets a fault as one from [miniyt.Dial] does: after a lost connection or the code
// of an outage, it repeats a command if that is safe. To make such a call fail, set Times to [Always].
type Fault struct {
	// Command is a name of API v3 or v4, such as "insert_rows". The empty one matches every command.
	Command string
	// Path matches a command that names this node or one below it, in a parameter, a query or a spec.
	// A commit, an abort or a ping names what its transaction has changed. The empty path matches every command.
	Path ypath.Path
	// Skip is how many matching commands pass first.
	Skip int
	// Times is how many then go wrong: one if zero, or [Always].
	Times int

	// Delay comes before anything else. It runs on the cluster's clock.
	Delay time.Duration
	// Code fails the command with this code, without running it.
	Code yterrors.ErrorCode
	// Drop closes the connection without running the command. A call that fails by it gives code 100.
	Drop bool
	// LoseAnswer runs the command, and then fails it as Drop does, or with Code if that is set.
	LoseAnswer bool
	// AbortTransaction aborts the transaction that the command runs in, pings or commits, just before
	// it, so that its locks are lost. Commands outside transactions do not match.
	AbortTransaction bool
}

// Rule is an injected fault.
type Rule struct{ rule *fake.Rule }

// Inject makes commands go wrong, whichever client sends them. If several rules match a command, the
// oldest takes it. A rule that never fires fails the test.
func (c *Cluster) Inject(f Fault) *Rule {
	c.t.Helper()
	rule, err := c.control.Inject(fake.Fault(f))
	c.check(err)
	return &Rule{rule}
}

// Fired returns how many commands have gone wrong by this rule.
func (r *Rule) Fired() int { return r.rule.Fired() }

// Remove ends the rule.
func (r *Rule) Remove() { r.rule.Remove() }

// LoseLocks aborts the master transactions that hold locks on a node, as a cluster does when their
// pings stop arriving. It fails the test if there are none.
func (c *Cluster) LoseLocks(path ypath.Path) {
	c.t.Helper()
	c.check(c.control.LoseLocks(context.Background(), path))
}

// HoldMounts makes each later mount of a table at or below path succeed, but leave the table in a
// transient state until release is called. A hold that nothing reaches fails the test.
func (c *Cluster) HoldMounts(path ypath.Path) (release func()) {
	return c.control.Hold(engine.StageMount, string(path)).Release
}

// HoldOperations keeps each later operation with a table at or below path from starting jobs until
// release is called. The empty path holds every operation. A hold that nothing reaches fails the test.
func (c *Cluster) HoldOperations(path ypath.Path) (release func()) {
	return c.control.Hold(engine.StageOperation, string(path)).Release
}

// HoldReplication keeps the asynchronous replicas of the replicated tables at or below path behind
// until release is called. A hold that nothing reaches fails the test.
func (c *Cluster) HoldReplication(path ypath.Path) (release func()) {
	return c.control.Hold(engine.StageReplication, string(path)).Release
}
