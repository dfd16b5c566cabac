package tree

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// The model is the rules of branches and locks written the plain way: a snapshot is a whole copy, a
// transaction keeps a list of edits, and every check looks at every lock.

type modelNode struct {
	typ   string
	trunk modelState
	locks []*modelLock // in order of arrival
}

type modelState struct {
	items    []int64 // the content of a scalar or a tape
	attrs    map[string]int64
	children map[string]*modelNode
}

func (s modelState) clone() modelState {
	c := modelState{slices.Clone(s.items), map[string]int64{}, map[string]*modelNode{}}
	maps.Copy(c.attrs, s.attrs)
	maps.Copy(c.children, s.children)
	return c
}

type modelLock struct {
	tx                *modelTx
	mode              LockMode
	key               string // "/child" or "@attribute"
	implicit, pending bool
}

// modelTx is a transaction. A nil one is none.
type modelTx struct {
	id        guid.GUID
	parent    *modelTx
	edits     map[*modelNode][]modelEdit
	snapshots map[*modelNode]modelState
	// A transaction that has written a node's content no longer sees what others append to it.
	items map[*modelNode][]int64
}

type modelEdit struct {
	apply   func(*modelState)
	content bool
}

type model struct {
	root  *modelNode
	nodes []*modelNode
	txs   []*modelTx
}

// within reports whether t is ancestor or lies below it.
func (t *modelTx) within(ancestor *modelTx) bool {
	return t != nil && (t == ancestor || t.parent.within(ancestor))
}

func (t *modelTx) see(n *modelNode) modelState {
	if t == nil {
		return n.trunk.clone()
	}
	state := t.parent.see(n)
	if frozen, ok := t.snapshots[n]; ok {
		attrs := state.attrs
		state = frozen.clone()
		state.attrs = attrs
	}
	for _, edit := range t.edits[n] {
		edit.apply(&state)
	}
	if items, ok := t.items[n]; ok {
		state.items = slices.Clone(items)
	}
	return state
}

func (t *modelTx) edit(n *modelNode, edit modelEdit) {
	state := t.see(n)
	edit.apply(&state)
	if t == nil {
		n.trunk = state
		return
	}
	t.edits[n] = append(t.edits[n], edit)
	if edit.content {
		t.items[n] = state.items
	}
}

func (t *modelTx) setChild(n *modelNode, key string, child *modelNode) {
	t.edit(n, modelEdit{apply: func(s *modelState) {
		if delete(s.children, key); child != nil {
			s.children[key] = child
		}
	}})
}

// find returns the nodes on the way to a path, as far as they exist.
func (m *model) find(t *modelTx, keys []string) []*modelNode {
	way := []*modelNode{m.root}
	for _, key := range keys {
		child := t.see(way[len(way)-1]).children[key]
		if child == nil {
			break
		}
		way = append(way, child)
	}
	return way
}

func (t *modelTx) subtree(n *modelNode) []*modelNode {
	all := []*modelNode{n}
	for _, child := range t.see(n).children {
		all = append(all, t.subtree(child)...)
	}
	return all
}

func (n *modelNode) conflict(want modelLock) yterrors.ErrorCode {
	var code yterrors.ErrorCode
	for _, held := range n.locks {
		var found yterrors.ErrorCode
		switch ours := want.tx.within(held.tx); {
		case held.pending:
		case want.mode == Snapshot:
			if held.mode != Snapshot && held.tx == want.tx {
				found = 400
			} else if held.mode != Snapshot && held.tx.within(want.tx) {
				found = 401
			}
		case held.mode == Snapshot:
			if ours {
				found = 400
			}
		case !ours && (held.mode == Exclusive || want.mode == Exclusive || want.key != "" && want.key == held.key):
			found = 402
		}
		if found != 0 && (code == 0 || found < code) {
			code = found
		}
	}
	return code
}

func (n *modelNode) redundant(l modelLock) bool {
	return l.implicit && slices.ContainsFunc(n.locks, func(held *modelLock) bool {
		return held.tx == l.tx && !held.pending && (held.mode == Exclusive || held.mode == l.mode && held.key == l.key)
	})
}

func (n *modelNode) add(l modelLock) {
	if l.tx != nil && !n.redundant(l) {
		n.locks = append(n.locks, &l)
		n.freeze(&l)
	}
}

func (n *modelNode) freeze(l *modelLock) {
	if _, frozen := l.tx.snapshots[n]; l.mode == Snapshot && !l.pending && !frozen {
		l.tx.snapshots[n] = l.tx.see(n)
	}
}

// grant gives the pending locks of n that fit, in order.
func (m *model) grant(n *modelNode) {
	for _, l := range n.locks {
		if l.pending && n.conflict(*l) == 0 && slices.Contains(l.tx.subtree(m.root), n) {
			l.pending = false
			n.freeze(l)
		}
	}
}

func (m *model) newNode(t *modelTx, typ string, state modelState) *modelNode {
	n := &modelNode{typ: typ, trunk: state.clone()}
	m.nodes = append(m.nodes, n)
	n.add(modelLock{tx: t, mode: Exclusive, implicit: true})
	return n
}

func (m *model) cloneTree(t *modelTx, src *modelNode) *modelNode {
	state := t.see(src)
	for key, child := range state.children {
		state.children[key] = m.cloneTree(t, child)
	}
	return m.newNode(t, src.typ, state)
}

func (m *model) nested(t *modelTx) []*modelTx {
	return slices.DeleteFunc(slices.Clone(m.txs), func(other *modelTx) bool { return other.parent != t })
}

func (m *model) onlyReads(t *modelTx) bool {
	snapshots := 0
	for _, n := range m.nodes {
		for _, l := range n.locks {
			if l.tx == t && l.mode != Snapshot {
				return false
			} else if l.tx == t {
				snapshots++
			}
		}
	}
	return snapshots > 0 && !slices.ContainsFunc(m.nested(t), func(child *modelTx) bool { return !m.onlyReads(child) })
}

func (m *model) finish(t *modelTx, commit bool) {
	for _, child := range m.nested(t) {
		m.finish(child, false)
	}
	m.txs = slices.DeleteFunc(m.txs, func(other *modelTx) bool { return other == t })
	var released []*modelNode
	for _, n := range m.nodes {
		if commit {
			for _, edit := range t.edits[n] {
				t.parent.edit(n, edit)
			}
		}
		if n.release(t, commit) {
			released = append(released, n)
		}
	}
	m.collect()
	for _, n := range released {
		m.grant(n)
	}
}

// release drops the locks of t or hands them to its parent, and reports whether it had any.
func (n *modelNode) release(t *modelTx, commit bool) (had bool) {
	for _, l := range slices.Clone(n.locks) {
		if l.tx != t {
			continue
		}
		inherited := *l
		inherited.tx, had = t.parent, true
		if commit && t.parent != nil && l.mode != Snapshot && !n.redundant(inherited) {
			*l = inherited
		} else {
			n.locks = slices.DeleteFunc(n.locks, func(other *modelLock) bool { return other == l })
		}
	}
	return had
}

// collect forgets the nodes that nobody can reach or holds, with their pending locks.
func (m *model) collect() {
	live := map[*modelNode]bool{}
	var mark func(n *modelNode)
	mark = func(n *modelNode) {
		if live[n] {
			return
		}
		live[n] = true
		for _, t := range append([]*modelTx{nil}, m.txs...) {
			for _, child := range t.see(n).children {
				mark(child)
			}
		}
	}
	for _, n := range m.nodes {
		if n == m.root || slices.ContainsFunc(n.locks, func(l *modelLock) bool { return !l.pending }) {
			mark(n)
		}
	}
	m.nodes = slices.DeleteFunc(m.nodes, func(n *modelNode) bool { return !live[n] })
}

// show prints a subtree as t sees it.
func (t *modelTx) show(n *modelNode) string {
	state := t.see(n)
	var locks []string
	for _, l := range n.locks {
		locks = append(locks, showLock(l.tx.id, l.mode, l.key, l.pending))
	}
	children := map[string]string{}
	for key, child := range state.children {
		children[key] = t.show(child)
	}
	return showNode(n.typ, state.items, state.attrs, locks, children)
}

func showLock(tx guid.GUID, mode LockMode, key string, pending bool) string {
	return fmt.Sprint(tx, ":", mode, key, ":", pending)
}

func showNode(typ string, items []int64, attrs map[string]int64, locks []string, children map[string]string) string {
	// The order in which one command takes its implicit locks is no rule.
	slices.Sort(locks)
	return strings.ReplaceAll(fmt.Sprint(typ, items, attrs, locks, children), "map[", "[")
}
