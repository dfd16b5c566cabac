// Package file is the file node: its content, its attributes, writes to it, and the file cache.
package file

import (
	"crypto/md5"
	"encoding"
	"encoding/hex"
	"hash"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/yt/yson"
)

// Content is the content of a file node. The zero value is a new file.
type Content struct {
	Chunks chunklist.List `yson:"-"`
	// Hasher is the state of MD5 after the content, so that an append can go on from it.
	Hasher []byte `yson:"md5_state,omitempty"`
	// Unhashed is set once a write has not computed the hash.
	Unhashed bool `yson:"unhashed,omitempty"`
}

// ChunkLists implements [chunklist.Holder].
func (f *Content) ChunkLists() []*chunklist.List { return []*chunklist.List{&f.Chunks} }

// hasher returns a hash that has seen the content, or nil if the file has none.
func (f *Content) hasher() hash.Hash {
	h := md5.New()
	if f.Unhashed || len(f.Hasher) > 0 && h.(encoding.BinaryUnmarshaler).UnmarshalBinary(f.Hasher) != nil {
		return nil
	}
	return h
}

// md5 returns the hash of the content in hex, or "".
func (f *Content) md5() string {
	if h := f.hasher(); h != nil {
		return hex.EncodeToString(h.Sum(nil))
	}
	return ""
}

var fileType = &tree.NodeType[Content]{
	Name: "file", Code: 400, Inherits: tree.FileStorage,
	Attributes: append(nodes.ChunkAttributes(func(f *Content) chunklist.List { return f.Chunks }),
		tree.Attribute[Content]{Name: "md5", Get: func(_ *tree.Session, _ *tree.Node, f *Content) any {
			if f.Unhashed {
				return nil
			}
			return f.md5()
		}},
		typedFileAttribute[bool]("executable"),
		typedFileAttribute[string]("file_name"),
	),
	Append: func(_ *tree.Session, into, delta *Content) (*Content, error) {
		chunks, err := nodes.JoinChunks(into.Chunks, delta.Chunks)
		return &Content{Chunks: chunks, Unhashed: true}, err
	},
	Usage: func(f *Content) tree.Usage { return nodes.ChunkUsage(f.Chunks) },
}

func init() { tree.Register(fileType) }

// typedFileAttribute declares an optional attribute that jobs read.
func typedFileAttribute[T any](name string) tree.Attribute[Content] {
	return tree.Attribute[Content]{
		Name: name, Stored: true, Removable: true,
		Check: func(_ *tree.Session, _ *tree.Node, raw yson.RawValue) (any, error) {
			var value T
			err := yson.Unmarshal(raw, &value)
			return value, err
		},
	}
}

// Resolve returns the file at path, if the session's user has the permission.
func Resolve(s *tree.Session, path string, permission tree.Permission) (*tree.Node, *Content, error) {
	n, err := s.Resolve(path)
	if err != nil {
		return nil, nil, err
	}
	if err := s.Authorize(n, permission); err != nil {
		return nil, nil, err
	}
	content, ok := tree.Content[Content](s, n)
	if !ok {
		return nil, nil, nodes.ErrWrongType(path, "file", n)
	}
	return n, content, nil
}
