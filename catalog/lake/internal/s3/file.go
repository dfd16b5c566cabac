package s3

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"sync"

	"github.com/minio/minio-go/v7"
)

const (
	// requestBlocks is the most that one request fetches, and aheadBlocks the most that a read runs ahead.
	requestBlocks = 8
	aheadBlocks   = 32
)

const errChanged = fault("the object changed while it was being read")

// file implements [storage.File]. It reads one version of an object.
//
// Readers of columns make many small reads, in several places at once. So it fetches whole blocks,
// neighbours in one request, and runs ahead of each place by as much as has been read there in a row.
type file struct {
	bucket bucket
	key    string
	report func(error) error // is told of a read that fails

	ctx      context.Context
	stop     context.CancelFunc
	fetching sync.WaitGroup

	etag   string
	size   int64
	head   []byte // the first block, which the request that opens the file brings
	cursor *io.SectionReader

	streaks map[int64]int64 // for each block that has been read, how many just before it were
}

func (b bucket) open(ctx context.Context, key string, report func(error) error) (*file, error) {
	f := &file{bucket: b, key: key, report: report, streaks: map[int64]int64{}}
	err := b.do(ctx, "read", key, func(ctx context.Context, c *minio.Core) error {
		body, etag, size, err := f.get(ctx, c, 0, blockSize, "")
		if err != nil {
			return err
		}
		defer body.Close()
		f.etag, f.size, f.head = etag, size, make([]byte, min(size, blockSize))
		_, err = io.ReadFull(body, f.head)
		return unexpected(err)
	})
	if hasStatus(err, http.StatusRequestedRangeNotSatisfiable) { // it has no first byte
		f.size, f.head, err = 0, nil, nil
	}
	if err != nil {
		return nil, err
	}
	f.ctx, f.stop = context.WithCancel(ctx)
	f.cursor = io.NewSectionReader(f, 0, f.size)
	return f, nil
}

// unexpected keeps an answer that breaks off from passing for the end of the file, or for damage to it.
func unexpected(err error) error {
	if err != nil {
		return fmt.Errorf("the answer broke off: %v", err)
	}
	return nil
}

// get asks for a range, of the version that has an ETag if one is given. It returns the size of the whole object.
func (f *file) get(ctx context.Context, c *minio.Core, start, length int64, version string) (_ io.ReadCloser, etag string, size int64, _ error) {
	var options minio.GetObjectOptions
	_ = options.SetRange(start, start+length-1) // it is not empty
	if version != "" {
		_ = options.SetMatchETag(version) // nor is this
	}
	body, info, header, err := c.GetObject(ctx, f.bucket.name, f.key, options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusPreconditionFailed {
		return nil, "", 0, errChanged
	} else if err != nil {
		return nil, "", 0, err
	}
	first, last, size := int64(0), info.Size-1, info.Size
	if given := header.Get("Content-Range"); given != "" {
		_, err = fmt.Sscanf(given, "bytes %d-%d/%d", &first, &last, &size)
	}
	switch {
	case version != "" && (info.ETag != version || size != f.size): // not every server heeds If-Match
		err = errChanged
	case err != nil || size < 0 || first != start || last+1 != min(start+length, size):
		err = fault("the server did not answer with the range that was asked for")
	case info.ETag == "":
		err = fault("the server gave no ETag, so a change of the object would go unnoticed")
	default:
		return body, info.ETag, size, nil
	}
	_ = body.Close() // it was not read
	return nil, "", 0, err
}

func (f *file) Read(p []byte) (int, error) { return f.cursor.Read(p) }

func (f *file) ReadAt(p []byte, at int64) (n int, err error) {
	if at < 0 {
		return 0, fs.ErrInvalid
	}
	end := at + min(int64(len(p)), max(0, f.size-at))
	for at < end {
		index := at / blockSize
		part, err := f.readBlock(p[n:], index, at%blockSize, (end-1)/blockSize)
		if err != nil {
			return n, f.report(err)
		}
		n, at = n+part, at+int64(part)
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// readBlock copies from one block, for a read that goes on to the block numbered last.
func (f *file) readBlock(p []byte, index, offset, last int64) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	if index == 0 {
		return copy(p, f.head[offset:]), nil
	}
	b := f.request(index, last)
	<-b.done
	if b.err != nil {
		return 0, b.err
	}
	n := copy(p, b.data[offset:])
	if offset+int64(n) == blockSize {
		f.bucket.store.cache.retire(b)
	}
	return n, nil
}

// request returns a block, and starts to fetch it and those that will probably be read after it.
func (f *file) request(index, last int64) *block {
	c := f.bucket.store.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	var streak int64
	if before, read := f.streaks[index-1]; read {
		streak = before + 1
	}
	f.streaks[index] = streak
	// One reader takes a small share of the cache, so that others do not push out what it has yet to read.
	ahead := min(max(streak, last-index), aheadBlocks, int64(c.capacity/8))
	end := min(index+ahead, (f.size-1)/blockSize) + 1

	wanted, start := c.blocks[blockID{f, index}], index
	if wanted != nil {
		c.order.MoveToBack(wanted.place)
		for start < end && c.blocks[blockID{f, start}] != nil {
			start++
		}
		if end-start < min(ahead/2, requestBlocks) {
			return wanted // a later read will make a request of a better size
		}
	}
	var run []*block
	for i := start; i < end; i++ {
		missing := c.blocks[blockID{f, i}] == nil
		if missing {
			run = append(run, c.addLocked(blockID{f, i}))
			wanted = cmp.Or(wanted, run[0])
		}
		if blocks := run; len(run) > 0 && (!missing || len(run) == requestBlocks || i == end-1) {
			f.fetching.Go(func() { f.fetch(blocks) })
			run = nil
		}
	}
	return wanted
}

// fetch fills neighbouring blocks. Another attempt goes on from the first that is still empty.
func (f *file) fetch(blocks []*block) {
	err := f.bucket.do(f.ctx, "read", f.key, func(ctx context.Context, c *minio.Core) error {
		body, _, _, err := f.get(ctx, c, blocks[0].id.index*blockSize, int64(len(blocks))*blockSize, f.etag)
		if err != nil {
			return err
		}
		defer body.Close()
		for ; len(blocks) > 0; blocks = blocks[1:] {
			data := make([]byte, min(blockSize, f.size-blocks[0].id.index*blockSize))
			if _, err := io.ReadFull(body, data); err != nil {
				return unexpected(err)
			}
			blocks[0].data = data
			close(blocks[0].done)
		}
		return nil
	})
	for _, b := range blocks {
		f.bucket.store.cache.drop(b)
		b.err = err
		close(b.done)
	}
}

func (f *file) Close() error {
	f.stop()
	f.fetching.Wait()
	f.bucket.store.cache.dropFile(f)
	return nil
}
