//go:build unix

package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

var cypressPaths = []path{
	{"cypress/subtree", 20_000, "nodes", subtree},
	{"cypress/wide", 5000, "children", wideDirectory},
	{"cypress/list-node", 5000, "items", listNode},
	{"cypress/deep", 25, "levels", deepDirectory},
	{"cypress/attributes", 1000, "attributes", attributes},
	{"cypress/document", 10_000, "keys", document},
}

const (
	dir   = ypath.Path("//tmp/dir")
	other = ypath.Path("//tmp/other")
)

var (
	withParents = &yt.SetNodeOptions{Recursive: true}
	wholly      = &yt.RemoveNodeOptions{Recursive: true}
)

func get(c yt.CypressClient, path ypath.Path) error { return c.GetNode(ctx, path, new(any), nil) }

func list(c yt.CypressClient, path ypath.Path, want int, options *yt.ListNodeOptions) error {
	var names []any
	err := c.ListNode(ctx, path, &names, options)
	return expect(len(names), want, err)
}

func create(c yt.CypressClient, path ypath.Path, kind yt.NodeType, attributes map[string]any) error {
	return errOf(c.CreateNode(ctx, path, kind, &yt.CreateNodeOptions{Recursive: true, Attributes: attributes}))
}

func numbered(n int) map[string]any {
	values := make(map[string]any, n)
	for i := range n {
		values[strconv.Itoa(i)] = i
	}
	return values
}

// leaf names the node i of a tree with a hundred to a directory.
func leaf(i int) ypath.Path { return nth(nth(dir, i/100), i) }

func subtree(t *trial) {
	c := t.open()
	t.each("create each", func(i int) error { return c.SetNode(ctx, leaf(i), i, withParents) })
	t.repeat("get one", fixed, 20_000, func(i int) error { return holds(c, leaf(t.item(i)), t.item(i)) })
	t.repeat("set one", fixed, 5000, func(i int) error { return c.SetNode(ctx, leaf(t.item(i)), i, nil) })
	t.once("get all", proportional, func() error { return get(c, dir) })
	t.once("resource usage", streaming, func() error { return get(c, dir.Attr("recursive_resource_usage")) })
	t.once("copy", proportional, func() error { return errOf(c.CopyNode(ctx, dir, other, nil)) })
	t.once("move", proportional, func() error { return errOf(c.MoveNode(ctx, other, other+"2", nil)) })
	t.once("remove", proportional, func() error { return c.RemoveNode(ctx, dir, wholly) })
}

func wideDirectory(t *trial) {
	c := t.open()
	t.each("create each", func(i int) error { return create(c, nth(dir, i), yt.NodeMap, nil) })
	t.repeat("count", fixed, 20_000, func(int) error { return holds(c, dir.Attr("count"), t.n) })
	t.repeat("list", proportional, 10, func(int) error { return list(c, dir, t.n, nil) })
	t.once("list with attributes", proportional, func() error {
		return list(c, dir, t.n, &yt.ListNodeOptions{Attributes: []string{"type", "path", "owner"}})
	})
	t.repeat("list one", fixed, 1000, func(int) error { return list(c, dir, 1, &yt.ListNodeOptions{MaxSize: new(int64(1))}) })
	t.each("remove each", func(i int) error { return c.RemoveNode(ctx, nth(dir, i), nil) })
}

func listNode(t *trial) {
	c := t.open()
	t.Check(create(c, dir, yt.NodeList, nil))
	t.each("append each", func(i int) error { return c.SetNode(ctx, dir.Child("end"), i, nil) })
	t.repeat("get one", fixed, 20_000, func(i int) error { return holds(c, nth(dir, t.item(i)), t.item(i)) })
	t.once("get all", proportional, func() error { return get(c, dir) })
	t.once("clear", proportional, func() error { return c.RemoveNode(ctx, dir+"/*", nil) })
}

// deepDirectory acts on one node as an ordinary user, whose rights are inherited through every level.
func deepDirectory(t *trial) {
	c, bottom := t.open(), dir+ypath.Path(strings.Repeat("/d", t.n))
	t.Check(createSubject(c, yt.NodeUser, "user"))
	t.repeat("create and remove", proportional, 100, func(int) error {
		return errors.Join(c.SetNode(ctx, bottom, 1, withParents), c.RemoveNode(ctx, dir, wholly))
	})
	t.Check(c.SetNode(ctx, bottom, 1, withParents))
	t.repeat("set and get the bottom", proportional, 500, func(i int) error {
		return errors.Join(c.As("user").SetNode(ctx, bottom, i, nil), holds(c.As("user"), bottom, i))
	})
	t.repeat("get all", proportional, 200, func(int) error { return get(c, dir) })
	t.repeat("copy", proportional, 50, func(int) error {
		return errOf(c.CopyNode(ctx, dir, other, &yt.CopyNodeOptions{Force: true}))
	})
}

// attributes are one record with their node, so a command that changes one writes all.
func attributes(t *trial) {
	c, values := t.open(), numbered(t.n)
	name := func(i int) ypath.Path { return dir.Attr(strconv.Itoa(t.item(i))) }
	t.repeat("create with all", proportional, 10, func(i int) error { return create(c, nth(other, i), yt.NodeMap, values) })
	t.Check(create(c, dir, yt.NodeMap, nil))
	t.repeat("multiset", proportional, 10, func(int) error { return c.MultisetAttributes(ctx, dir.Attrs(), values, nil) })
	t.repeat("get one", fixed, 20_000, func(i int) error { return holds(c, name(i), t.item(i)) })
	t.repeat("set one", proportional, 200, func(i int) error { return c.SetNode(ctx, name(i), i, nil) })
	t.repeat("get all", proportional, 20, func(int) error { return get(c, dir.Attrs()) })
	t.once("multiset in a transaction", proportional, func() error {
		tx := t.begin(c)
		return errors.Join(tx.MultisetAttributes(ctx, dir.Attrs(), values, nil), tx.Commit())
	})
	t.repeat("remove all", proportional, 10, func(i int) error { return c.RemoveNode(ctx, nth(other, i)+"/@*", nil) })
}

// document is one value, so even a request for a part of it may take all of it.
func document(t *trial) {
	c, value := t.open(), numbered(t.n)
	t.Check(create(c, dir, yt.NodeDocument, nil))
	t.repeat("set", proportional, 5, func(int) error { return c.SetNode(ctx, dir, value, nil) })
	t.repeat("get a key", proportional, 5, func(int) error { return holds(c, nth(dir, 0), 0) })
	t.repeat("set a key", proportional, 5, func(i int) error { return c.SetNode(ctx, nth(dir, 0), i, nil) })
}
