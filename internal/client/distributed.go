package client

import (
	"context"

	"github.com/miniyt/miniyt/internal/base/ptr"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// StartDistributedWriteSession implements [yt.DistributedWriteClient].
func (c *Calls) StartDistributedWriteSession(
	ctx context.Context, path ypath.YPath, options *yt.StartDistributedWriteSessionOptions,
) (yt.DistributedWriteSessionWithCookies, error) {
	cmd := &command.StartDistributedWriteSession{
		Path: command.PathOf(path), StartDistributedWriteSessionOptions: ptr.Value(options),
	}
	err := c.do(ctx, cmd)
	return cmd.Result, err
}

// PingDistributedWriteSession implements [yt.DistributedWriteClient].
func (c *Calls) PingDistributedWriteSession(
	ctx context.Context, session yt.DistributedWriteSession, _ *yt.PingDistributedWriteSessionOptions,
) error {
	return c.do(ctx, &command.PingDistributedWriteSession{Session: session})
}

// WriteTableFragment implements [yt.DistributedWriteClient].
func (c *Calls) WriteTableFragment(
	ctx context.Context, cookie yt.WriteFragmentCookie, options *yt.WriteTableFragmentOptions,
) (yt.TableFragmentWriter, error) {
	cmd := &command.WriteTableFragment{Cookie: cookie, WriteTableFragmentOptions: ptr.Value(options)}
	return fragmentWriter{c.rowWriter(ctx, cmd), cmd}, nil
}

type fragmentWriter struct {
	*tableWriter
	cmd *command.WriteTableFragment
}

func (w fragmentWriter) Result() yt.WriteFragmentResult { return w.cmd.Result }

// FinishDistributedWriteSession implements [yt.DistributedWriteClient].
func (c *Calls) FinishDistributedWriteSession(
	ctx context.Context, session yt.DistributedWriteSession, results []yt.WriteFragmentResult,
	_ *yt.FinishDistributedWriteSessionOptions,
) error {
	return c.do(ctx, &command.FinishDistributedWriteSession{
		Session: session, Results: append([]yt.WriteFragmentResult{}, results...),
	})
}
