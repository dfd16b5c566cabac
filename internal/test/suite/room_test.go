package suite

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestGarbageGoesAtTheCap(t *testing.T) {
	ctx, random := t.Context(), rand.New(rand.NewPCG(3, 3))
	for _, keys := range []int64{1, 1 << 20} {
		c := Open(t, miniyt.DataCap(2<<20))
		table := ensured[blobRow](t, c, hotPath)
		for table.Put(ctx, blobRow{random.Int64N(keys), hexText(random, 1000)}) == nil {
		}
		_, err := c.Exec(ctx, "DELETE FROM ["+string(hotPath)+"] WHERE id > 0")
		Check(t, err)
		engineOf(c).Clock().Advance(10 * time.Second)
		Check(t, table.Put(ctx, blobRow{0, "x"}))
	}
}

func TestAConsumerDrainsAQueueAtTheCap(t *testing.T) {
	type event struct {
		Text string `yson:"text"`
	}
	ctx, random, c := t.Context(), rand.New(rand.NewPCG(3, 3)), Open(t, miniyt.DataCap(4<<20))
	events, consumer := ensured[event](t, c, "//tmp/q"), ypath.Path("//tmp/c")
	_, err := c.CreateNode(ctx, consumer, yt.NodeQueueConsumer, nil)
	Check(t, err)
	Check(t, c.RegisterQueueConsumer(ctx, events.Path(), consumer, &yt.RegisterQueueConsumerOptions{Vital: true}))
	Check(t, c.SetNode(ctx, events.Path().Attr("auto_trim_config"), map[string]any{"enable": true}, nil))
	var count int64
	for events.Put(ctx, event{hexText(random, 1000)}) == nil {
		count++
	}
	Check(t, c.AdvanceQueueConsumer(ctx, consumer, events.Path(), 0, count, nil))
	engineOf(c).Clock().Advance(time.Second)
	Check(t, events.Put(ctx, event{"more"}))
}

func TestADamagedTableIsReportedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	ctx, random, dir := t.Context(), rand.New(rand.NewPCG(3, 3)), t.TempDir()
	c, err := miniyt.Open(miniyt.Dir(dir), FlushFrom(1))
	Check(t, err)
	defer c.Close()
	damaged, sound := ensured[blobRow](t, c, "//tmp/damaged"), ensured[blobRow](t, c, "//tmp/sound")
	Check(t, damaged.Put(ctx, blobRow{0, hexText(random, 1000)}))
	files, err := filepath.Glob(filepath.Join(dir, "blobs", "*.blob"))
	Check(t, err)
	data, err := os.ReadFile(files[0])
	Check(t, err)
	data[len(data)/2]++
	Check(t, os.WriteFile(files[0], data, 0o600))
	for failures, id := 0, int64(1); failures == 0; id++ {
		Check(t, damaged.Put(ctx, blobRow{id, hexText(random, 1000)}))
		Check(t, c.GetNode(ctx, damaged.Path().Attr("tablet_error_count"), &failures, nil))
	}
	before, _ := os.ReadDir(filepath.Join(dir, "blobs"))
	for id := range int64(60) {
		Check(t, sound.Put(ctx, blobRow{id, "x"}))
	}
	if after, _ := os.ReadDir(filepath.Join(dir, "blobs")); len(after) > len(before)+40 {
		t.Errorf("60 flushes have added %d files", len(after)-len(before))
	}
}
