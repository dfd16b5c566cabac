package yttest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/base/clock"
)

// Option is a setting of [New]. Every [Fixture] is one.
type Option interface {
	apply(*settings)
}

type settings struct {
	parent      func() (miniyt.Client, error) // to fork; nil for a fresh instance
	ownsParent  bool                          // nothing else uses it
	openOptions []miniyt.Option
	fixtures    []Fixture
	tokens      map[string]string
	hostile     bool
	seed        uint64
	err         error
}

type optionFunc func(*settings)

func (f optionFunc) apply(s *settings) { f(s) }

func newSettings(options []Option) *settings {
	s := &settings{}
	for _, o := range options {
		o.apply(s)
	}
	return s
}

// open returns an instance with the fixtures loaded.
func (s *settings) open() (miniyt.Client, error) {
	if s.err != nil {
		return nil, s.err
	}
	c, err := s.start()
	if err != nil {
		return nil, err
	}
	for _, load := range s.fixtures {
		if err := load(context.Background(), c); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

func (s *settings) start() (miniyt.Client, error) {
	if s.parent == nil {
		return miniyt.Open(s.openOptions...)
	}
	if len(s.openOptions) > 0 {
		return nil, errors.New("a fork has the settings of its parent and no links: give With to the parent")
	}
	parent, err := s.parent()
	if err != nil || s.ownsParent {
		return parent, err
	}
	return parent.Fork()
}

func (s *settings) forkFrom(parent func() (miniyt.Client, error)) {
	if s.parent != nil {
		s.err = errors.New("a cluster can start from only one Once or From")
	}
	s.parent = parent
}

// With passes options to [miniyt.Open], such as [miniyt.ShellJobs].
func With(options ...miniyt.Option) Option {
	return optionFunc(func(s *settings) { s.openOptions = append(s.openOptions, options...) })
}

// From starts the cluster as a fork of another in this process, as it is then. The fork has none of
// its faults, holds or log.
func From(parent miniyt.Client) Option {
	return optionFunc(func(s *settings) { s.forkFrom(func() (miniyt.Client, error) { return parent, nil }) })
}

// Once loads its fixtures when it is first used, and starts each cluster as a fork of the result, in
// a time that does not depend on their size. Keep it in a package-level variable.
//
// A testing/synctest bubble has a time of its own, so there the fixtures are loaded for each cluster.
func Once(options ...Option) Option {
	inner := newSettings(options)
	seeded := sync.OnceValues(inner.open)
	return optionFunc(func(s *settings) {
		if clock.Faked() {
			s.forkFrom(inner.open)
			s.ownsParent = true
		} else {
			s.forkFrom(seeded)
		}
		if inner.hostile || inner.tokens != nil {
			s.err = errors.New("give Hostile and Tokens to New, not to Once")
		}
	})
}

// Tokens makes the HTTP proxy demand one of these tokens, and run each request as the user that it
// maps to. By default any token passes, as root. [Users] creates the users.
func Tokens(userByToken map[string]string) Option {
	return optionFunc(func(s *settings) { s.tokens = userByToken })
}

const seedVariable = "MINIYT_SEED"

// Hostile makes the cluster do what a large one may and a local one never does. It shuffles what has
// no promised order, delays mounts, asynchronous replicas and operations, and splits and restarts
// jobs. The test's log gets the seed, which is random unless MINIYT_SEED gives it.
func Hostile() Option {
	return optionFunc(func(s *settings) {
		s.hostile, s.seed = true, rand.Uint64()
		if text := os.Getenv(seedVariable); text != "" {
			var err error
			if s.seed, err = strconv.ParseUint(text, 10, 64); err != nil {
				s.err = fmt.Errorf("%s: %w", seedVariable, err)
			}
		}
	})
}

// HostileSeed is [Hostile] with a fixed seed.
func HostileSeed(seed uint64) Option {
	return optionFunc(func(s *settings) { s.hostile, s.seed = true, seed })
}
