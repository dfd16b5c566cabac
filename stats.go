package miniyt

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
)

// Stats is the sizes of an instance, and counts of what it has done since it was opened.
type Stats struct {
	// MemoryUsed is the part of MemoryBudget that is taken now.
	MemoryBudget, MemoryUsed int64
	// MemtableBytes is the rows of dynamic tables that are in memory.
	MemtableBytes int64
	// CacheBytes is the blocks that are kept from the disk, and CacheMisses counts those that had to be read.
	CacheBytes, CacheMisses int64

	// DiskBytes is the journal, the checkpoints and the files of tables. Runs counts those of dynamic tables.
	DiskBytes, Runs int64

	// A flush writes rows from memory to a run, and a compaction merges runs. CompactedBytes is what those have written.
	Flushes, Compactions, CompactionsRunning, CompactedBytes int64

	// Stalls counts the commits that have waited for a flush, and StallTime is their waits together.
	Stalls    int64
	StallTime time.Duration
}

func (h *handle) Stats(ctx context.Context) (Stats, error) {
	cmd := &command.GetStats{}
	err := client.Do(ctx, h, cmd)
	return Stats(cmd.Result), err
}

// Logger has an instance tell of what no call returns: a flush, a compaction or a checkpoint at the level Debug, or
// Error if it fails, and a commit that waits for the disk at Warn. By default nothing is logged.
func Logger(logger *slog.Logger) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		c.Disk.Logger = logger
		return nil
	})
}

// CommandEvent describes a command that has returned. It has no parameters, which may be secret.
type CommandEvent struct {
	Name string // as in the HTTP API, such as "insert_rows"
	User string
	// Took leaves out the reading of a result that streams.
	Took time.Duration
	Err  error
}

// Observer has an instance call observe after each command, from this process or through a server, with the context
// of the call. It runs in the caller's goroutine, so it must be quick and safe for concurrent use.
func Observer(observe func(context.Context, CommandEvent)) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if observe == nil {
			return errs.Generic("The observer is nil")
		}
		c.Interceptors = append(c.Interceptors, func(ctx context.Context, cmd command.Command, next command.Driver) error {
			began := time.Now()
			err := next.Do(ctx, cmd)
			observe(ctx, CommandEvent{command.InfoOf(cmd).Name, cmp.Or(cmd.Request().User, "root"), time.Since(began), err})
			return err
		})
		return nil
	})
}
