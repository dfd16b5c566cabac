package client

import (
	"context"
	"io"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// WriteFile implements [yt.FileClient].
func (c *Calls) WriteFile(ctx context.Context, path ypath.YPath, options *yt.WriteFileOptions) (io.WriteCloser, error) {
	cmd := &command.WriteFile{Path: command.PathOf(path), WriteFileOptions: ptr.Value(options)}
	return &fileWriter{ctx: ctx, send: func(content io.Reader) error {
		cmd.Bytes = content
		return c.do(ctx, cmd)
	}}, nil
}

// ReadFile implements [yt.FileClient].
func (c *Calls) ReadFile(ctx context.Context, path ypath.YPath, options *yt.ReadFileOptions) (io.ReadCloser, error) {
	cmd := &command.ReadFile{Path: command.PathOf(path), ReadFileOptions: ptr.Value(options)}
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	return cmd.Result.ReadCloser, nil
}

// PutFileToCache implements [yt.FileClient].
func (c *Calls) PutFileToCache(
	ctx context.Context, path ypath.YPath, md5 string, options *yt.PutFileToCacheOptions,
) (ypath.YPath, error) {
	cmd := &command.PutFileToCache{Path: command.PathOf(path), MD5: md5, PutFileToCacheOptions: ptr.Value(options)}
	cmd.Cache = command.PathOf(cmd.CachePath)
	if err := c.do(ctx, cmd); err != nil {
		return nil, err
	}
	return ypath.Path(cmd.Result), nil
}

// GetFileFromCache implements [yt.FileClient].
func (c *Calls) GetFileFromCache(ctx context.Context, md5 string, options *yt.GetFileFromCacheOptions) (ypath.YPath, error) {
	cmd := &command.GetFileFromCache{MD5: md5, GetFileFromCacheOptions: ptr.Value(options)}
	cmd.Cache = command.PathOf(cmd.CachePath)
	if err := c.do(ctx, cmd); err != nil || cmd.Result == "" {
		return nil, err
	}
	return ypath.Path(cmd.Result), nil
}

// Concatenate implements [yt.FileClient].
func (c *Calls) Concatenate(ctx context.Context, sources []ypath.YPath, destination ypath.YPath, options *yt.ConcatenateOptions) error {
	return c.do(ctx, &command.Concatenate{
		Sources: command.PathsOf(sources), Destination: command.PathOf(destination), ConcatenateOptions: ptr.Value(options),
	})
}
