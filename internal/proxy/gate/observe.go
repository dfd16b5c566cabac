package gate

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// observing counts and logs each command. The log holds no parameters, which may be secret.
func (g *Gate) observing(caller Caller) command.Interceptor {
	return func(ctx context.Context, cmd command.Command, next command.Driver) error {
		start := time.Now()
		err := next.Do(ctx, cmd)
		took := time.Since(start)

		info, code := command.InfoOf(cmd), codeOf(err)
		g.metrics.record(info, code, took)
		if err != nil && !g.WritesStopped() && vfs.IsFull(err) {
			g.config.Logger.WarnContext(ctx, "the disk is full", "command", info.Name, "request_id", caller.RequestID)
		}
		g.config.Logger.LogAttrs(ctx, slog.LevelDebug, "command",
			slog.String("name", info.Name),
			slog.String("user", cmp.Or(cmd.Request().User, rootUser)),
			slog.Int("code", int(code)),
			slog.Duration("took", took),
			slog.String("request_id", caller.RequestID))
		return err
	}
}

// codeOf returns the outermost code that the caller will see.
func codeOf(err error) yterrors.ErrorCode {
	if err == nil {
		return yterrors.CodeOK
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Cause.Code
	}
	return yterrors.Convert(err).Code
}

// WritesStopped reports whether a failure of the disk has stopped writes. The first to notice logs it.
func (g *Gate) WritesStopped() bool {
	instance, ok := g.driver.(local)
	if !ok {
		return false
	}
	cause := instance.Stopped()
	noticed := g.stopLogged.Swap(cause != nil)
	if cause != nil && !noticed {
		g.config.Logger.Error("writes are stopped until a restart", "error", cause.Error())
	}
	return cause != nil
}

// local is the driver of an instance in this process.
type local interface {
	Intercept(command.Interceptor)
	Stopped() error
	Stats() (command.Stats, error)
}

// countLocal counts the commands that have come through no proxy.
func (m *metrics) countLocal(ctx context.Context, cmd command.Command, next command.Driver) error {
	if cmd.Request().Proxied {
		return next.Do(ctx, cmd)
	}
	start := time.Now()
	err := next.Do(ctx, cmd)
	m.record(command.InfoOf(cmd), codeOf(err), time.Since(start))
	return err
}
