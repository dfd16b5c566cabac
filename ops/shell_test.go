//go:build unix

package ops_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// eventually waits for what other processes do, which no clock of ours drives.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// firstLine returns the operation's first job, once that has written a line to its stderr.
func firstLine(t *testing.T, c yt.Client, op *ops.Operation) (job yt.JobID, line string) {
	t.Helper()
	eventually(t, "the job reports", func() bool {
		list, err := c.ListJobs(t.Context(), op.ID(), nil)
		if suite.Check(t, err); len(list.Jobs) == 0 {
			return false
		}
		stderr, err := c.GetJobStderr(t.Context(), op.ID(), list.Jobs[0].ID, nil)
		suite.Check(t, err)
		job, line = list.Jobs[0].ID, string(stderr)
		return strings.HasSuffix(line, "\n")
	})
	return job, line
}

func TestNothingOutlivesAJob(t *testing.T) {
	command := `mkdir -p a/b; chmod 0 a; sleep 600 & echo "$PWD" $$ $! >&2; wait`
	if runtime.GOOS == "linux" { // where even a process that leaves the job's group is found
		command = "set -m; " + command
	}
	for name, end := range map[string]func(miniyt.Client, *ops.Operation) error{
		"abort": func(_ miniyt.Client, op *ops.Operation) error { return op.Abort(t.Context()) },
		"close": func(c miniyt.Client, _ *ops.Operation) error { return c.Close() },
	} {
		c := suite.Open(t, miniyt.ShellJobs())
		op := start(t, c, ops.Vanilla().Task("t", 1, ops.Shell(command)))
		_, line := firstLine(t, c, op)
		suite.Check(t, end(c, op))
		fields := strings.Fields(line)
		if _, err := os.Stat(fields[0]); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("after %s the sandbox remains: %v", name, err)
		}
		for _, pid := range fields[1:] {
			eventually(t, name+" has killed process "+pid, func() bool {
				state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output() // it fails if there is none
				return len(state) == 0 || strings.Contains(string(state), "Z")
			})
		}
	}
}

func TestAJobDoesNotInheritTheEnvironment(t *testing.T) {
	t.Setenv("YT_TOKEN", "of the host")
	job := ops.Shell(`[ -z "$YT_TOKEN" ] && [ "$HOME" -ef . ] && [ "$LIB" = "$HOME/lib" ]`).Set("environment", map[string]string{"LIB": "$(SandboxPath)/lib"})
	suite.Check(t, ops.Vanilla().Task("t", 1, job).Run(t.Context(), suite.Open(t, miniyt.ShellJobs())))
}

func TestJobCommandsOfTheClient(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		write(t, c, in, Sale{"Oslo", 3})
		mapper := ops.Shell(`trap 'exit 7' TERM; read -r row; echo got $row >&2; sleep 600 & wait`).Set("format", "dsv")
		op := start(t, c, ops.Map(mapper).From(in).To(out).Set("max_failed_job_count", 1).Set("alias", "*sales"))
		job, line := firstLine(t, c, op)
		suite.Check(t, c.SignalJob(ctx, job, "SIGTERM", nil))
		err := op.Wait(ctx)
		wantText(t, err, "Process exited with code 7")
		suite.WantCode(t, c.AbortJob(ctx, job, nil), yterrors.CodeNoSuchJob)

		status, err := c.GetJob(ctx, op.ID(), job, nil)
		suite.Check(t, err)
		aliased, err := c.GetOperationByAlias(ctx, "*sales", &yt.GetOperationOptions{IncludeRuntime: new(true)})
		suite.Check(t, err)
		context, err := c.GetJobFailContext(ctx, op.ID(), job, nil)
		suite.Check(t, err)
		paths, err := c.GetJobInputPaths(ctx, job, nil)
		suite.Check(t, err)
		stream, err := c.GetJobInput(ctx, job, nil)
		suite.Check(t, err)
		input, err := io.ReadAll(stream)
		suite.Check(t, errors.Join(err, stream.Close()))
		const row = "city=Oslo\tamount=3\n"
		equal(t, "answers", []any{status.State, status.StderrSize, aliased.ID, string(context), string(input), read[Sale](t, c, paths[0])},
			[]any{"failed", len(line), op.ID(), row, row, []Sale{{"Oslo", 3}}})

		write(t, c, in, Sale{"Lima", 5})
		_, err = c.GetJobInput(ctx, job, nil)
		wantText(t, err, "no longer available")
	}, miniyt.ShellJobs())
}
