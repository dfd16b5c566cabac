package engine

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding"
	"hash"
	"io"
	"math"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() {
	handle((*Engine).writeFile)
	handle((*Engine).readFile)
}

// fileWrite is one write_file under way.
type fileWrite struct {
	path       ypath.Rich
	settings   storageSettings
	computeMD5 bool
	input      io.Reader
	blob       *blob.Writer

	node   *tree.Node
	kept   chunklist.List // the old chunks, if the write extends them under an exclusive lock
	hasher hash.Hash
	added  chunklist.List
}

func (e *Engine) writeFile(ctx context.Context, cmd *command.WriteFile) error {
	path, err := cmd.Path.Rich()
	if err != nil {
		return err
	}
	settings, err := settingsOf(path, "")
	if err != nil {
		return err
	}
	input := cmd.Bytes
	if input == nil {
		input = bytes.NewReader(nil)
	}
	head, err := io.ReadAll(io.LimitReader(input, blob.MaxInline+1))
	if err != nil {
		return err
	}
	lease := e.uploadLease()
	defer lease.Close()
	w := &fileWrite{path: path, settings: settings, computeMD5: cmd.ComputeMD5, input: bytes.NewReader(head), blob: lease.Create()}
	whole := len(head) <= blob.MaxInline
	if !whole {
		w.input = io.MultiReader(w.input, command.WithContext(ctx, input))
	}
	return e.upload(ctx, cmd, upload{
		title: "Upload to " + string(path.Path), whole: whole, begin: w.begin, stream: w.stream, finish: w.finish,
	})
}

// shared reports whether other appends may run beside this write. The hash depends on all that
// comes before, so computing it rules them out.
func (w *fileWrite) shared() bool { return w.path.IsAppend() && !w.computeMD5 }

func (w *fileWrite) begin(s *tree.Session) error {
	if err := checkPath(s, w.path); err != nil {
		return err
	}
	n, _, err := resolveFile(s, string(w.path.Path), tree.Write)
	if err != nil {
		return err
	}
	w.node = n
	if w.shared() {
		return s.Lock(n, tree.LockRequest{Mode: tree.Shared})
	}
	if err := s.Lock(n, tree.LockRequest{Mode: tree.Exclusive}); err != nil {
		return err
	}
	if err := w.settings.apply(s, n); err != nil {
		return err
	}
	switch {
	case w.path.IsAppend():
		old, _ := tree.Content[file](s, n) // as it is under the lock
		w.kept, w.hasher = old.Chunks, old.hasher()
		if w.hasher == nil {
			return errs.Generic(
				"Non-empty file %s has no computed MD5 hash thus cannot append data and update the hash simultaneously", w.path.Path)
		}
	case w.computeMD5:
		w.hasher = md5.New()
	}
	return nil
}

func (w *fileWrite) stream() error {
	var out io.Writer = w.blob
	if w.hasher != nil {
		out = io.MultiWriter(w.blob, w.hasher)
	}
	if _, err := io.Copy(out, w.input); err != nil {
		return err
	}
	data, err := w.blob.Finish()
	if data.Size() > 0 {
		w.added = chunklist.Of(&chunklist.Chunk{ID: newChunkID(), Blob: data, Uncompressed: data.Size()})
	}
	return err
}

func (w *fileWrite) finish(s *tree.Session) error {
	chunks, err := joinChunks(w.kept, w.added)
	if err != nil {
		return err
	}
	content := &file{Chunks: chunks, Unhashed: w.hasher == nil}
	if w.shared() {
		return s.AppendContent(w.node, content)
	}
	if w.hasher != nil {
		if content.Hasher, err = w.hasher.(encoding.BinaryMarshaler).MarshalBinary(); err != nil {
			return err
		}
	}
	return s.SetContent(w.node, content)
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
		if err := checkPath(s, path); err != nil {
			return nil, err
		}
		n, content, err := resolveFile(s, string(path.Path), tree.Read)
		if err != nil {
			return nil, err
		}
		s.Touch(n)
		cmd.Result.Parameters = map[string]any{"id": n.ID(), "revision": s.Revision(n)}
		return content.Chunks.NewReader(ptr.Value(cmd.Offset), length), nil
	})
	return err
}
