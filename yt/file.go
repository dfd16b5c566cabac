package yt

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/yt/ypath"
)

// FileClient reads and writes files.
type FileClient interface {
	sealed

	// WriteFile returns a writer that replaces the content of an existing file, or adds to it if the
	// path has the attribute append. Nothing changes until Close succeeds, and any error may show
	// only then. To give the write up, cancel ctx.
	WriteFile(ctx context.Context, path ypath.YPath, options *WriteFileOptions) (io.WriteCloser, error)
	// ReadFile returns the content that a file has now, whatever happens to it later. The caller
	// closes the reader.
	ReadFile(ctx context.Context, path ypath.YPath, options *ReadFileOptions) (io.ReadCloser, error)
	// PutFileToCache copies a file whose @md5 is md5 into a file cache, and returns its path there.
	PutFileToCache(ctx context.Context, path ypath.YPath, md5 string, options *PutFileToCacheOptions) (ypath.YPath, error)
	// GetFileFromCache returns the path of a cached file, or nil if the cache lacks it.
	GetFileFromCache(ctx context.Context, md5 string, options *GetFileFromCacheOptions) (ypath.YPath, error)
	// Concatenate fills an existing file or static table with the sources, in order, or adds them to
	// it if its path has the attribute append. It shares their chunks and copies no data.
	Concatenate(ctx context.Context, sources []ypath.YPath, destination ypath.YPath, options *ConcatenateOptions) error
}

// WriteFileOptions are the options of [FileClient.WriteFile].
type WriteFileOptions struct {
	// ComputeMD5 keeps @md5 up to date. Any other write removes that attribute.
	ComputeMD5 bool `yson:"compute_md5,omitempty"`
	// FileWriter tunes a cluster's writer. It has no effect in miniyt.
	FileWriter any `yson:"file_writer,omitempty"`

	*TransactionOptions
	*PrerequisiteOptions
}

// ReadFileOptions are the options of [FileClient.ReadFile].
type ReadFileOptions struct {
	// Offset is where to start, and Length how many bytes to read at most. Nil means no bound.
	Offset *int64 `yson:"offset,omitempty"`
	Length *int64 `yson:"length,omitempty"`
	// FileReader tunes a cluster's reader. It has no effect in miniyt.
	FileReader any `yson:"file_reader,omitempty"`

	*TransactionOptions
	*AccessTrackingOptions
}

// PutFileToCacheOptions are the options of [FileClient.PutFileToCache].
type PutFileToCacheOptions struct {
	// CachePath is the map node that holds the cache. It is required, and must exist.
	CachePath ypath.YPath `yson:"-"`
	// PreserveExpirationTimeout gives the cached copy the file's @expiration_timeout.
	PreserveExpirationTimeout bool `yson:"preserve_expiration_timeout,omitempty"`

	*TransactionOptions
	*MasterReadOptions
	*MutatingOptions
	*PrerequisiteOptions
}

// GetFileFromCacheOptions are the options of [FileClient.GetFileFromCache].
type GetFileFromCacheOptions struct {
	// CachePath is the map node that holds the cache. It is required.
	CachePath ypath.YPath `yson:"-"`

	*TransactionOptions
	*MasterReadOptions
}

// ConcatenateOptions are the options of [FileClient.Concatenate].
type ConcatenateOptions struct {
	// UniqualizeChunks takes a chunk only the first time that the sources have it.
	UniqualizeChunks bool `yson:"uniqualize_chunks,omitempty"`

	*TransactionOptions
}
