// Package cypress gives a program the metadata tree of YTsaurus on its own, in memory: maps, scalars,
// documents and links with attributes, under nested transactions, locks and access control.
//
// It has no files or tables, and takes no options: a write makes the missing parents, and a removal
// takes the subtree. For all of those, and for durability, use package miniyt.
package cypress

import (
	"slices"
	"sync"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tx"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Tree is a tree with a store of its own. As a [View], it acts as root outside any transaction.
type Tree struct {
	View
	store *store.Store
}

var fresh = sync.OnceValues(func() (*store.Store, error) {
	st := store.New()
	return st, tree.Furnish(st)
})

// New returns the tree of a fresh cluster, with //tmp, //home and //sys.
func New() (*Tree, error) {
	st, err := fresh()
	if err == nil {
		st, err = st.Fork()
	}
	if err != nil {
		return nil, err
	}
	return &Tree{View{tree: tree.New(st, nil)}, st}, nil
}

// Close stops the timers of transactions and expiring nodes, and refuses any further change.
func (t *Tree) Close() error { return t.store.Close() }

// View is a tree as one user sees it, in one transaction or in none. It is safe for concurrent use.
// Its errors have the codes of package yterrors, and a method that fails changes nothing.
type View struct {
	tree *tree.Tree
	req  tree.Request
}

// As returns the same view for another user.
func (v View) As(user string) View {
	v.req.User = user
	return v
}

// Create makes a node, or with an empty path an object, such as a user with the attribute name.
func (v View) Create(path ypath.Path, typ yt.NodeType, attributes map[string]any) (yt.NodeID, error) {
	return v.newID(func(s *tree.Session) (guid.GUID, error) {
		if path == "" {
			return s.CreateObject(string(typ), &yt.CreateObjectOptions{Attributes: attributes})
		}
		return s.Create(string(path), string(typ), &yt.CreateNodeOptions{Recursive: true, Attributes: attributes})
	})
}

// Copy copies a subtree to a path that is free.
func (v View) Copy(src, dst ypath.Path) (yt.NodeID, error) {
	return v.newID(func(s *tree.Session) (guid.GUID, error) {
		return s.Copy(string(src), string(dst), &yt.CopyNodeOptions{Recursive: true})
	})
}

// Move moves a subtree to a path that is free. Every node gets a new id.
func (v View) Move(src, dst ypath.Path) (yt.NodeID, error) {
	return v.newID(func(s *tree.Session) (guid.GUID, error) {
		return s.Move(string(src), string(dst), &yt.MoveNodeOptions{Recursive: true})
	})
}

// Link makes a symbolic link to a target that exists.
func (v View) Link(target, link ypath.Path) (yt.NodeID, error) {
	return v.newID(func(s *tree.Session) (guid.GUID, error) {
		return s.Link(string(target), string(link), &yt.LinkNodeOptions{Recursive: true})
	})
}

func (v View) newID(fn func(*tree.Session) (guid.GUID, error)) (yt.NodeID, error) {
	var id guid.GUID
	err := v.tree.Write(v.req, func(s *tree.Session) (err error) {
		id, err = fn(s)
		return err
	})
	return yt.NodeID(id), err
}

// Set stores value: as a node for each of its parts, or inside an attribute or document. Over a map it
// replaces the children.
func (v View) Set(path ypath.Path, value any) error {
	raw, err := yson.MarshalFormat(value, yson.FormatBinary)
	if err != nil {
		return err
	}
	return v.tree.Write(v.req, func(s *tree.Session) error {
		return s.Set(string(path), raw, &yt.SetNodeOptions{Recursive: true, Force: true})
	})
}

// Remove removes a subtree, an object or an attribute.
func (v View) Remove(path ypath.Path) error {
	return v.tree.Write(v.req, func(s *tree.Session) error {
		return s.Remove(string(path), &yt.RemoveNodeOptions{Recursive: true})
	})
}

// AddMember puts a user or group in a group.
func (v View) AddMember(group, member string) error {
	return v.tree.Write(v.req, func(s *tree.Session) error { return s.AddMember(group, member) })
}

// RemoveMember takes a user or group out of a group.
func (v View) RemoveMember(group, member string) error {
	return v.tree.Write(v.req, func(s *tree.Session) error { return s.RemoveMember(group, member) })
}

// Get decodes a subtree or attribute into result, with the named attributes on every node that has them.
func (v View) Get(path ypath.Path, result any, attributes ...string) error {
	return v.decode(result, func(s *tree.Session) (yson.RawValue, error) {
		return s.Get(string(path), &yt.GetNodeOptions{Attributes: attributes})
	})
}

// List returns the keys of a map, sorted.
func (v View) List(path ypath.Path) (keys []string, err error) {
	err = v.decode(&keys, func(s *tree.Session) (yson.RawValue, error) { return s.List(string(path), nil) })
	slices.Sort(keys)
	return keys, err
}

func (v View) decode(result any, fn func(*tree.Session) (yson.RawValue, error)) error {
	return v.tree.Read(v.req, func(s *tree.Session) error {
		raw, err := fn(s)
		if err != nil {
			return err
		}
		return yson.Unmarshal(raw, result)
	})
}

// Exists reports whether there is a node, attribute or inner value at path.
func (v View) Exists(path ypath.Path) (found bool, err error) {
	err = v.tree.Read(v.req, func(s *tree.Session) (err error) {
		found, err = s.Exists(string(path))
		return err
	})
	return found, err
}

// Begin starts a transaction, nested in the view's if it has one.
func (v View) Begin(o tx.Options) (*Tx, error) {
	id, err := v.newID(func(s *tree.Session) (guid.GUID, error) {
		return s.StartTransaction(tree.TransactionOptions{Timeout: o.Timeout, Deadline: o.Deadline, Prerequisites: master.GUIDs(o.Prerequisites)})
	})
	if err != nil {
		return nil, err
	}
	v.req.Transaction, v.req.PingAncestors = guid.GUID(id), true
	return &Tx{v}, nil
}

// Tx is a transaction: a [View] whose changes others see once it commits. Every call through it renews
// its lease and those of its ancestors.
type Tx struct{ View }

// ID returns the id of the transaction.
func (t *Tx) ID() yt.TxID { return yt.TxID(t.req.Transaction) }

// Ping renews the leases, and does nothing else.
func (t *Tx) Ping() error { return t.tree.Ping(t.req.Transaction, true) }

// Lock locks one node, not its subtree, until the transaction ends.
func (t *Tx) Lock(path ypath.Path, mode yt.LockMode) error {
	return t.tree.Write(t.req, func(s *tree.Session) error {
		_, err := s.LockPath(string(path), mode, nil)
		return err
	})
}

// Commit makes the changes visible to the parent transaction, or to everyone.
func (t *Tx) Commit() error { return t.end((*tree.Session).CommitTransaction) }

// Abort drops the changes. After the end of the transaction it does nothing.
func (t *Tx) Abort() error { return t.end((*tree.Session).AbortTransaction) }

func (t *Tx) end(fn func(*tree.Session, guid.GUID) error) error {
	return t.tree.Write(tree.Request{User: t.req.User}, func(s *tree.Session) error { return fn(s, t.req.Transaction) })
}
