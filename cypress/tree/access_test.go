package tree

import (
	"testing"

	"github.com/miniyt/miniyt/yt/yson"
)

func TestLateReaderLeavesNoAccessStats(t *testing.T) {
	tree := newTree(t)
	must(t, tree.Write(Request{}, func(s *Session) error { return s.Set("//tmp/n", yson.RawValue("1"), nil) }))
	must(t, tree.Read(Request{}, func(late *Session) error {
		n, err := late.Resolve("//tmp/n")
		must(t, err)
		must(t, tree.Write(Request{}, func(s *Session) error { return s.Remove("//tmp/n", nil) }))
		late.Touch(n)
		if _, kept := tree.access.Load(n.Self); kept {
			t.Error("a destroyed node has access stats")
		}
		return nil
	}))
}
