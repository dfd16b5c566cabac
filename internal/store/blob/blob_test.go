package blob

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/miniyt/miniyt/internal/base/vfs"
)

func TestReadsGiveWhatWasWritten(t *testing.T) {
	dir := NewDir(vfs.NewMem(), "blobs", func(err error) { t.Error(err) })
	if err := dir.Sweep(); err != nil {
		t.Fatal(err)
	}
	for _, lease := range []*Lease{nil, dir.Lease()} {
		for _, size := range []int{0, 1, MaxInline, MaxInline + 1, copySize, 2*copySize + blockSize + 7} {
			data := make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{}).Read(data)
			w := lease.Create()
			_, writeErr := io.Copy(w, iotest.HalfReader(bytes.NewReader(data)))
			b, err := w.Finish()
			if err = errors.Join(writeErr, err, b.Verify()); err != nil {
				t.Fatal(err)
			}
			if onDisk := lease != nil && size > MaxInline; onDisk != (b.file != nil) {
				t.Errorf("a blob of %d bytes has a file: %t", size, !onDisk)
			}
			wantSlices(t, b, data)
		}
	}
}

func wantSlices(t *testing.T, b Blob, data []byte) {
	t.Helper()
	r, err := b.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = r.Close() }()
	rng := rand.New(rand.NewPCG(1, 1))
	var got []byte
	for range 40 {
		from := rng.IntN(len(data) + 1)
		want := data[from:][:rng.IntN(len(data)-from+1)]
		if got, err = r.Slice(int64(from), len(want), got); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("Slice(%d, %d) of %d bytes differs: %v", from, len(want), len(data), err)
		}
	}
	if _, err := r.Slice(1, len(data), nil); err == nil {
		t.Error("Slice read past the end")
	}
	got = make([]byte, len(data)+1)
	if n, err := r.ReadAt(got, 0); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], data) {
		t.Errorf("ReadAt = %d, %v, of %d bytes", n, err, len(data))
	}
}
