package miniyt

import (
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
)

// Open starts an instance in this process, with the tree of a fresh cluster. It lives in memory
// unless an option says otherwise, and the client acts as root.
func Open(options ...Option) (Client, error) {
	var config engine.Config
	for _, o := range options {
		if err := config.Apply(o); err != nil {
			return nil, err
		}
	}
	e, err := engine.Open(config)
	if err != nil {
		return nil, err
	}
	return newClient(e, ""), nil
}

// Option is a setting of [Open].
type Option interface {
	option
}

type option = engine.Option

// Dir keeps the instance in a directory, which is made if need be. A change is acknowledged, and
// seen by readers, only once it is synced to disk, so it survives a crash or a power loss. One
// instance at a time can have the directory open.
func Dir(path string) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if path == "" {
			return errs.Generic("The name of the data directory is empty")
		}
		c.Disk.Dir = path
		return nil
	})
}

// minMemoryBudget leaves room for a few blocks of a table in each of a few workers.
const minMemoryBudget = 1 << 20

// MemoryBudget bounds, in bytes, the block cache, the rows on their way to the disk, and the working memory of
// writers, queries and operations together. The default is 1 GiB, the least 1 MiB. The data of an instance with no
// directory is outside it: see [DataCap].
func MemoryBudget(bytes int64) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if bytes < minMemoryBudget {
			return errs.Generic("A memory budget of %d bytes is below the least, 1 MiB", bytes)
		}
		c.MemoryBudget = bytes
		return nil
	})
}

// DataCap bounds, in bytes, the rows and files of an instance that has no directory, and of each fork. At the
// cap, a write that adds data fails with CodeMemoryLimitExceeded, and one that removes data still works. The
// default is no cap, and the least 1 MiB.
func DataCap(bytes int64) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if bytes < minMemoryBudget {
			return errs.Generic("A data cap of %d bytes is below the least, 1 MiB", bytes)
		}
		c.DataCap = bytes
		return nil
	})
}

// KeepAnswers sets how long the answer to a mutation id is kept, in memory too, for a retry to get.
// A later retry applies its change again, so this must be well above the [RetryFor] of every client.
// The default is five minutes, as on a cluster, and the least a second.
func KeepAnswers(d time.Duration) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if d < time.Second {
			return errs.Generic("Answers must be kept for at least a second, not %v", d)
		}
		c.AnswerLifetime = d
		return nil
	})
}

// KeepOperations sets how many finished operations are kept, with their jobs, within 128 MB. The
// default is 1,000, the least 1.
func KeepOperations(count int) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if count < 1 {
			return errs.Generic("At least one finished operation must be kept, not %d", count)
		}
		c.KeptOperations = count
		return nil
	})
}

// ShellJobs lets operations run shell commands, as the user of this process. Anyone who can start
// an operation can then run programs on this machine.
func ShellJobs() Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		c.ShellJobs = true
		return nil
	})
}

// Cluster registers another instance or a dialled cluster under a name, for table replicas and
// remote copies. The caller still closes it. A fork knows no other clusters.
func Cluster(name string, other Client) Option {
	return engine.OptionFunc(func(c *engine.Config) error {
		if name == "" || other == nil {
			return errs.Generic("A cluster needs a name and a client")
		}
		if c.Clusters == nil {
			c.Clusters = map[string]command.Driver{}
		}
		c.Clusters[name] = client.DriverOf(other)
		return nil
	})
}
