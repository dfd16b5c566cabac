package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// payload is the body of a write, with the digests by which the server checks it.
type payload struct {
	data        *io.SectionReader
	md5, sha256 string
}

func payloadOf(data *io.SectionReader) (payload, error) {
	p := payload{data: data}
	weak, strong := md5.New(), sha256.New()
	_, err := io.Copy(io.MultiWriter(weak, strong), p.reader())
	p.md5, p.sha256 = base64.StdEncoding.EncodeToString(weak.Sum(nil)), hex.EncodeToString(strong.Sum(nil))
	return p, err
}

func payloadOfBytes(data []byte) payload {
	p, _ := payloadOf(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))) // memory cannot fail
	return p
}

// reader returns one for a single attempt, since the last one may still be reading.
func (p payload) reader() io.Reader { return io.NewSectionReader(p.data, 0, p.data.Size()) }

func (b bucket) putCall(key string, p payload, options minio.PutObjectOptions) call {
	options.DisableContentSha256 = true // only the signing in chunks, which not every server takes
	return func(ctx context.Context, c *minio.Core) error {
		_, err := c.PutObject(ctx, b.name, key, p.reader(), p.data.Size(), p.md5, p.sha256, options)
		return err
	}
}

// put writes an object in the place of any other.
func (b bucket) put(ctx context.Context, key string, p payload) error {
	return b.do(ctx, "write", key, b.putCall(key, p, minio.PutObjectOptions{}))
}

// writeMark names the metadata by which a writer knows its own object.
const writeMark = "Miniyt-Write"

func exclusive(mark string) minio.PutObjectOptions {
	options := minio.PutObjectOptions{UserMetadata: map[string]string{writeMark: mark}}
	options.SetMatchETagExcept("*")
	return options
}

// create writes an object, or fails with [fs.ErrExist] if another has the key. Once it has begun it
// does not heed ctx, since only the answer tells whether the write was made.
func (b bucket) create(ctx context.Context, key string, data []byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	mark, unanswered := rand.Text(), false
	put := b.putCall(key, payloadOfBytes(data), exclusive(mark))
	err := b.do(ctx, "write", key, func(ctx context.Context, c *minio.Core) error {
		err := put(ctx, c)
		status := minio.ToErrorResponse(err).StatusCode
		unanswered = unanswered || status < http.StatusMultipleChoices || status >= http.StatusInternalServerError
		return err
	})
	if hasStatus(err, http.StatusPreconditionFailed) {
		// An earlier attempt may have taken the key, or one that a proxy repeated.
		var own bool
		if own, err = b.isOwn(ctx, key, mark, data); err == nil && !own {
			return &fs.PathError{Op: "create", Path: key, Err: fs.ErrExist}
		}
		unanswered = true
	}
	if err != nil && unanswered {
		return uncertain{err}
	}
	return err
}

// uncertain hides its cause from [errors.Is], so that no caller takes it for a plain refusal.
type uncertain struct{ cause error }

func (u uncertain) Error() string { return fmt.Sprintf("%v: %v", storage.ErrUncertain, u.cause) }
func (u uncertain) Unwrap() error { return storage.ErrUncertain }

// isOwn reports whether an object came from the write of this mark. With no mark on it, which a
// server may have dropped, the content tells.
func (b bucket) isOwn(ctx context.Context, key, mark string, data []byte) (own bool, err error) {
	err = b.do(ctx, "read", key, func(ctx context.Context, c *minio.Core) error {
		body, info, _, err := c.GetObject(ctx, b.name, key, minio.GetObjectOptions{})
		if err != nil {
			return err
		}
		defer body.Close()
		if found := info.UserMetadata[writeMark]; found != "" {
			own = found == mark
			return nil
		}
		content, err := io.ReadAll(io.LimitReader(body, int64(len(data))+1))
		own = bytes.Equal(content, data)
		return err
	})
	return own, err
}

var errUnconditional = errors.New("the server does not honour If-None-Match on a PUT, so two commits could overwrite each other, and none is made")

// checkConditional tests, once for a bucket, that the server refuses to create an object that exists.
// It uses one that has this content already, so it leaves nothing behind.
func (b bucket) checkConditional(ctx context.Context, key string, data []byte) error {
	if _, known := b.store.conditional.Load(b.name); known {
		return nil
	}
	err := b.do(ctx, "write", key, b.putCall(key, payloadOfBytes(data), exclusive(rand.Text())))
	switch {
	case hasStatus(err, http.StatusPreconditionFailed):
		b.store.conditional.Store(b.name, true)
		return nil
	case err == nil, hasStatus(err, http.StatusNotImplemented):
		return errUnconditional
	}
	return err
}

// copy gives an object's content to another key, inside the server.
func (b bucket) copy(ctx context.Context, from, to string) error {
	return b.do(ctx, "write", to, func(ctx context.Context, c *minio.Core) error {
		info, err := c.CopyObject(ctx, b.name, from, b.name, to, nil, minio.CopySrcOptions{}, minio.PutObjectOptions{})
		if err == nil && info.ETag == "" {
			return errors.New("the copy failed after the server had begun to answer")
		}
		return err
	})
}

// remove succeeds also if there is no such object.
func (b bucket) remove(ctx context.Context, key string) error {
	err := b.do(ctx, "remove", key, func(ctx context.Context, c *minio.Core) error {
		return c.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (b bucket) removeAll(ctx context.Context, keys []string) error {
	return inParallel(ctx, len(keys), func(ctx context.Context, i int) error { return b.remove(ctx, keys[i]) })
}

// inParallel makes n calls, a few at a time, and stops at the first failure.
func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i := range n {
		group.Go(func() error { return do(running, i) })
	}
	return group.Wait()
}
