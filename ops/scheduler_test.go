package ops_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/ops/scheduler"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

var (
	idle    = ops.Task(func(*ops.Job) error { return nil })
	blocked = ops.Task(func(job *ops.Job) error {
		<-job.Context().Done()
		return nil
	})
)

func start(t *testing.T, c yt.Client, spec *ops.Spec) *ops.Operation {
	t.Helper()
	op, err := spec.Start(t.Context(), c)
	suite.Check(t, err)
	return op
}

func progress(t *testing.T, op *ops.Operation) ops.Progress {
	t.Helper()
	p, err := op.Progress(t.Context())
	suite.Check(t, err)
	return p
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if !strings.Contains(fmt.Sprintf("%+v", err), text) {
		t.Fatalf("error = %+v, want one with %q", err, text)
	}
}

func TestSlotsAreSharedByWeight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, slots := suite.Open(t), scheduler.Slots()
		first := start(t, c, ops.Vanilla().Task("t", slots, blocked))
		synctest.Wait()
		light := start(t, c, ops.Vanilla().Task("t", slots, blocked))
		heavy := start(t, c, ops.Vanilla().Task("t", slots, blocked).Set("weight", 3))
		capped := start(t, c, ops.Vanilla().Task("t", slots, blocked).Set("resource_limits", map[string]int{"user_slots": 0}))
		synctest.Wait()
		suite.Check(t, first.Abort(t.Context()))
		synctest.Wait()
		l, h, none := progress(t, light).Jobs.Running, progress(t, heavy).Jobs.Running, progress(t, capped).Jobs.Running
		if l != int64(slots/4) || l+h != int64(slots) || none != 0 {
			t.Fatalf("%d, %d and %d jobs run in %d slots", l, h, none, slots)
		}
	})
}

func TestSuspendAbortsJobsAndResumeRunsThemAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := suite.Open(t)
		op := start(t, c, ops.Vanilla().Task("t", 2, blocked))
		synctest.Wait()
		suite.Check(t, c.SuspendOperation(t.Context(), op.ID(), &yt.SuspendOperationOptions{AbortRunningJobs: true}))
		synctest.Wait()
		got := []yt.TotalJobCounter{progress(t, op).Jobs}
		suite.Check(t, c.ResumeOperation(t.Context(), op.ID(), nil))
		equal(t, "jobs", append(got, progress(t, op).Jobs), []yt.TotalJobCounter{{Total: 2, Pending: 2, Aborted: 2}, {Total: 2, Running: 2, Aborted: 2}})
	})
}

func TestTimeLimitsAndCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := suite.Open(t)
		suite.WantCode(t, ops.Vanilla().Task("t", 1, blocked.Set("job_time_limit", 1000)).Run(t.Context(), c), yterrors.CodeJobTimeLimitExceeded)
		wantText(t, ops.Vanilla().Task("t", 1, blocked).Set("time_limit", 60_000).Run(t.Context(), c), "running for too long")

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := ops.Vanilla().Task("t", 1, blocked).Run(ctx, c); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("Run = %v", err)
		}
		list, err := c.ListOperations(t.Context(), nil)
		suite.Check(t, err)
		equal(t, "states", []map[string]int{list.StateCounts}, []map[string]int{{"failed": 2, "aborted": 1}})
	})
}

func TestAGoJobCannotTakeTheHostDown(t *testing.T) {
	c := suite.Open(t)
	write(t, c, in, item{B: "text"})
	for text, p := range map[string]ops.Program{
		"scheduler_test.go":     ops.Task(func(*ops.Job) error { panic("boom") }),
		"runtime.Goexit":        ops.Task(func(*ops.Job) error { runtime.Goexit(); return nil }),
		"Invalid table index 1": ops.Task(func(job *ops.Job) error { job.Emit(1, item{}); return nil }),
		"map expected":          ops.Mapper(func(_ *ops.Job, _ item, emit func(int)) error { emit(1); return nil }),
		`scan column "b"`: ops.Mapper(func(*ops.Job, struct {
			B int `yson:"b"`
		}, func(item)) error {
			return nil
		}),
	} {
		err := ops.Map(p).From(in).To(out).Run(t.Context(), c)
		suite.WantCode(t, err, yterrors.CodeUserJobFailed)
		wantText(t, err, text)
	}
}

func TestAJobKnowsItsOperation(t *testing.T) {
	seen := make(chan yt.OperationID, 1)
	op := start(t, suite.Open(t), ops.Vanilla().Task("t", 1, ops.Task(func(job *ops.Job) error {
		seen <- job.OperationID()
		return nil
	})))
	if id := <-seen; id != op.ID() {
		t.Fatalf("the job is of %v, want %v", id, op.ID())
	}
}

func TestAReducerMayLeaveRowsUnread(t *testing.T) {
	c := suite.Open(t)
	write(t, c, in, item{A: 1}, item{A: 1, Index: 1}, item{A: 2, Index: 2}, item{A: 3, Index: 3}, item{A: 3, Index: 4})
	first := ops.Reducer(func(_ *ops.Job, group iter.Seq[item], emit func(item)) error {
		for row := range group {
			emit(row)
			break
		}
		return nil
	})
	suite.Check(t, ops.MapReduce(ops.Program{}, first, "a").SortBy("a", "index").From(in).To(out).Run(t.Context(), c))
	equal(t, "rows", read[item](t, c, out), []item{{A: 1}, {A: 2, Index: 2}, {A: 3, Index: 3}})
}

func TestRefusalsNameTheWayOut(t *testing.T) {
	wantText(t, ops.Vanilla().Task("t", 1, idle).Run(t.Context(), suite.Dial(t)), "only in an instance in this process")
	wantText(t, ops.Vanilla().Task("t", 1, ops.Shell("true")).Run(t.Context(), suite.Open(t)), "--shell-jobs")
}

func TestAnUnfinishedOperationFailsInAForkAndAfterARestart(t *testing.T) {
	dir, emitted := t.TempDir(), make(chan struct{})
	c := suite.Open(t, miniyt.Dir(dir))
	write(t, c, out, item{B: "old"})
	id := start(t, c, ops.Vanilla().Task("t", 1, ops.Task(func(job *ops.Job) error {
		job.Emit(0, item{B: "new"})
		close(emitted)
		<-job.Context().Done()
		return nil
	}), out)).ID()
	<-emitted
	fork, err := c.Fork()
	suite.Check(t, err)
	defer fork.Close()
	suite.Check(t, c.Close())
	for _, c := range []miniyt.Client{fork, suite.Open(t, miniyt.Dir(dir))} {
		wantText(t, ops.Attach(c, id).Wait(t.Context()), "interrupted")
		equal(t, "rows", read[item](t, c, out), []item{{B: "old"}})
		write(t, c, out, item{B: "the lock is gone"})
	}
}

func TestTheVaultIsNeverStoredOrShown(t *testing.T) {
	const secret = "hunter2-hunter2"
	dir := t.TempDir()
	c := yttest.New(t, yttest.With(miniyt.Dir(dir)))
	op := start(t, c, ops.Vanilla().Set("secure_vault", map[string]string{"key": secret}).Task("t", 1, ops.Task(func(job *ops.Job) error {
		if job.Secret("key") != secret {
			return errors.New("no secret")
		}
		return nil
	})))
	suite.Check(t, op.Wait(t.Context()))
	status, err := c.GetOperation(t.Context(), op.ID(), nil)
	suite.Check(t, err)
	refusal := ops.Vanilla().Set("secure_vault", secret).Task("t", 1, idle).Run(t.Context(), c)
	wantText(t, refusal, "/secure_vault")
	seen := fmt.Sprintf("%s %s %+v %+v", status.Spec, status.FullSpec, refusal, c.Calls())
	suite.Check(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // some are directories
		seen += string(data)
		return err
	}))
	if strings.Contains(seen, secret) {
		t.Fatal("the secret has leaked")
	}
}

func TestHistoryIsBounded(t *testing.T) {
	for kept, option := range map[int]miniyt.Option{1000: nil, 3: miniyt.KeepOperations(3)} {
		c, spec := suite.Open(t, option), ops.Vanilla().Task("t", 1, idle)
		oldest := start(t, c, spec)
		suite.Check(t, oldest.Wait(t.Context()))
		for range kept {
			suite.Check(t, spec.Run(t.Context(), c))
		}
		suite.WantCode(t, oldest.Wait(t.Context()), yterrors.CodeAPINoSuchOperation)
		list, err := c.ListOperations(t.Context(), &yt.ListOperationsOptions{Limit: new(1)})
		suite.Check(t, err)
		equal(t, "kept", []int{list.TypeCounts["vanilla"]}, []int{kept})
	}
}

func TestRemoteCopy(t *testing.T) {
	for _, way := range suite.Ways {
		ctx, there := t.Context(), way.Open(t)
		here := suite.Open(t, miniyt.Cluster("there", there))
		write(t, there, in, Sale{"Oslo", 3}, Sale{"Lima", 5})
		suite.Check(t, there.SetNode(ctx, in.Attr("owner_team"), "sales", nil))
		for _, c := range []yt.Client{here, there} {
			_, err := c.CreateNode(ctx, out+"f", yt.NodeFile, nil)
			suite.Check(t, err)
		}
		w, err := there.WriteFile(ctx, out+"f", nil)
		suite.Check(t, err)
		_, err = io.WriteString(w, "content")
		suite.Check(t, errors.Join(err, w.Close()))

		suite.Check(t, ops.RemoteCopy("there").From(in).To("<create=%true>"+out).Set("copy_attributes", true).Run(ctx, here))
		equal(t, way.Name, read[Sale](t, here, out), []Sale{{"Oslo", 3}, {"Lima", 5}})
		suite.Check(t, ops.RemoteCopy("there").From(out+"f").To(out+"f").Run(ctx, here))
		var team, mode string
		var size int
		suite.Check(t, errors.Join(here.GetNode(ctx, out.Attr("owner_team"), &team, nil), here.GetNode(ctx, out.Attr("schema_mode"), &mode, nil),
			here.GetNode(ctx, out+"f/@uncompressed_data_size", &size, nil)))
		equal(t, way.Name, []any{team, mode, size}, []any{"sales", "strong", 7})
		wantText(t, ops.RemoteCopy("elsewhere").From(in).To(out).Run(ctx, here), "No such cluster")
	}
}
