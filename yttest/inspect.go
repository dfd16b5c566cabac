package yttest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/fake/fixture"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Call is a command that has ended. It holds neither the input nor the answer.
type Call struct {
	Command    string // its name in API v4
	User       string
	Paths      []string // that it names, without attributes
	Parameters string   // text YSON, with secrets hidden
	Err        error
	Faulted    bool // a [Rule] took it
	Duration   time.Duration
}

// String describes the call on one line.
func (c Call) String() string {
	text := fmt.Sprintf("%s: %s %s", c.User, c.Command, c.Parameters)
	if c.Faulted {
		text += " (injected fault)"
	}
	if c.Err != nil {
		text += " -> " + c.Err.Error()
	}
	return text
}

// Calls returns the last 10,000 calls of all clients, in the order in which they ended. Of the
// successful pings of a transaction it has only the first.
func (c *Cluster) Calls() []Call {
	var calls []Call
	for _, call := range c.control.Calls() {
		calls = append(calls, Call(call))
	}
	return calls
}

// Transaction is a master or tablet transaction that a client started.
type Transaction struct {
	ID      yt.TxID
	Tablet  bool
	User    string
	Title   string
	Started time.Time
}

// OpenTransactions returns those that have not been committed, been aborted or expired, oldest
// first. The test's log gets the ones that are left when it ends.
func (c *Cluster) OpenTransactions() []Transaction {
	var open []Transaction
	for _, t := range c.control.OpenTransactions(context.Background()) {
		open = append(open, Transaction(t))
	}
	return open
}

const shownCalls = 100

func (c *Cluster) report() {
	c.t.Helper()
	for _, unused := range c.control.Unused() {
		c.t.Errorf("yttest: %s", unused)
	}
	for _, t := range c.control.LeftOpen(context.Background()) {
		c.t.Logf("yttest: transaction left open: %+v", t)
	}
	if !c.t.Failed() {
		return
	}
	calls := c.Calls()
	shown := calls[max(0, len(calls)-shownCalls):]
	var text strings.Builder
	for _, call := range shown {
		fmt.Fprintf(&text, "\n%v", call)
	}
	c.t.Logf("yttest: the last %d of %d calls:%s", len(shown), len(calls), text.String())
}

// Dump describes a subtree in text that depends only on its content: paths, types, user attributes,
// ACLs, schemas, values, rows and files. It has no ids, times or revisions.
func (c *Cluster) Dump(path ypath.Path) string {
	c.t.Helper()
	text, err := fixture.Dump(context.Background(), c.control.Unseen(), path)
	c.check(err)
	return text
}

const updateVariable = "MINIYT_UPDATE"

// Golden fails the test unless the [Cluster.Dump] of path is the content of a file. If MINIYT_UPDATE
// is 1, it writes the file instead.
func (c *Cluster) Golden(path ypath.Path, file string) {
	c.t.Helper()
	got := c.Dump(path)
	if os.Getenv(updateVariable) == "1" {
		c.check(os.MkdirAll(filepath.Dir(file), 0o777))
		c.check(os.WriteFile(file, []byte(got), 0o666))
		return
	}
	content, err := os.ReadFile(file)
	if err != nil {
		c.t.Errorf("yttest: %v; write it with %s=1", err, updateVariable)
		return
	}
	// Git may check a text file out with CRLF.
	if want := strings.ReplaceAll(string(content), "\r\n", "\n"); got != want {
		c.t.Errorf("yttest: %s differs from %s; accept it with %s=1\n%s", path, file, updateVariable, difference(want, got))
	}
}

// difference shows the lines between the common start and the common end of two texts.
func difference(want, got string) string {
	const most = 20
	a, b, line := strings.Split(want, "\n"), strings.Split(got, "\n"), 1
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b, line = a[1:], b[1:], line+1
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	var text strings.Builder
	fmt.Fprintf(&text, "from line %d (- file, + cluster):", line)
	for i, side := range [][]string{a, b} {
		for _, l := range side[:min(len(side), most)] {
			fmt.Fprintf(&text, "\n%c %s", "-+"[i], l)
		}
		if len(side) > most {
			fmt.Fprintf(&text, "\n%c (%d more lines)", "-+"[i], len(side)-most)
		}
	}
	return text.String()
}
