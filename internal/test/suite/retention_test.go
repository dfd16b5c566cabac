package suite

import (
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestAnswersAreKeptForTheirLifetime(t *testing.T) {
	for lifetime, option := range map[time.Duration]miniyt.Option{5 * time.Minute: nil, 10 * time.Second: miniyt.KeepAnswers(10 * time.Second)} {
		synctest.Test(t, func(t *testing.T) {
			c, first := Open(t, option), guid.New()
			create := func(path ypath.Path, id guid.GUID) error {
				options := &yt.CreateNodeOptions{MutatingOptions: &yt.MutatingOptions{MutationID: yt.MutationID(id), Retry: true}}
				_, err := c.CreateNode(t.Context(), path, yt.NodeMap, options)
				return err
			}
			Check(t, create("//tmp/a", first))
			time.Sleep(lifetime - time.Second)
			Check(t, create("//tmp/b", guid.New()))
			Check(t, create("//tmp/a", first))
			time.Sleep(3 * time.Second)
			Check(t, create("//tmp/c", guid.New()))
			WantCode(t, create("//tmp/a", first), yterrors.CodeAlreadyExists)
		})
	}
}

func TestKeepingNothingIsRefused(t *testing.T) {
	for _, option := range []miniyt.Option{miniyt.KeepAnswers(0), miniyt.KeepOperations(0)} {
		_, err := miniyt.Open(option)
		WantCode(t, err, yterrors.CodeGeneric)
	}
}

func TestDroppedWriterLetsGo(t *testing.T) {
	large := strings.Repeat("x", 1<<20) // so that the write starts to stream
	for kind, begin := range map[yt.NodeType]func(miniyt.Client, ypath.Path) (any, error){
		yt.NodeTable: func(c miniyt.Client, path ypath.Path) (any, error) {
			w, err := c.WriteTable(t.Context(), path, nil)
			Check(t, err)
			return w, w.Write(map[string]string{"text": large})
		},
		yt.NodeFile: func(c miniyt.Client, path ypath.Path) (any, error) {
			w, err := c.WriteFile(t.Context(), path, nil)
			Check(t, err)
			_, err = io.WriteString(w, large)
			return w, err
		},
	} {
		c, path := Open(t), ypath.Path("//tmp/node")
		_, err := c.CreateNode(t.Context(), path, kind, nil)
		Check(t, err)
		w, err := begin(c, path)
		Check(t, err)
		collectUntil(t, "the writer holds its lock", func() bool { return lockCount(t, c, path) == 1 })
		runtime.KeepAlive(w)
		collectUntil(t, "the lock is gone", func() bool { return lockCount(t, c, path) == 0 })
		var chunks int
		if Check(t, c.GetNode(t.Context(), path.Attr("chunk_count"), &chunks, nil)); chunks != 0 {
			t.Errorf("a dropped write has left %d chunks in a %s", chunks, kind)
		}
	}
}

func lockCount(t *testing.T, c miniyt.Client, path ypath.Path) (count int) {
	Check(t, c.GetNode(t.Context(), path.Attr("lock_count"), &count, nil))
	return count
}

func collectUntil(t *testing.T, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("it never came about that %s", what)
		}
	}
}

// Work that goes on for days must not keep all the chunks that others write and drop meanwhile.
func TestLongWorkHoldsBackNoLaterChunks(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	c := Open(t, miniyt.Dir(dir))
	noise := make([]byte, 300<<10) // enough to stream, and to be a file
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	startFile := func(path ypath.Path) io.WriteCloser {
		_, err := c.CreateNode(ctx, path, yt.NodeFile, &yt.CreateNodeOptions{IgnoreExisting: true})
		Check(t, err)
		w, err := c.WriteFile(ctx, path, nil)
		Check(t, err)
		_, err = w.Write(noise)
		Check(t, err)
		return w
	}

	file := startFile("//tmp/slow_file")
	_, err := c.CreateNode(ctx, ypath.Path("//tmp/slow_table"), yt.NodeTable, nil)
	Check(t, err)
	table, err := c.WriteTable(ctx, ypath.Path("//tmp/slow_table"), nil)
	Check(t, err)
	Check(t, table.Write(map[string][]byte{"noise": noise}))
	collectUntil(t, "the table is locked", func() bool { return lockCount(t, c, "//tmp/slow_table") == 1 })
	cursor, err := c.Query(ctx, "SELECT 1")
	Check(t, err)
	op, err := ops.Vanilla().Task("t", 1, ops.Task(func(job *ops.Job) error { <-job.Context().Done(); return nil })).Start(ctx, c)
	Check(t, err)

	const rewrites, atMost = 5, 3 // a file for each of the three nodes
	for range rewrites {
		Check(t, startFile("//tmp/busy").Close())
	}
	if blobs, err := os.ReadDir(filepath.Join(dir, "blobs")); err != nil || len(blobs) > atMost {
		t.Errorf("%d chunk files (%v), want at most %d", len(blobs), err, atMost)
	}
	Check(t, errors.Join(file.Close(), table.Commit(), cursor.Close(), op.Abort(ctx), c.CheckIntegrity(ctx)))
}

func TestNobodyWaitsForARemovedQueue(t *testing.T) {
	s := store.New()
	defer s.Close()
	select {
	case <-dynamic.NewManager(s, nil, budget.New(budget.Default)).Changed(guid.New()):
	default:
		t.Fatal("the channel of a table that is gone is open, and nothing will close or forget it")
	}
}
