package dynamic

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/miniyt/miniyt/yt/guid"
)

// Activity counts the background work of a [Manager].
type Activity struct {
	Runs, Running                        int64 // now; the latter are compactions
	Flushes, Compactions, CompactedBytes int64
	Stalls                               int64
	StallTime                            time.Duration
}

// Activity returns the counts so far.
func (m *Manager) Activity() Activity {
	m.mu.Lock()
	a := m.activity
	a.Running = int64(len(m.compactions))
	m.mu.Unlock()
	for _, l := range layersOf.All(m.store.View()) {
		a.Runs += l.Runs.Stats().Chunks
	}
	return a
}

func (m *Manager) count(change func(*Activity)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.activity)
}

// report logs the end of some work on a table, unless Close has ended it.
func (m *Manager) report(work string, id guid.GUID, began time.Time, err error) {
	t, found := Get(m.store.View(), id)
	switch {
	case !found || errors.Is(err, context.Canceled):
	case err != nil:
		m.store.Logger().Error(work+" failed", slog.String("table", t.Path), slog.String("error", err.Error()))
	default:
		m.store.Logger().Debug(work, slog.String("table", t.Path), slog.Duration("took", time.Since(began)))
	}
}

// stalled notes a commit that has waited for a flush. It warns at most once in a while.
func (m *Manager) stalled(began time.Time) {
	const quiet = 10 * time.Second
	waited, warn := time.Since(began), false
	m.count(func(a *Activity) {
		a.Stalls++
		a.StallTime += waited
		if warn = began.Sub(m.warned) >= quiet; warn {
			m.warned = began
		}
	})
	if warn {
		m.store.Logger().Warn("commits are waiting for rows to be written to the disk", slog.Duration("waited", waited))
	}
}
