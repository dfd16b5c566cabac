package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/cypress"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/internal/tx"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/yterrors"
)

var treeService = newService(func(e *Engine) *cypress.Tree { return cypress.New(e.store, e) })

func init() {
	// First in both lists: whatever else furnishes or starts may use the tree.
	furnishers = append([]func(*store.Store) error{cypress.Furnish}, furnishers...)
	starters = append([]func(*Engine) error{func(e *Engine) error { return e.tree().Resume() }}, starters...)
	checkers = append(checkers, func(e *Engine) error { return e.tree().Check() })
}

func (e *Engine) tree() *cypress.Tree { return treeService.of(e) }

// requestOf returns the caller of cmd and its shared options, as the tree takes them.
func requestOf(cmd command.Command) cypress.Request {
	within := command.Group[yt.TransactionOptions](cmd)
	tracking := command.Group[yt.AccessTrackingOptions](cmd)
	prerequisites := command.Group[yt.PrerequisiteOptions](cmd)
	req := cypress.Request{
		User: cmd.Request().User, Transaction: guid.GUID(within.TransactionID), Ping: within.Ping, PingAncestors: within.PingAncestors,
		PrerequisiteTransactions:     tx.GUIDs(prerequisites.TransactionIDs),
		SuppressAccessTracking:       tracking.SuppressAccessTracking,
		SuppressModificationTracking: tracking.SuppressModificationTracking,
		SuppressExpirationRenewal:    tracking.SuppressExpirationTimeoutRenewal,
	}
	for _, r := range prerequisites.Revisions {
		req.PrerequisiteRevisions = append(req.PrerequisiteRevisions, cypress.Revision{Path: string(r.Path), Revision: uint64(r.Revision)})
	}
	return req
}

// read runs fn on the visible state, as the user of cmd, in its transaction and on its prerequisites.
func (e *Engine) read(_ context.Context, cmd command.Command, fn func(*cypress.Session) error) error {
	return e.tree().Read(requestOf(cmd), fn)
}

// write is read for a change. It keeps the answer under the mutation id of cmd, so fn must fill in the
// whole result.
func (e *Engine) write(_ context.Context, cmd command.Command, fn func(*cypress.Session) error) error {
	return e.writeAs(requestOf(cmd), cmd, fn)
}

func (e *Engine) writeAs(req cypress.Request, cmd command.Command, fn func(*cypress.Session) error) error {
	return e.mutate(cmd, func(w *store.Txn) error {
		s, err := e.tree().Session(w, req)
		if err != nil {
			return err
		}
		return fn(s)
	})
}

// required refuses an empty value of a parameter.
func required(name, value string) error {
	if value == "" {
		return yterrors.Errorf(yterrors.CodeGeneric, "Missing required parameter /%s", name)
	}
	return nil
}
