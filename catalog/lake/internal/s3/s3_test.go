package s3

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/test/s3test"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("error = %v, want one with %q", err, phrase)
	}
}

// folderOn returns the folder "t" through a new store, whose parts and pauses are small.
func folderOn(t *testing.T, server *s3test.Server, memory int64) Folder {
	store, err := New(Config{Endpoint: server.URL, Keys: Keys{Access: s3test.AccessKey, Secret: s3test.SecretKey}, Attempts: 3}, memory)
	check(t, err)
	t.Cleanup(store.Close)
	store.partSize, store.firstPause = 5<<20, time.Microsecond
	return store.Folder(t.Context(), Place{URI: "s3://lake/t", Address: "lake/t"}, User{Table: "id"})
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

func stageFile(d *dir, target string, data []byte) (storage.Stage, error) {
	s, err := d.Stage()
	if err != nil {
		return nil, err
	}
	out, err := s.Create(target)
	if err != nil {
		return s, err
	}
	_, err = out.Write(data)
	return s, errors.Join(err, out.Finish())
}

// truncate sends half of an answer's body.
func truncate(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
	whole := httptest.NewRecorder()
	serve.ServeHTTP(whole, r)
	for name, values := range whole.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(whole.Code)
	_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestEveryRequestIsRetried(t *testing.T) {
	data, server := noise(2*blockSize+5), s3test.Start(t)
	script := func(f Folder) error {
		d := f.dir()
		s, err := stageFile(d, "p=1/a", data)
		if err != nil {
			return err
		}
		err = errors.Join(s.Commit(), s.Discard(), d.WriteNew(".draft", []byte("1")), d.Link(".draft", "v1"), d.Rename(".draft", "hint"))
		if keys := fmt.Sprint(server.Keys("")); err != nil || keys != "[t/hint t/p=1/a t/v1]" {
			return fmt.Errorf("the keys are %s, after %w", keys, err)
		}
		return errors.Join(f.View(func(storage.Dir) error {
			got, err := f.dir().readSmall("p=1/a")
			if err == nil && !bytes.Equal(got, data) {
				err = errors.New("the file is not as it was written")
			}
			return err
		}), f.Erase(nil))
	}
	for name, fault := range map[string]s3test.Interceptor{"failed": s3test.Fail, "dropped": s3test.Drop, "cut": truncate} {
		for nth := 1; nth == 1 || nth-1 <= server.Requests(); nth++ {
			server.Intercept(s3test.Only(nth, fault))
			if err := script(folderOn(t, server, 0)); err != nil || len(server.Keys("")) > 0 {
				t.Fatalf("with request %d %s: %v, and %q is left", nth, name, err, server.Keys(""))
			}
		}
	}
}

func TestACommitWhoseAnswerIsLost(t *testing.T) {
	prepare := func(fault func(server *s3test.Server) s3test.Interceptor) (*s3test.Server, *dir) {
		server := s3test.Start(t)
		d := folderOn(t, server, 0).dir()
		check(t, errors.Join(d.WriteNew("draft", []byte("ours")), d.Link("draft", "v1")))
		server.Intercept(fault(server))
		return server, d
	}
	// A rival takes the name while the first attempt fails.
	_, d := prepare(func(server *s3test.Server) s3test.Interceptor {
		server.Put("t/v2", []byte("theirs"))
		return s3test.Only(1, s3test.Fail)
	})
	if err := d.Link("draft", "v2"); !errors.Is(err, fs.ErrExist) || d.Remove("draft") != nil {
		t.Errorf("a lost race gives %v", err)
	}
	// The server keeps no metadata.
	_, d = prepare(func(*s3test.Server) s3test.Interceptor {
		return func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
			r.Header.Del("X-Amz-Meta-" + writeMark)
			s3test.Only(1, s3test.Drop)(n, w, r, serve)
		}
	})
	check(t, d.Link("draft", "v2"))
	// No answer ever comes, so the files that the commit may name must stay.
	server, d := prepare(func(*s3test.Server) s3test.Interceptor { return s3test.CutAtWrite(1) })
	err := d.Link("draft", "v2")
	server.Intercept(nil)
	if !errors.Is(err, storage.ErrUncertain) || d.Remove("draft") == nil || len(server.Keys("")) != 3 {
		t.Errorf("it gives %v, and leaves %q", err, server.Keys(""))
	}
}

func TestAFailedLookIsNoAbsence(t *testing.T) {
	server := s3test.Start(t)
	server.Put("t/_delta_log/0.json", []byte("{}"))
	f := folderOn(t, server, 0)
	err := f.View(func(d storage.Dir) error {
		server.Intercept(s3test.Fail)
		d.Has("_delta_log")
		return nil
	})
	if !errors.Is(err, ErrUnavailable) {
		t.Errorf("the view gives %v", err)
	}
	server.Intercept(func(_ int, w http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(w, "<html></html>") })
	_, err = f.Open()
	wantError(t, err, "not the listing")
	server.Intercept(nil)
	f.bucket.name = "misspelt"
	wantError(t, f.View(nil), "NoSuchBucket")
}

func TestListingsGoPageByPage(t *testing.T) {
	server := s3test.Start(t)
	for i := range 2100 {
		server.Put(fmt.Sprintf("t/p=%04d/a", i), []byte("1"))
	}
	server.Put("t/p=0000/", nil)
	d := folderOn(t, server, 0).dir()
	server.Intercept(s3test.Only(2, truncate))
	var names []string
	check(t, d.Walk(".", func(name string, _ int64) error {
		names = append(names, name)
		return nil
	}))
	if len(slices.Compact(slices.Clone(names))) != 2100 || len(names) != 2100 || server.Requests() != 4 {
		t.Errorf("%d requests found %d files", server.Requests(), len(names))
	}
	if entries, err := d.List("."); len(entries) != 2100 {
		t.Errorf("the folder has %d entries, %v", len(entries), err)
	}
	server.Intercept(nil)
	if err := d.Walk(".", func(string, int64) error { return fs.SkipAll }); err != fs.SkipAll || server.Requests() != 1 {
		t.Errorf("a walk that stops at once gives %v after %d requests", err, server.Requests())
	}
}

func TestReadsFetchLittleInFewRequests(t *testing.T) {
	const blocks = 64
	data, server := noise(blocks*blockSize-7), s3test.Start(t)
	server.Put("t/a", data)
	var fetched atomic.Int64
	measure := func(read func(file storage.File)) (requests int, size int64) {
		fetched.Store(0)
		server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
			var first, last int64
			_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-%d", &first, &last)
			fetched.Add((last + 1 - first) / blockSize)
			serve.ServeHTTP(w, r)
		})
		file, _, err := folderOn(t, server, 1<<30).OpenFile("a")
		check(t, err)
		read(file)
		check(t, file.Close())
		return server.Requests(), fetched.Load()
	}
	if requests, size := measure(func(file storage.File) {
		got, err := io.ReadAll(file)
		if !bytes.Equal(got, data) {
			t.Errorf("the file is not as it was written, %v", err)
		}
	}); requests > blocks/4 || size != blocks {
		t.Errorf("small reads of all %d blocks fetch %d in %d requests", blocks, size, requests)
	}
	if requests, size := measure(func(file storage.File) {
		for _, at := range []int64{0, int64(len(data)) - 8, int64(len(data)) - 900, 20 * blockSize, 20*blockSize + 256} {
			_, err := file.ReadAt(make([]byte, 8), at)
			check(t, err)
		}
	}); requests != 3 || size != 3 {
		t.Errorf("a footer and a page fetch %d blocks in %d requests", size, requests)
	}
}

func TestConcurrentReadsInASmallCache(t *testing.T) {
	data, server := noise(40*blockSize+1), s3test.Start(t)
	server.Put("t/a", data)
	f := folderOn(t, server, 16*blockSize)
	file, _, err := f.OpenFile("a")
	check(t, err)
	var group errgroup.Group
	for seed := range uint64(8) {
		group.Go(func() error {
			rng := rand.New(rand.NewPCG(seed, 0))
			for range 10 {
				at, buf := rng.IntN(len(data)+10), make([]byte, rng.IntN(3*blockSize))
				want := data[min(at, len(data)):min(at+len(buf), len(data))]
				n, err := file.ReadAt(buf, int64(at))
				if !bytes.Equal(buf[:n], want) || (err == io.EOF) != (n < len(buf)) {
					return fmt.Errorf("%d bytes at %d give %d, %w", len(buf), at, n, err)
				}
			}
			return nil
		})
	}
	check(t, group.Wait())
	cache := f.bucket.store.cache
	held := len(cache.blocks)
	check(t, file.Close())
	if held > 16 || len(cache.blocks)+cache.order.Len() > 0 {
		t.Errorf("the cache held %d blocks, and keeps %d", held, len(cache.blocks))
	}
}

func TestAReadNeverMixesVersionsOrRanges(t *testing.T) {
	data, server := noise(2*blockSize), s3test.Start(t)
	server.Put("t/a", data)
	f := folderOn(t, server, 0)
	file, _, err := f.OpenFile("a")
	check(t, err)
	defer file.Close()
	server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		r.Header.Del("Range")
		serve.ServeHTTP(w, r)
	})
	_, err = file.ReadAt(make([]byte, 1), blockSize)
	wantError(t, err, "the range that was asked for")
	server.Intercept(nil)
	server.Put("t/a", make([]byte, len(data)))
	_, err = file.ReadAt(make([]byte, 1), blockSize)
	wantError(t, err, "changed while it was being read")
}

func TestLargeFilesGoInParts(t *testing.T) {
	data, server := noise(5<<20+1), s3test.Start(t)
	isEnd := func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") }
	var parts, ends atomic.Int32
	server.Intercept(func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if r.URL.Query().Has("partNumber") && parts.Add(1) == 1 || isEnd(r) && ends.Add(1) == 1 {
			s3test.Drop(n, w, r, serve)
		}
		serve.ServeHTTP(w, r)
	})
	s, err := stageFile(folderOn(t, server, 0).dir(), "a", data)
	check(t, err)
	check(t, errors.Join(s.Move(), s.Discard()))
	if parts.Load() != 3 || len(server.Keys("")) != 1 || !bytes.Equal(server.Get("t/a"), data) {
		t.Errorf("%d parts have made %q", parts.Load(), server.Keys(""))
	}

	// The writer dies before the end of an upload. Only the next run of its own table may clear that away.
	var aborts atomic.Int32
	server.Intercept(func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if r.Method == http.MethodDelete && r.URL.Query().Has("uploadId") {
			aborts.Add(1)
		}
		if isEnd(r) {
			s3test.Fail(n, w, r, serve)
		} else {
			serve.ServeHTTP(w, r)
		}
	})
	writer, stranger := folderOn(t, server, 0), folderOn(t, server, 0)
	_, err = stageFile(writer.dir(), "b", data)
	wantError(t, err, "503 SlowDown")
	stranger.owner = "other"
	check(t, errors.Join(writer.Recover(nil), stranger.Recover(nil)))
	if aborts.Load() != 0 || len(server.Keys("")) != 2 {
		t.Errorf("an append under way has lost its stage: %q", server.Keys(""))
	}
	check(t, folderOn(t, server, 0).Recover(nil))
	if aborts.Load() != 1 || len(server.Keys("")) != 1 {
		t.Errorf("recovery aborted %d uploads, and left %q", aborts.Load(), server.Keys(""))
	}
}
