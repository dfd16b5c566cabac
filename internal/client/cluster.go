package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
)

// GenerateTimestamp implements [yt.ClusterClient].
func (c *Calls) GenerateTimestamp(ctx context.Context, _ *yt.GenerateTimestampOptions) (yt.Timestamp, error) {
	cmd := &command.GenerateTimestamp{}
	err := c.do(ctx, cmd)
	return cmd.Result.Timestamp, err
}
