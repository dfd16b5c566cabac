package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/cypress"
	"github.com/miniyt/miniyt/internal/errs"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).backup)
	handle((*Engine).checkIntegrity)
}

// Check verifies the store and the invariants of the tree.
func (e *Engine) Check() error {
	if err := e.store.Check(); err != nil {
		return err
	}
	if err := e.tree().Check(); err != nil {
		return errs.Generic("Integrity check failed: %w", err)
	}
	return nil
}

func (e *Engine) backup(_ context.Context, cmd *command.Backup) (err error) {
	if err := e.requireSuperuser(cmd); err != nil {
		return err
	}
	cmd.Result.ReadCloser, err = e.store.Backup()
	return err
}

func (e *Engine) checkIntegrity(_ context.Context, cmd *command.CheckIntegrity) error {
	if err := e.requireSuperuser(cmd); err != nil {
		return err
	}
	return e.Check()
}

// requireSuperuser guards the commands that reach past every ACL.
func (e *Engine) requireSuperuser(cmd command.Command) error {
	return e.read(cmd, func(s *cypress.Session) error {
		if s.Superuser() {
			return nil
		}
		return yterrors.Errorf(yterrors.CodeAuthorizationError, "Access denied: only a superuser may run %s", command.InfoOf(cmd).Name)
	})
}
