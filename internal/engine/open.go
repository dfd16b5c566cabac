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
	s, err := openStore(config.Disk)
	if err != nil {
		return nil, err
	}
	return start(config, s)
}

func openStore(disk store.Options) (*store.Store, error) {
	template, err := fresh()
	if err != nil {
		return nil, err
	}
	if disk.Dir == "" {
		return template.Fork()
	}
	disk.Initial = template.View()
	return store.Open(disk)
}

// Fork starts an independent instance in memory, with the same content and settings.
func (e *Engine) Fork() (*Engine, error) {
	s, err := e.store.Fork()
	if err != nil {
		return nil, err
	}
	config := e.config
	// A fork must not replicate into the clusters that its parent writes to.
	config.Disk, config.Clusters = store.Options{}, nil
	return start(e.forkLake(config), s)
}

func start(config Config, s *store.Store) (*Engine, error) {
	e := &Engine{config: config}
	e.attachLake()
	if err := e.run(s); err != nil {
		return nil, err
	}
	return e, nil
}

func (e *Engine) run(s *store.Store) error {
	e.store, e.services = s, make([]serviceSlot, serviceCount)
	e.budget = budget.New(cmp.Or(e.config.MemoryBudget, budget.Default))
	e.closed.Store(false)
	for _, starter := range starters {
		if err := starter(e); err != nil {
			return errors.Join(err, e.Close())
		}
	}
	return nil
}

// Reopen closes a durable instance and opens its directory again, keeping the interceptors, so that
// a test's clients live through a restart. Nothing else may use the instance meanwhile.
func (e *Engine) Reopen() error {
	if err := e.Close(); err != nil {
		return err
	}
	s, err := openStore(e.config.Disk)
	if err != nil {
		return err
	}
	return e.run(s)
}

// Close refuses further commands, and ends every timer and goroutine. It may be called again.
func (e *Engine) Close() error {
	if e.closed.Swap(true) {
		return nil
	}
	e.closeServices()
	return e.store.Close()
}
