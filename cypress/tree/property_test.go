package tree

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const (
	sandbox = "//tmp/model"
	typeInt = "int64_node"
)

// TestAgainstModel runs random commands in nested transactions, and after each compares the outcome, and
// the tree and locks that every transaction sees, with the model's. MINIYT_SEEDS asks for more runs.
func TestAgainstModel(t *testing.T) {
	seeds, _ := strconv.ParseUint(os.Getenv("MINIYT_SEEDS"), 10, 64)
	for seed := range max(seeds, 8) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := &trial{t: t, tree: newTree(t), rng: rand.New(rand.NewPCG(seed, 0))}
			r.root = r.newNode(nil, typeMap, modelState{})
			must(t, r.tree.Write(Request{}, func(s *Session) error { return s.Set(sandbox, yson.RawValue("{}"), nil) }))
			for range 300 {
				r.step()
			}
			for len(r.txs) > 0 {
				r.tx = r.txs[0]
				r.abort()
			}
			r.compare()
			if view := r.tree.store.View(); locks.Len(view) > 0 || branches.Len(view) > 0 {
				t.Fatalf("%d locks and %d branches outlive their transactions", locks.Len(view), branches.Len(view))
			}
			must(t, r.tree.store.Check())
		})
	}
}

type trial struct {
	model
	t       *testing.T
	tree    *Tree
	rng     *rand.Rand
	history []string

	// Of the current step:
	tx       *modelTx
	refusals []yterrors.ErrorCode // the command must fail with one of them, if there are any
	locks    []func()             // to take if it does not
}

// place is a path and what the step's transaction finds there.
type place struct {
	path, key    string
	way          []*modelNode
	parent, node *modelNode // nil if missing
}

func (r *trial) step() {
	r.tx = nil
	if pick := r.rng.IntN(len(r.txs) + 2); pick < len(r.txs) {
		r.tx = r.txs[pick]
	}
	commands := []func(){r.create, r.create, r.create, r.write, r.write, r.attribute, r.remove, r.transfer, r.start}
	if r.tx != nil {
		commands = append(commands, r.lock, r.lock, r.lock, r.unlock, r.commit, r.commit, r.abort)
	}
	commands[r.rng.IntN(len(commands))]()
	r.collect()
	r.compare()
}

// pick returns a path of at least this depth, which mostly ends at or just below what exists.
func (r *trial) pick(depth int) place {
	var keys []string
	for len(keys) < depth || len(keys) < 3 && r.rng.IntN(3) > 0 {
		if way := r.find(r.tx, keys); len(keys) >= depth && (len(way) <= len(keys) || way[len(keys)].typ != typeMap) {
			break
		}
		keys = append(keys, string(rune('a'+r.rng.IntN(2))))
	}
	p := place{path: strings.Join(append([]string{sandbox}, keys...), "/"), way: r.find(r.tx, keys)}
	if len(p.way) > len(keys) {
		p.node = p.way[len(keys)]
	}
	if len(keys) > 0 {
		p.key, p.parent = keys[len(keys)-1], p.way[len(keys)-1]
	}
	return p
}

func (r *trial) refuseIf(refused bool, code yterrors.ErrorCode) bool {
	if refused {
		r.refusals = append(r.refusals, code)
	}
	return refused
}

func (r *trial) need(n *modelNode, mode LockMode, key string) {
	l := modelLock{tx: r.tx, mode: mode, key: key, implicit: true}
	r.refuseIf(n.conflict(l) != 0, n.conflict(l))
	r.locks = append(r.locks, func() { n.add(l) })
}

func (r *trial) needPlace(p place) {
	r.need(p.parent, Shared, "/"+p.key)
	if p.node != nil {
		for _, n := range r.tx.subtree(p.node) {
			r.need(n, Exclusive, "")
		}
	}
}

// run holds a command to the refusals noted for it, and reports whether it succeeded.
func (r *trial) run(text string, command func(*Session) error) bool {
	var req Request
	if r.tx != nil {
		req.Transaction = r.tx.id
	}
	before := r.tree.store.View()
	err := r.tree.Write(req, command)
	r.history = append(r.history, fmt.Sprintf("in %v: %s: %v", req.Transaction, text, err))
	refusals, takes := r.refusals, r.locks
	r.refusals, r.locks = nil, nil
	switch expected := slices.ContainsFunc(refusals, func(code yterrors.ErrorCode) bool { return errors.Is(err, code) }); {
	case !expected && (err != nil || len(refusals) > 0):
		r.fail("got %v, want one of %d", err, refusals)
	case err != nil && r.tree.store.View() != before:
		r.fail("a failed command changed the store")
	case err == nil:
		for _, take := range takes {
			take()
		}
	}
	return err == nil
}

func (r *trial) fail(format string, args ...any) {
	r.t.Fatalf("%s\n%s", strings.Join(r.history, "\n"), fmt.Sprintf(format, args...))
}

func (r *trial) create() {
	p, typ, force := r.pick(1), []string{typeMap, typeMap, typeInt, "tape"}[r.rng.IntN(4)], r.rng.IntN(4) == 0
	r.refuseIf(p.node != nil && !force, yterrors.CodeAlreadyExists)
	r.needPlace(p)
	if r.run(fmt.Sprint("create ", p.path, " ", typ, " ", force), func(s *Session) error {
		_, err := s.Create(p.path, typ, &yt.CreateNodeOptions{Force: force})
		return err
	}) {
		var state modelState
		if typ == typeInt {
			state.items = []int64{0}
		}
		r.tx.setChild(p.parent, p.key, r.newNode(r.tx, typ, state))
	}
}

// write sets a scalar, or overwrites a tape or appends to it.
func (r *trial) write() {
	p, value := r.pick(1), r.rng.Int64N(100)
	if p.node == nil || p.node.typ == typeMap {
		return
	}
	mode := Exclusive
	if p.node.typ != typeInt && r.rng.IntN(4) > 0 {
		mode = Shared
	}
	r.need(p.node, mode, "")
	if r.run(fmt.Sprint("write ", p.path, " ", mode, " ", value), func(s *Session) error {
		switch n, _ := s.Resolve(p.path); {
		case p.node.typ == typeInt:
			return s.Set(p.path, yson.RawValue(fmt.Sprint(value)), nil)
		case mode == Shared:
			return s.AppendContent(n, &tape{[]int64{value}})
		default:
			return s.SetContent(n, &tape{[]int64{value}})
		}
	}) {
		r.tx.edit(p.node, modelEdit{content: true, apply: func(s *modelState) {
			if mode == Exclusive {
				s.items = nil
			}
			s.items = append(s.items, value)
		}})
	}
}

func (r *trial) attribute() {
	p, name, value := r.pick(0), string(rune('x'+r.rng.IntN(2))), r.rng.Int64N(3)
	if !r.refuseIf(p.node == nil, yterrors.CodeResolveError) {
		_, present := r.tx.see(p.node).attrs[name]
		r.refuseIf(value == 0 && !present, yterrors.CodeResolveError)
		r.need(p.node, Shared, "@"+name)
	}
	if path := p.path + "/@" + name; r.run(fmt.Sprint("attribute ", path, " ", value), func(s *Session) error {
		if value == 0 {
			return s.Remove(path, nil)
		}
		return s.Set(path, yson.RawValue(fmt.Sprint(value)), nil)
	}) {
		r.tx.edit(p.node, modelEdit{apply: func(s *modelState) {
			if delete(s.attrs, name); value != 0 {
				s.attrs[name] = value
			}
		}})
	}
}

func (r *trial) remove() {
	p := r.pick(1)
	r.refuseIf(p.node == nil, yterrors.CodeResolveError)
	r.needPlace(p)
	if r.run("remove "+p.path, func(s *Session) error { return s.Remove(p.path, &yt.RemoveNodeOptions{Recursive: true}) }) {
		r.tx.setChild(p.parent, p.key, nil)
	}
}

func (r *trial) transfer() {
	src, dst, move := r.pick(1), r.pick(1), r.rng.IntN(2) == 0
	r.refuseIf(src.node == nil, yterrors.CodeResolveError)
	r.refuseIf(slices.Contains(dst.way, src.node), yterrors.CodeGeneric)
	if r.needPlace(dst); move {
		r.needPlace(src)
	}
	if r.run(fmt.Sprint("transfer ", src.path, " ", dst.path, " ", move), func(s *Session) (err error) {
		if move {
			_, err = s.Move(src.path, dst.path, &yt.MoveNodeOptions{Force: true})
		} else {
			_, err = s.Copy(src.path, dst.path, &yt.CopyNodeOptions{Force: true})
		}
		return err
	}) {
		if r.tx.setChild(dst.parent, dst.key, r.cloneTree(r.tx, src.node)); move {
			r.tx.setChild(src.parent, src.key, nil)
		}
	}
}

func (r *trial) lock() {
	p, options := r.pick(0), yt.LockNodeOptions{Waitable: r.rng.IntN(3) == 0}
	l := modelLock{tx: r.tx, mode: []LockMode{Snapshot, Snapshot, Shared, Exclusive}[r.rng.IntN(4)]}
	if kind := r.rng.IntN(3); l.mode == Shared && kind == 0 {
		l.key, options.ChildKey = "/a", new("a")
	} else if l.mode == Shared && kind == 1 {
		l.key, options.AttributeKey = "@x", new("x")
	}
	if !r.refuseIf(p.node == nil, yterrors.CodeResolveError) {
		l.pending = p.node.conflict(l) != 0
		r.refuseIf(l.pending && !options.Waitable, p.node.conflict(l))
	}
	if r.run(fmt.Sprint("lock ", p.path, " ", l.mode, l.key, " ", options.Waitable), func(s *Session) error {
		_, err := s.LockPath(p.path, yt.LockMode(l.mode.String()), &options)
		return err
	}) {
		p.node.add(l)
	}
}

func (r *trial) unlock() {
	p := r.pick(0)
	explicit := func(l *modelLock) bool { return l.tx == r.tx && !l.implicit }
	holds := !r.refuseIf(p.node == nil, yterrors.CodeResolveError) && slices.ContainsFunc(p.node.locks, explicit)
	r.refuseIf(holds && len(r.tx.edits[p.node]) > 0, yterrors.CodeGeneric)
	if r.run("unlock "+p.path, func(s *Session) error { return s.Unlock(p.path) }) && holds {
		p.node.locks = slices.DeleteFunc(p.node.locks, explicit)
		delete(r.tx.snapshots, p.node)
		r.grant(p.node)
	}
}

func (r *trial) start() {
	t := &modelTx{
		parent: r.tx, edits: map[*modelNode][]modelEdit{}, snapshots: map[*modelNode]modelState{}, items: map[*modelNode][]int64{},
	}
	if len(r.txs) < 6 && r.run("start", func(s *Session) (err error) {
		t.id, err = s.StartTransaction(TransactionOptions{Timeout: time.Hour})
		return err
	}) {
		r.txs = append(r.txs, t)
	}
}

func (r *trial) commit() {
	r.refuseIf(slices.ContainsFunc(r.nested(r.tx), func(t *modelTx) bool { return !r.onlyReads(t) }), yterrors.CodeGeneric)
	if r.run("commit", func(s *Session) error { return s.CommitTransaction(r.tx.id) }) {
		r.finish(r.tx, true)
	}
}

func (r *trial) abort() {
	if r.run("abort", func(s *Session) error { return s.AbortTransaction(r.tx.id) }) {
		r.finish(r.tx, false)
	}
}

func (r *trial) compare() {
	for _, t := range append([]*modelTx{nil}, r.txs...) {
		var id guid.GUID
		if t != nil {
			id = t.id
		}
		must(r.t, r.tree.Read(Request{Transaction: id}, func(s *Session) error {
			top, err := s.Resolve(sandbox)
			if got, want := showReal(s, top), t.show(r.root); got != want {
				r.fail("transaction %v sees\n%s\nwant\n%s", id, got, want)
			}
			return err
		}))
	}
	if len(r.history)%10 == 0 {
		if err := r.tree.Check(); err != nil {
			r.fail("%v", err)
		}
	}
}

func showReal(s *Session, n *Node) string {
	var items []int64
	switch c := s.content(n).(type) {
	case *tape:
		items = c.Items
	case *held:
		value, _ := decodeAs[int64](c.Value)
		items = []int64{value}
	}
	attrs, children := map[string]int64{}, map[string]string{}
	for name, raw := range s.userAttributes(n) {
		attrs[name], _ = decodeAs[int64](raw)
	}
	for key, id := range s.children(n) {
		children[key] = showReal(s, s.node(id))
	}
	var shown []string
	for _, l := range s.locksOf(n.Self, slotExclusive, slotPending) {
		in, key := l.Request.slot()
		key = map[slot]string{slotChild: "/", slotAttribute: "@"}[in] + key
		shown = append(shown, showLock(l.Tx, l.Request.Mode, key, l.pending()))
	}
	return showNode(n.Type(), items, attrs, shown, children)
}
