// Command larger measures dynamic tables on disk beside pebble and SQLite, on data that fits in the memory budget
// and on ten times as much. Each store runs in a process of its own, which shows its resident memory and can be killed.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/miniyt/miniyt/bench/harness"
)

const (
	budget = 128 << 20
	jobEnv = "MINIYT_BENCH_JOB"
)

// job is what one child process does.
type job struct {
	Store, Dir string
	Shape      shape
	Bytes, Ops int // of the data, and of each kind of access
	Reopen     bool
	Close      bool // or else the process waits to be killed
}

// figure is a line of a child's output. One with no name says that it is done.
type figure struct {
	Name, Unit string
	Value      float64
}

func main() {
	if text := os.Getenv(jobEnv); text != "" {
		if err := runChild(text); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	var workloads []harness.Workload
	for _, size := range []struct {
		name   string
		bytes  int
		stores []string
	}{
		{"within", budget * 2 / 5, []string{harness.Ours, "pebble", "SQLite"}},
		{"10×", 10 * budget, []string{harness.Ours, "pebble"}},
	} {
		for _, s := range shapes {
			name := size.name + ", " + s.Name
			workloads = append(workloads, harness.Workload{Name: name, Run: func(b *harness.B) {
				for _, store := range size.stores {
					measure(b, name, job{Store: store, Dir: b.TempDir(), Shape: s, Bytes: b.Size(size.bytes), Ops: b.Size(100_000)})
				}
			}})
		}
	}
	harness.Main(workloads)
}

func measure(b *harness.B, prefix string, j job) {
	record := func(suffix string) func(figure) {
		return func(f figure) {
			c := b.Compare(prefix+": "+f.Name+suffix, f.Unit)
			c.Record(j.Store, f.Value)
			switch {
			case j.Store == harness.Ours:
			case f.Name == residentName:
				c.Record("the budget", budget>>20)
				c.Want("the budget", 3)
			case f.Name == reopenName && j.Store == "pebble":
				c.Want(j.Store, 2)
			case f.Name != reopenName && f.Name != diskName:
				c.Want(j.Store, 1)
			}
		}
	}
	b.Check(j.run(record("")))
	j.Reopen, j.Close = true, true
	b.Check(j.run(record(" after kill -9")))
	b.Check(j.run(record(" after Close")))
	b.Check(os.RemoveAll(j.Dir))
}

func (j job) run(record func(figure)) error {
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var stderr strings.Builder
	child := exec.Command(self)
	child.Env, child.Stderr = append(os.Environ(), jobEnv+"="+string(text)), &stderr
	out, err := child.StdoutPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return err
	}
	done := false
	for lines := bufio.NewScanner(out); !done && lines.Scan(); {
		var f figure
		if done = json.Unmarshal(lines.Bytes(), &f) == nil && f.Name == ""; !done {
			record(f)
		}
	}
	_ = child.Process.Kill() // it may have ended
	_ = child.Wait()         // done says how
	if !done {
		return fmt.Errorf("%s has failed: %s", j.Store, stderr.String())
	}
	return nil
}
