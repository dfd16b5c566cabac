package doors

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/transfer"
)

// command sets the miniyt command beside the start of gofmt, a small Go program, followed by the same work as a call.
func command(b *harness.B) {
	const baseline = "gofmt's start, and the call"
	dir := b.TempDir()
	binary := filepath.Join(dir, "miniyt")
	run := func(name string, args ...string) error {
		if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
		}
		return nil
	}
	b.Check(run("go", "build", "-C", "..", "-o", binary, "./cmd/miniyt"))
	for _, size := range []int{10, b.Size(300_000)} {
		file := filepath.Join(dir, "tickets.jsonl")
		b.Check(os.WriteFile(file, jsonLines(boxed(tickets(size), whole)), 0o600))
		text := "SELECT closed, count(*) FROM '" + file + "' GROUP BY closed"
		c := b.Compare(fmt.Sprintf("miniyt query, over %d lines of JSON", size), "ms")
		for range 9 {
			c.Once(harness.Ours, 1, func() error { return run(binary, "query", text) })
			c.Once(baseline, 1, func() error {
				if err := run("gofmt"); err != nil {
					return err
				}
				instance, err := miniyt.Open(transfer.QueryFiles(nil, dir))
				if err != nil {
					return err
				}
				defer instance.Close()
				_, err = instance.Exec(ctx, text)
				return err
			})
		}
		c.Want(baseline, 2)
	}
}
