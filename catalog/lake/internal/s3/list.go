package s3

import (
	"context"
	"io/fs"
	"iter"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// object is an entry of a listing. The key of a directory ends with a slash.
type object struct {
	key      string
	size     int64
	modified time.Time
}

func (o object) Name() string       { return path.Base(o.key) }
func (o object) Size() int64        { return o.size }
func (o object) ModTime() time.Time { return o.modified }
func (o object) IsDir() bool        { return strings.HasSuffix(o.key, "/") }
func (o object) Sys() any           { return nil }

func (o object) Mode() fs.FileMode {
	if o.IsDir() {
		return fs.ModeDir | 0o777
	}
	return 0o666
}

// listing says what to list.
type listing struct {
	prefix string
	// shallow gives one entry for all the keys that have a slash after the prefix.
	shallow bool
	// pageSize is 0 for the server's own.
	pageSize int
}

// list yields the objects a page at a time, and asks for no page that is not needed. An error ends it.
func (b bucket) list(ctx context.Context, l listing) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		for token := ""; ; {
			objects, next, err := b.page(ctx, l, token)
			if err != nil {
				yield(object{}, err)
				return
			}
			for _, o := range objects {
				if !yield(o, nil) {
					return
				}
			}
			if token = next; token == "" {
				return
			}
		}
	}
}

func (b bucket) page(ctx context.Context, l listing, token string) (objects []object, next string, err error) {
	var delimiter string
	if l.shallow {
		delimiter = "/"
	}
	err = b.do(ctx, "list", l.prefix, func(_ context.Context, c *minio.Core) error {
		page, err := c.ListObjectsV2(b.name, l.prefix, "", token, delimiter, l.pageSize)
		if err != nil {
			return err
		}
		if page.IsTruncated {
			next = page.NextContinuationToken
		}
		for _, o := range page.Contents {
			objects = append(objects, object{o.Key, o.Size, o.LastModified})
		}
		for _, p := range page.CommonPrefixes {
			objects = append(objects, object{key: p.Prefix})
		}
		// Any page of XML or HTML would otherwise pass for an empty folder.
		sound := page.Name != "" && (next == "" || next != token)
		for _, o := range objects {
			sound = sound && strings.HasPrefix(o.key, l.prefix)
		}
		if !sound {
			return fault("the answer is not the listing that was asked for")
		}
		return nil
	})
	return objects, next, err
}

// stat finds a directory, or else an object. One listing tells of both, and of a missing bucket too.
// The directory wins, since some tools mark one by an empty object of its name.
func (b bucket) stat(ctx context.Context, key string) (found object, _ error) {
	for o, err := range b.list(ctx, listing{prefix: key, shallow: true}) {
		if err != nil || o.key == key+"/" || o.key == key && o.size > 0 {
			return o, err
		}
		if o.key == key {
			found = o
		}
	}
	if found.key == "" {
		return found, &fs.PathError{Op: "stat", Path: key, Err: fs.ErrNotExist}
	}
	return found, nil
}
