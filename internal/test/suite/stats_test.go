package suite

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt"
)

func TestAnInstanceTellsOfItsWork(t *testing.T) {
	var (
		log     strings.Builder
		inserts atomic.Int64
	)
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	observe := func(_ context.Context, e miniyt.CommandEvent) {
		if e.Name == "insert_rows" && e.User == "root" && e.Err == nil {
			inserts.Add(1)
		}
	}
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 1))
	c := Open(t, miniyt.Dir(t.TempDir()), FlushFrom(1), miniyt.Logger(logger), miniyt.Observer(observe))
	url := Serve(t, c)
	table := ensured[blobRow](t, c, hotPath)
	for id := range int64(20) {
		Check(t, table.Put(ctx, blobRow{id, hexText(random, 1000)}))
	}
	drained(t, table.All(ctx))
	dialled, err := miniyt.Dial(url, miniyt.Token(""))
	Check(t, err)
	defer dialled.Close()
	s := statsOf(t, dialled)
	if min(s.DiskBytes, s.Runs, s.Flushes, s.Compactions, s.CompactedBytes, s.Stalls, s.CacheMisses, int64(s.StallTime)) <= 0 || inserts.Load() != 20 {
		t.Errorf("after %d inserts: %+v", inserts.Load(), s)
	}

	answer, err := http.Get(url + "/metrics") //nolint:noctx // the server ends with the test
	Check(t, err)
	page, err := io.ReadAll(answer.Body)
	Check(t, errors.Join(err, answer.Body.Close(), c.Close()))
	for _, want := range []string{`miniyt_commands_total{command="insert_rows",code="0"} 20`, `{command="get_instance_statistics",code="0"} 1`, "miniyt_stalls_total"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("the metrics lack %s", want)
		}
	}
	for _, want := range []string{"msg=flush table=" + string(hotPath), "msg=compaction", "level=WARN"} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s", want)
		}
	}
}
