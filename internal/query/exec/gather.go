package exec

import (
	"github.com/miniyt/miniyt/internal/data/ahead"
	"github.com/miniyt/miniyt/internal/data/row"
)

// openOrdered opens a stage as one stream, with workers reading ahead if that is worth a copy.
func (e env) openOrdered(s *stage) (row.BatchStream, error) {
	e.anyOrder = false
	if !s.costly || e.Workers == 1 {
		splits, err := s.open(e)
		return concat(splits), err
	}
	e.scope = &scope{parent: e.scope}
	splits, err := s.open(e)
	if err != nil || len(splits) <= 1 {
		return concat(splits), err
	}
	stop := func() { e.scope.stopped.Store(true) }
	g := ahead.Read(e.ctx, splits, ahead.Config{Workers: e.Workers, Limit: e.limit, Interrupted: e.interrupted, Stop: stop})
	e.mu.Lock()
	defer e.mu.Unlock()
	e.gathers = append(e.gathers, g)
	return g, nil
}
