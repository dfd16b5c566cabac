package engine

import (
	"bytes"
	"context"
	"io"
	"math"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/base/stream"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/nodes/file"
)

func init() {
	handle((*Engine).writeFile)
	handle((*Engine).readFile)
	handle((*Engine).putFileToCache)
	handle((*Engine).getFileFromCache)
}

func (e *Engine) writeFile(ctx context.Context, cmd *command.WriteFile) error {
	path, err := cmd.Path.Rich()
	if err != nil {
		return err
	}
	var input io.Reader = bytes.NewReader(nil)
	if cmd.Bytes != nil {
		input = stream.WithContext(ctx, cmd.Bytes)
	}
	lease := e.uploadLease()
	defer lease.Close()
	upload, err := file.Upload(lease, path, input, cmd.ComputeMD5)
	if err != nil {
		return err
	}
	return e.upload(ctx, cmd, upload)
}

func (e *Engine) readFile(ctx context.Context, cmd *command.ReadFile) error {
	path, err := cmd.Path.Rich()
	if err != nil {
		return err
	}
	length := ptr.Or(cmd.Length, math.MaxInt64)
	if length < 0 {
		return errs.Generic("Invalid length to read from file: %d < 0", length)
	}
	cmd.Result.ReadCloser, err = e.openBytes(ctx, cmd, func(s *tree.Session) (io.ReadCloser, error) {
		if err := nodes.CheckPath(s, path); err != nil {
			return nil, err
		}
		n, content, err := file.Resolve(s, string(path.Path), tree.Read)
		if err != nil {
			return nil, err
		}
		s.Touch(n)
		cmd.Result.Parameters = map[string]any{"id": n.ID(), "revision": s.Revision(n)}
		return content.Chunks.NewReader(ptr.Value(cmd.Offset), length), nil
	})
	return err
}

func (e *Engine) putFileToCache(_ context.Context, cmd *command.PutFileToCache) error {
	path, err := cmd.Path.Plain()
	if err != nil {
		return err
	}
	entry, err := file.EntryOf(cmd.Cache, cmd.MD5)
	if err != nil {
		return err
	}
	return e.write(cmd, func(s *tree.Session) error {
		cmd.Result = entry.Path
		return entry.Put(s, path, cmd.PreserveExpirationTimeout)
	})
}

func (e *Engine) getFileFromCache(_ context.Context, cmd *command.GetFileFromCache) error {
	entry, err := file.EntryOf(cmd.Cache, cmd.MD5)
	if err != nil {
		return err
	}
	err = e.read(cmd, func(s *tree.Session) error {
		if entry.Usable(s) {
			cmd.Result = entry.Path
		}
		return nil
	})
	if cmd.Result != "" {
		// The mark is a hint to cleaners, and the entry is good without it, as after a disk failure.
		_ = e.write(cmd, func(s *tree.Session) error { return entry.Touch(s.AsRoot()) })
	}
	return err
}
