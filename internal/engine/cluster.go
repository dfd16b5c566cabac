package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
)

func init() {
	handle((*Engine).generateTimestamp)
}

func (e *Engine) generateTimestamp(_ context.Context, cmd *command.GenerateTimestamp) error {
	ts, err := e.store.NewTimestamp()
	cmd.Result.Timestamp = yt.Timestamp(ts)
	return err
}
