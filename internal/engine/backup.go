package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/cypress"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() {
	handle((*Engine).backup)
	handle((*Engine).checkIntegrity)
}

// checkers verify the invariants of a feature's state. The list is filled during package
// initialisation.
var checkers []func(*Engine) error

// Check verifies the store and the invariants of every feature.
func (e *Engine) Check() error {
	if err := e.store.Check(); err != nil {
		return err
	}
	for _, check := range checkers {
		if err := check(e); err != nil {
			return yterrors.Errorf(yterrors.CodeGeneric, "Integrity check failed: %w", err)
		}
	}
	return nil
}

// Closed reports whether Close has been called.
func (e *Engine) Closed() bool { return e.closed.Load() }

func (e *Engine) backup(ctx context.Context, cmd *command.Backup) (err error) {
	if err := e.requireSuperuser(ctx, cmd); err != nil {
		return err
	}
	cmd.Result.ReadCloser, err = e.store.Backup()
	return err
}

func (e *Engine) checkIntegrity(ctx context.Context, cmd *command.CheckIntegrity) error {
	if err := e.requireSuperuser(ctx, cmd); err != nil {
		return err
	}
	return e.Check()
}

// requireSuperuser guards the commands that reach past every ACL.
func (e *Engine) requireSuperuser(ctx context.Context, cmd command.Command) error {
	return e.read(ctx, cmd, func(s *cypress.Session) error {
		if s.Superuser() {
			return nil
		}
		return yterrors.Errorf(yterrors.CodeAuthorizationError, "Access denied: only a superuser may run %s", command.InfoOf(cmd).Name)
	})
}
