package engine

import (
	"crypto/md5"
	"encoding"
	"encoding/hex"
	"hash"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/yson"
)

// file is the content of a file node. The zero value is a new file.
type file struct {
	Chunks chunklist.List `yson:"-"`
	// Hasher is the state of MD5 after the content, so that an append can go on from it.
	Hasher []byte `yson:"md5_state,omitempty"`
	// Unhashed is set once a write has not computed the hash.
	Unhashed bool `yson:"unhashed,omitempty"`
}

// ChunkLists implements [chunklist.Holder].
func (f *file) ChunkLists() []*chunklist.List { return []*chunklist.List{&f.Chunks} }

// hasher returns a hash that has seen the content, or nil if the file has none.
func (f *file) hasher() hash.Hash {
	h := md5.New()
	if f.Unhashed || len(f.Hasher) > 0 && h.(encoding.BinaryUnmarshaler).UnmarshalBinary(f.Hasher) != nil {
		return nil
	}
	return h
}

// md5 returns the hash of the content in hex, or "".
func (f *file) md5() string {
	if h := f.hasher(); h != nil {
		return hex.EncodeToString(h.Sum(nil))
	}
	return ""
}

var fileType = &tree.NodeType[file]{
	Name: "file", Code: 400, Inherits: tree.FileStorage,
	Attributes: append(chunkAttributes(func(f *file) chunklist.List { return f.Chunks }),
		tree.Attribute[file]{Name: "md5", Get: func(_ *tree.Session, _ *tree.Node, f *file) any {
			if f.Unhashed {
				return nil
			}
			return f.md5()
		}},
		typedFileAttribute[bool]("executable"),
		typedFileAttribute[string]("file_name"),
	),
	Append: func(_ *tree.Session, into, delta *file) (*file, error) {
		chunks, err := joinChunks(into.Chunks, delta.Chunks)
		return &file{Chunks: chunks, Unhashed: true}, err
	},
	Usage: func(f *file) tree.Usage { return chunkUsage(f.Chunks) },
}

func init() { tree.Register(fileType) }

// typedFileAttribute declares an optional attribute that jobs read.
func typedFileAttribute[T any](name string) tree.Attribute[file] {
	return tree.Attribute[file]{
		Name: name, Stored: true, Removable: true,
		Check: func(_ *tree.Session, _ *tree.Node, raw yson.RawValue) (any, error) {
			var value T
			err := yson.Unmarshal(raw, &value)
			return value, err
		},
	}
}

// resolveFile returns the file at path, if the session's user has the permission.
func resolveFile(s *tree.Session, path string, permission tree.Permission) (*tree.Node, *file, error) {
	n, err := s.Resolve(path)
	if err != nil {
		return nil, nil, err
	}
	if err := s.Authorize(n, permission); err != nil {
		return nil, nil, err
	}
	content, ok := tree.Content[file](s, n)
	if !ok {
		return nil, nil, errWrongType(path, "file", n)
	}
	return n, content, nil
}
