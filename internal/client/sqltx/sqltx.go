// Package sqltx holds the transaction of a connection or a shell, which lasts from one call to the next.
package sqltx

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt"
)

// Holder has a transaction between BEGIN and its end. One goroutine uses it at a time.
type Holder struct {
	Tx yt.TabletTx // nil outside one
}

// Control runs one of the verbs of [ast.Control]. A COMMIT ends the transaction even if it fails.
func (h *Holder) Control(ctx context.Context, c yt.Client, verb string) (err error) {
	tx := h.Tx
	switch {
	case verb == ast.Begin && tx != nil:
		return errs.Generic("A transaction has already begun")
	case verb == ast.Begin:
		h.Tx, err = c.BeginTabletTx(context.WithoutCancel(ctx), nil)
		return err
	case tx == nil:
		return errs.Generic("There is no transaction for %s to end", verb)
	}
	h.Tx = nil
	if verb == ast.Commit {
		return tx.Commit()
	}
	return tx.Abort()
}

// Close rolls back the transaction, if there is one.
func (h *Holder) Close() error {
	if h.Tx == nil {
		return nil
	}
	return h.Control(context.Background(), nil, ast.Rollback)
}
