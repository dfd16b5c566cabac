package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// console is standard error: messages, and on a terminal a line of progress that they replace.
// It is safe for concurrent use.
type console struct {
	out      io.Writer
	terminal bool

	mu     sync.Mutex
	due    time.Time // of the next drawing
	drawn  bool
	hidden bool
}

const (
	// progressDelay keeps short work from flashing a bar.
	progressDelay    = 400 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	barWidth         = 30
)

func newConsole(out io.Writer) *console {
	c := &console{out: out, terminal: isTerminal(out)}
	c.begin()
	return c
}

// begin marks the start of a piece of work.
func (c *console) begin() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.due, c.hidden = time.Now().Add(progressDelay), false
}

// end erases the progress, and shows no more of it until the next begin.
func (c *console) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseLocked()
	c.hidden = true
}

func (c *console) eraseLocked() {
	if c.drawn {
		fmt.Fprint(c.out, "\r\x1b[K")
		c.drawn = false
	}
}

func (c *console) printf(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseLocked()
	fmt.Fprintf(c.out, format+"\n", args...)
}

func (c *console) notice(message string) { c.printf("miniyt: note: %s", message) }

// status shows a line of progress, unless one was shown a moment ago.
func (c *console) status(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now := time.Now(); c.terminal && !c.hidden && now.After(c.due) {
		fmt.Fprintf(c.out, "\r%.79s\x1b[K", fmt.Sprintf(format, args...))
		c.due, c.drawn = now.Add(progressInterval), true
	}
}

// bar shows a fraction, or a count of rows if the total is unknown.
func (c *console) bar(done, total int64) {
	if total <= 0 {
		c.status("%s", plural(done, "row"))
		return
	}
	fraction := min(1, float64(done)/float64(total))
	c.status("[%-*s] %3.0f%%", barWidth, strings.Repeat("#", int(fraction*barWidth)), 100*fraction)
}

// endsProgress returns out, made to end the progress first if both go to a terminal.
func (c *console) endsProgress(out io.Writer) io.Writer {
	if !isTerminal(out) {
		return out
	}
	return writerFunc(func(p []byte) (int, error) {
		c.end()
		return out.Write(p)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
