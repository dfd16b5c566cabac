package suite

import (
	"context"
	"testing"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestAttachingAnEndingTransaction(t *testing.T) {
	ctx, c := t.Context(), Open(t)
	id, err := c.StartTx(ctx, nil)
	Check(t, err)
	engineOf(c).Intercept(func(ctx context.Context, cmd command.Command, next command.Driver) error {
		if command.InfoOf(cmd).Name == "get" {
			Check(t, c.AbortTx(ctx, id, nil))
		}
		return next.Do(ctx, cmd)
	})
	_, err = c.AttachTx(ctx, id, nil)
	WantCode(t, err, yterrors.CodeNoSuchTransaction)
}
