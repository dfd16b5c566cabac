package s3

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// maxFileSize is the most that a server copies in one request, as a commit needs.
const maxFileSize = 5 << 30

// upload writes a file to a key that no other writer uses, in parts if it is large.
func (b bucket) upload(ctx context.Context, key string, file io.ReaderAt, size int64) error {
	if size > maxFileSize {
		return fmt.Errorf("a file of %d bytes is over the limit of %d GiB in object storage", size, maxFileSize>>30)
	}
	if size <= b.store.partSize {
		whole, err := payloadOf(io.NewSectionReader(file, 0, size))
		if err != nil {
			return err
		}
		return b.put(ctx, key, whole)
	}
	var id string
	err := b.do(ctx, "write", key, func(ctx context.Context, c *minio.Core) (err error) {
		id, err = c.NewMultipartUpload(ctx, b.name, key, minio.PutObjectOptions{})
		return err
	})
	if err != nil {
		return err
	}
	parts := make([]minio.CompletePart, (size-1)/b.store.partSize+1)
	err = inParallel(ctx, len(parts), func(ctx context.Context, i int) (err error) {
		start := int64(i) * b.store.partSize
		parts[i].PartNumber = i + 1
		parts[i].ETag, err = b.uploadPart(ctx, key, id, i+1, io.NewSectionReader(file, start, min(b.store.partSize, size-start)))
		return err
	})
	if err != nil {
		return err
	}
	return b.completeUpload(ctx, key, id, parts, size)
}

func (b bucket) uploadPart(ctx context.Context, key, id string, number int, data *io.SectionReader) (etag string, err error) {
	p, err := payloadOf(data)
	if err != nil {
		return "", err
	}
	options := minio.PutObjectPartOptions{Md5Base64: p.md5, Sha256Hex: p.sha256, DisableContentSha256: true}
	err = b.do(ctx, "write", key, func(ctx context.Context, c *minio.Core) error {
		part, err := c.PutObjectPart(ctx, b.name, key, id, number, p.reader(), data.Size(), options)
		etag = part.ETag
		return err
	})
	return etag, err
}

func (b bucket) completeUpload(ctx context.Context, key, id string, parts []minio.CompletePart, size int64) error {
	err := b.do(ctx, "write", key, func(ctx context.Context, c *minio.Core) error {
		_, err := c.CompleteMultipartUpload(ctx, b.name, key, id, parts, minio.PutObjectOptions{})
		return err
	})
	if !hasStatus(err, http.StatusNotFound) {
		return err
	}
	// An attempt whose answer was lost may have ended the upload.
	if found, statErr := b.stat(ctx, key); statErr == nil && found.size == size {
		return nil
	}
	return err
}

// abortUploads frees the parts of the unfinished uploads whose keys have a prefix and pass a test. It
// reports no failure: such parts are in no listing and only take space, and not all keys may list them.
func (b bucket) abortUploads(ctx context.Context, prefix string, doomed func(key string) bool) {
	var page minio.ListMultipartUploadsResult
	for more := true; more; {
		key, id := page.NextKeyMarker, page.NextUploadIDMarker
		err := b.do(ctx, "list", prefix, func(ctx context.Context, c *minio.Core) (err error) {
			page, err = c.ListMultipartUploads(ctx, b.name, prefix, key, id, "", 0)
			return err
		})
		if err != nil {
			return
		}
		for _, u := range page.Uploads {
			if doomed(u.Key) {
				_ = b.do(ctx, "remove", u.Key, func(ctx context.Context, c *minio.Core) error {
					return c.AbortMultipartUpload(ctx, b.name, u.Key, u.UploadID)
				})
			}
		}
		more = page.IsTruncated && (page.NextKeyMarker != key || page.NextUploadIDMarker != id)
	}
}
