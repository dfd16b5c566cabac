package suite

import (
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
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
