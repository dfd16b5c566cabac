package engine

import (
	"cmp"
	"context"
	"io"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/nodes/table"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).backup)
	handle((*Engine).checkIntegrity)
}

// Check verifies the store, the invariants of the tree, and the runs of dynamic tables.
func (e *Engine) Check() error {
	if err := e.store.Check(); err != nil {
		return err
	}
	if err := cmp.Or(e.tree().Check(), dynamic.CheckRuns(e.store), e.tree().Read(tree.Request{}, table.CheckSnapshots)); err != nil {
		return errs.Generic("Integrity check failed: %w", err)
	}
	return nil
}

func (e *Engine) backup(ctx context.Context, cmd *command.Backup) (err error) {
	if err := e.requireSuperuser(cmd); err != nil {
		return err
	}
	if !e.HasLake() {
		if err := e.refuseLakeFiles(ctx, "back up"); err != nil {
			return err
		}
		state, err := e.store.Backup()
		if err == nil {
			cmd.Result.ReadCloser = store.WithFiles(state, nil, func() {})
		}
		return err
	}
	var state io.ReadCloser
	files, err := e.lake().Backup(ctx, func() (err error) {
		state, err = e.store.Backup()
		return err
	})
	if err == nil {
		cmd.Result.ReadCloser = store.WithFiles(state, files.Files, files.Release)
	} else if state != nil {
		_ = state.Close() // err is the cause
	}
	return err
}

func (e *Engine) checkIntegrity(ctx context.Context, cmd *command.CheckIntegrity) error {
	if err := e.requireSuperuser(cmd); err != nil {
		return err
	}
	if err := e.Check(); err != nil {
		return err
	}
	if !e.HasLake() {
		return e.refuseLakeFiles(ctx, "verify")
	}
	if err := e.lake().Check(ctx); err != nil {
		return errs.Generic("Integrity check failed: %w", err)
	}
	return nil
}

// requireSuperuser guards the commands that reach past every ACL.
func (e *Engine) requireSuperuser(cmd command.Command) error {
	return e.read(cmd, func(s *tree.Session) error {
		if s.Superuser() {
			return nil
		}
		return yterrors.Errorf(yterrors.CodeAuthorizationError, "Access denied: only a superuser may run %s", command.InfoOf(cmd).Name)
	})
}
