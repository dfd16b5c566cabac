package engine

import (
	"fmt"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tx/master"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
)

var treeService = newService(func(e *Engine) *tree.Tree { return tree.New(e.store, e) })

func (e *Engine) tree() *tree.Tree { return treeService.of(e) }

// requestOf returns the caller of cmd and its shared options, as the tree takes them.
func requestOf(cmd command.Command) tree.Request {
	within := command.Group[yt.TransactionOptions](cmd)
	tracking := command.Group[yt.AccessTrackingOptions](cmd)
	prerequisites := command.Group[yt.PrerequisiteOptions](cmd)
	req := tree.Request{
		User: cmd.Request().User, Transaction: guid.GUID(within.TransactionID), Ping: within.Ping, PingAncestors: within.PingAncestors,
		PrerequisiteTransactions:     master.GUIDs(prerequisites.TransactionIDs),
		SuppressAccessTracking:       tracking.SuppressAccessTracking,
		SuppressModificationTracking: tracking.SuppressModificationTracking,
		SuppressExpirationRenewal:    tracking.SuppressExpirationTimeoutRenewal,
	}
	for _, r := range prerequisites.Revisions {
		req.PrerequisiteRevisions = append(req.PrerequisiteRevisions, tree.Revision{Path: string(r.Path), Revision: uint64(r.Revision)})
	}
	return req
}

// read runs fn on the visible state, as the user of cmd, in its transaction and on its prerequisites.
func (e *Engine) read(cmd command.Command, fn func(*tree.Session) error) error {
	return e.tree().Read(requestOf(cmd), fn)
}

// write is read for a change. It keeps the answer under the mutation id of cmd, so fn must fill in the
// whole result.
func (e *Engine) write(cmd command.Command, fn func(*tree.Session) error) error {
	return e.writeAs(requestOf(cmd), cmd, fn)
}

func (e *Engine) writeAs(req tree.Request, cmd command.Command, fn func(*tree.Session) error) error {
	return e.mutate(cmd, func(w *store.Txn) error {
		s, err := e.tree().Session(w, req)
		if err != nil {
			return err
		}
		return fn(s)
	})
}

// sessionFor checks the attributes of a path, and honours its transaction_id.
func sessionFor(s *tree.Session, path ypath.Rich) (*tree.Session, error) {
	if err := checkPath(s, path); err != nil {
		return nil, err
	}
	if path.TransactionID == nil {
		return s, nil
	}
	id, err := guid.ParseString(fmt.Sprint(path.TransactionID))
	if err != nil {
		return nil, errs.Generic("Error parsing the transaction_id of %s: %w", path.Path, err)
	}
	return s.Under(id)
}

func engineOf(s *tree.Session) *Engine { return s.Host().(*Engine) }

// errWrongType refuses a node that is not of the type that a command works on.
func errWrongType(path, want string, n *tree.Node) error {
	return errs.Generic("Invalid type of %s: expected %q, actual %q", path, want, n.Type()).With("path", path)
}
