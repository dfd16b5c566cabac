package engine

import (
	"cmp"
	"errors"
	"sync"

	"github.com/miniyt/miniyt/internal/budget"
	"github.com/miniyt/miniyt/internal/store"
)

// These lists are filled during package initialisation.
var (
	// furnishers build what a fresh cluster holds. They run once per process.
	furnishers []func(*store.Store) error
	// starters run in every new, reopened or forked instance, to set its timers and settle what
	// the last run left. With nothing to do they must cost next to nothing.
	starters []func(*Engine) error
)

// fresh returns the store that every new instance forks, which is why Open takes microseconds.
var fresh = sync.OnceValues(func() (*store.Store, error) {
	s := store.New()
	for _, furnish := range furnishers {
		if err := furnish(s); err != nil {
			return nil, err
		}
	}
	return s, nil
})

// Open starts an instance.
func Open(config Config) (*Engine, error) {
	template, err := fresh()
	if err != nil {
		return nil, err
	}
	s, err := template.Fork()
	if err != nil {
		return nil, err
	}
	return start(config, s)
}

// Fork starts an independent instance in memory, with the same content and settings.
func (e *Engine) Fork() (*Engine, error) {
	s, err := e.store.Fork()
	if err != nil {
		return nil, err
	}
	config := e.config
	// A fork must not replicate into the clusters that its parent writes to.
	config.Dir, config.Clusters = "", nil
	return start(config, s)
}

func start(config Config, s *store.Store) (*Engine, error) {
	e := &Engine{
		config:   config,
		store:    s,
		budget:   budget.New(cmp.Or(config.MemoryBudget, budget.Default)),
		services: make([]serviceSlot, serviceCount),
	}
	for _, starter := range starters {
		if err := starter(e); err != nil {
			return nil, errors.Join(err, e.Close())
		}
	}
	return e, nil
}

// Close refuses further commands, and ends every timer and goroutine. It may be called again.
func (e *Engine) Close() error {
	if e.closed.Swap(true) {
		return nil
	}
	e.closeServices()
	return e.store.Close()
}
