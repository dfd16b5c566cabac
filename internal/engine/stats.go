package engine

import (
	"context"

	"github.com/miniyt/miniyt/internal/command"
)

func init() {
	handle(func(e *Engine, _ context.Context, cmd *command.GetStats) (err error) {
		if err := e.requireSuperuser(cmd); err != nil {
			return err
		}
		cmd.Result, err = e.Stats()
		return err
	})
}

// Stats returns the sizes of the instance, and counts of its background work.
func (e *Engine) Stats() (command.Stats, error) {
	work := e.tables().Activity()
	s := command.Stats{
		MemoryBudget: e.budget.Limit(), MemoryUsed: e.budget.Used(), MemtableBytes: e.store.MemtableBytes(),
		Runs: work.Runs, Flushes: work.Flushes, Stalls: work.Stalls, StallTime: work.StallTime,
		Compactions: work.Compactions, CompactionsRunning: work.Running, CompactedBytes: work.CompactedBytes,
	}
	s.CacheBytes, s.CacheMisses = e.tables().Cache().Usage()
	var err error
	s.DiskBytes, err = e.store.DiskBytes()
	return s, err
}
