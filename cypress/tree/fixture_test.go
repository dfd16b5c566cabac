package tree

import (
	"slices"
	"sync"
	"testing"

	"github.com/miniyt/miniyt/internal/store"
)

// tape is the content of a node type that stands in for files and tables.
type tape struct {
	Items []int64 `yson:"items"`
}

func init() {
	Register(&NodeType[tape]{
		Name: "tape", Code: 999, Inherits: FileStorage,
		Attributes: []Attribute[tape]{{Name: "items", Get: func(_ *Session, _ *Node, c *tape) any { return c.Items }}},
		Append: func(_ *Session, into, delta *tape) (*tape, error) {
			return &tape{slices.Concat(into.Items, delta.Items)}, nil
		},
		Usage: func(c *tape) Usage { return Usage{ChunkCount: int64(len(c.Items))} },
	})
}

var template = sync.OnceValues(func() (*store.Store, error) {
	st := store.New()
	return st, Furnish(st)
})

// newTree returns a furnished tree, which the test's clean-up checks and closes.
func newTree(t testing.TB) *Tree {
	t.Helper()
	furnished, err := template()
	must(t, err)
	st, err := furnished.Fork()
	must(t, err)
	tree := New(st, t)
	t.Cleanup(func() {
		must(t, tree.Check())
		must(t, st.Close())
	})
	return tree
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}
