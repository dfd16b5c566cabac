package suite

import (
	"bytes"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const someFile = ypath.Path("//tmp/file")

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return data
}

func tryWriteFile(ctx context.Context, c yt.FileClient, path ypath.YPath, data []byte, options *yt.WriteFileOptions) error {
	w, err := c.WriteFile(ctx, path, options)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, iotest.HalfReader(bytes.NewReader(data)))
	return errors.Join(err, w.Close())
}

func makeFile(t *testing.T, c yt.Client, path ypath.Path, data []byte) {
	t.Helper()
	_, err := c.CreateNode(t.Context(), path, yt.NodeFile, nil)
	Check(t, err)
	Check(t, tryWriteFile(t.Context(), c, path, data, &yt.WriteFileOptions{ComputeMD5: true}))
}

func wantFile(t *testing.T, c yt.FileClient, path ypath.YPath, options *yt.ReadFileOptions, want []byte) {
	t.Helper()
	r, err := c.ReadFile(t.Context(), path, options)
	Check(t, err)
	wantStream(t, r, want)
}

func wantStream(t *testing.T, r io.ReadCloser, want []byte) {
	t.Helper()
	got, err := io.ReadAll(r)
	if Check(t, errors.Join(err, r.Close())); !bytes.Equal(got, want) {
		t.Fatalf("read %d bytes that differ from the %d wanted", len(got), len(want))
	}
}

func TestFileRangesSpanChunks(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		want := noise(700 << 10)
		makeFile(t, c, someFile, want)
		for _, size := range []int{1, 0, 16 << 10, 16<<10 + 1, 300} {
			Check(t, tryWriteFile(t.Context(), c, someFile.Rich().SetAppend(), noise(size), &yt.WriteFileOptions{ComputeMD5: true}))
			want = append(want, noise(size)...)
		}
		var sum string
		if Check(t, c.GetNode(t.Context(), someFile.Attr("md5"), &sum, nil)); sum != fmt.Sprintf("%x", md5.Sum(want)) {
			t.Errorf("@md5 = %s is not that of the content", sum)
		}
		wantFile(t, c, someFile, nil, want)
		size := int64(len(want))
		for _, r := range [][2]int64{{-5, 8}, {700<<10 - 1, 3}, {size - 20000, 1<<63 - 1}, {size, 1}, {size + 9, 1}, {1<<63 - 1, 5}} {
			from := min(max(r[0], 0), size)
			to := min(from+min(r[1], size)+min(r[0], 0), size)
			wantFile(t, c, someFile, &yt.ReadFileOptions{Offset: &r[0], Length: &r[1]}, want[from:to])
		}
	})
}

func TestOpenReaderOutlivesItsFile(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		makeFile(t, c, someFile, noise(40<<10))
		r, err := c.ReadFile(t.Context(), someFile, nil)
		Check(t, err)
		Check(t, c.RemoveNode(t.Context(), someFile, nil))
		wantStream(t, r, noise(40<<10))
	})
}

func TestUnfinishedUploadLocksAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		c := Open(t, miniyt.Dir(dir))
		makeFile(t, c, someFile, []byte("old"))
		ctx, cancel := context.WithCancel(t.Context())
		w, err := c.WriteFile(ctx, someFile, nil)
		Check(t, err)
		_, err = w.Write(noise(1<<20 + 100<<10))
		Check(t, err)
		WantCode(t, tryWriteFile(t.Context(), c, someFile, nil, nil), yterrors.CodeConcurrentTransactionLockConflict)

		fork, err := c.Fork()
		Check(t, err)
		Check(t, errors.Join(tryWriteFile(t.Context(), fork, someFile, nil, nil), fork.Close()))

		cancel()
		synctest.Wait()
		wantFile(t, c, someFile, nil, []byte("old"))
		Check(t, tryWriteFile(t.Context(), c, someFile, nil, nil))
		if err := w.Close(); !errors.Is(err, context.Canceled) {
			t.Errorf("Close after cancel = %v", err)
		}
		if left, err := os.ReadDir(filepath.Join(dir, "blobs")); err != nil || len(left) > 0 {
			t.Errorf("chunk files = %v, %v", left, err)
		}
	})
}

func TestBrokenInputIsNotAShortFile(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		makeFile(t, c, someFile, []byte("old"))
		for _, size := range []int{10, 100 << 10} {
			cmd := &command.WriteFile{Path: command.PathOf(someFile.Rich().SetAppend())}
			cmd.Bytes = io.MultiReader(bytes.NewReader(noise(size)), iotest.ErrReader(io.ErrUnexpectedEOF))
			if client.Do(t.Context(), c, cmd) == nil {
				t.Errorf("a write that broke after %d bytes succeeded", size)
			}
		}
		wantFile(t, c, someFile, nil, []byte("old"))
	})
}

func TestLargeWriteReportsItsRefusal(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		WantCode(t, tryWriteFile(t.Context(), c, someFile, noise(600<<10), nil), yterrors.CodeResolveError)
	})
}

func TestCodecOnThePath(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		makeFile(t, c, someFile, nil)
		Check(t, tryWriteFile(t.Context(), c, "<compression_codec=lz4>"+someFile, []byte("x"), nil))
		for _, refused := range []ypath.Path{"<compression_codec=none;append=%true>", "<compression_codec=unheard_of>"} {
			WantCode(t, tryWriteFile(t.Context(), c, refused+someFile, []byte("y"), nil), yterrors.CodeGeneric)
		}
		var codec string
		if Check(t, c.GetNode(t.Context(), someFile.Attr("compression_codec"), &codec, nil)); codec != "lz4" {
			t.Errorf("@compression_codec = %s", codec)
		}
		wantFile(t, c, someFile, nil, []byte("x"))
	})
}

func TestConcatenateSharesChunksUpToALimit(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		makeFile(t, c, someFile, []byte("ab"))
		sixteen := make([]ypath.YPath, 16)
		for i := range sixteen {
			sixteen[i] = someFile
		}
		for range 6 {
			Check(t, c.Concatenate(t.Context(), sixteen, someFile, nil))
		}
		wantFile(t, c, someFile, &yt.ReadFileOptions{Offset: new(int64(2<<24 - 3))}, []byte("bab"))
		WantCode(t, c.Concatenate(t.Context(), sixteen, someFile, nil), yterrors.CodeGeneric)
		Check(t, c.Concatenate(t.Context(), sixteen, someFile, &yt.ConcatenateOptions{UniqualizeChunks: true}))
		wantFile(t, c, someFile, nil, []byte("ab"))
	})
}

func TestFileCacheNeedsOnlyUse(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, cache, sum := t.Context(), ypath.Path("//cache"), fmt.Sprintf("%x", md5.Sum([]byte("job")))
		_, err := c.CreateObject(ctx, "user", &yt.CreateObjectOptions{Attributes: map[string]any{"name": "ann"}})
		Check(t, err)
		_, err = c.CreateNode(ctx, cache, yt.NodeMap, nil)
		Check(t, err)
		ann := c.As("ann")
		makeFile(t, ann, someFile, []byte("job"))
		put, get := &yt.PutFileToCacheOptions{CachePath: cache}, &yt.GetFileFromCacheOptions{CachePath: cache}

		_, err = ann.PutFileToCache(ctx, someFile, sum, put)
		WantCode(t, err, yterrors.CodeAuthorizationError)
		if path, err := ann.GetFileFromCache(ctx, sum, get); path != nil || err != nil {
			t.Fatalf("a miss gives %v, %v", path, err)
		}
		acl := []map[string]any{{"action": "allow", "subjects": []string{"ann"}, "permissions": []string{"use"}}}
		Check(t, c.SetNode(ctx, cache.Attr("acl"), acl, nil))
		for range 2 {
			_, err = ann.PutFileToCache(ctx, someFile, sum, put)
			Check(t, err)
		}
		path, err := ann.GetFileFromCache(ctx, sum, get)
		Check(t, err)
		wantFile(t, ann, path, nil, []byte("job"))
	})
}
