package durable

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/metrics"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	filePath = ypath.Path("//tmp/file")
	mib      = 1 << 20
)

func openWithFile(b *harness.B, options ...miniyt.Option) miniyt.Client {
	c, err := miniyt.Open(options...)
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	_, err = c.CreateNode(context.Background(), filePath, yt.NodeFile, nil)
	b.Check(err)
	return c
}

// heapWatcher is a writer that notes the largest heap, garbage included, at any write.
type heapWatcher struct{ peak uint64 }

func (w *heapWatcher) Write(p []byte) (int, error) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	w.peak = max(w.peak, sample[0].Value.Uint64())
	return len(p), nil
}

// largeFile streams 2 GiB in and out of a durable instance, beside a plain file of the host.
func largeFile(b *harness.B) {
	ctx, size := context.Background(), b.Size(2048)
	c, plain := openWithFile(b, miniyt.Dir(b.TempDir())), filepath.Join(b.TempDir(), "plain")
	block := make([]byte, mib)
	_, _ = rand.NewChaCha8([32]byte{}).Read(block)
	before, watcher := harness.HeapInUse(), &heapWatcher{}

	var written uint32
	fill := func(w io.Writer) (err error) {
		sum := crc32.NewIEEE()
		for i := 0; i < size && err == nil; i++ {
			block[0] = byte(i)
			_, err = io.MultiWriter(w, sum, watcher).Write(block)
		}
		written = sum.Sum32()
		return err
	}
	drain := func(r io.ReadCloser, err error) error {
		if err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		_, err = io.CopyBuffer(io.MultiWriter(sum, watcher), struct{ io.Reader }{r}, block)
		if err == nil && sum.Sum32() != written {
			err = errors.New("the file came back changed")
		}
		return errors.Join(err, r.Close())
	}

	write, read := b.Compare("write a 2 GiB file", "µs/MiB"), b.Compare("read a 2 GiB file", "µs/MiB")
	write.Once(harness.Ours, size, func() error {
		w, err := c.WriteFile(ctx, filePath, nil)
		if err != nil {
			return err
		}
		return errors.Join(fill(w), w.Close())
	})
	read.Once(harness.Ours, size, func() error { return drain(c.ReadFile(ctx, filePath, nil)) })
	heap := b.Compare("peak heap for a 2 GiB file", "MiB")
	heap.Record(harness.Ours, max(float64(watcher.peak)-before, 0)/mib)
	heap.Record("limit", 100)
	heap.Want("limit", 1)
	b.Check(c.RemoveNode(ctx, filePath, nil))

	write.Once("os.File", size, func() error {
		f, err := os.Create(plain)
		if err != nil {
			return err
		}
		return errors.Join(fill(f), f.Sync(), f.Close())
	})
	read.Once("os.File", size, func() error { return drain(os.Open(plain)) })
}

// smallAppends shows that an append costs about the same however many came before.
func smallAppends(b *harness.B) {
	const early = "the first 10,000"
	ctx, c, tenth := context.Background(), openWithFile(b), b.Size(10_000)
	appendLines := func() error {
		for range tenth {
			w, err := c.WriteFile(ctx, filePath.Rich().SetAppend(), nil)
			if err != nil {
				return err
			}
			_, err = io.WriteString(w, "a line\n")
			if err = errors.Join(err, w.Close()); err != nil {
				return err
			}
		}
		return nil
	}
	cost := b.Compare("the last 10,000 of 100,000 appends to a file", "µs")
	cost.Want(early, 2)
	cost.Once(early, tenth, appendLines)
	for range 8 {
		b.Check(appendLines())
	}
	cost.Once(harness.Ours, tenth, appendLines)
}
