package engine

import (
	"time"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/nodes/sqltables"
	"github.com/miniyt/miniyt/internal/store"
)

// The bounds of a [Config] that leaves them zero.
const (
	DefaultAnswerLifetime = 5 * time.Minute
	DefaultKeptOperations = 1000
)

// Config is how an instance is set up. The zero value is an instance in memory.
type Config struct {
	Disk         store.Options // in memory if its Dir is empty
	MemoryBudget int64         // in bytes; 0 means budget.Default
	DataCap      int64         // in bytes, of an instance in memory; 0 means none
	FlushBytes   int64         // of memtables, for tests; 0 means a share of the budget
	ShellJobs    bool
	// AnswerLifetime and KeptOperations bound the answers to mutation ids and the finished operations.
	AnswerLifetime time.Duration // 0 means DefaultAnswerLifetime
	KeptOperations int           // 0 means DefaultKeptOperations
	// Clusters are the other clusters that replicas and remote copies can name.
	Clusters map[string]command.Driver
	// SQLSources give Query more kinds of table than those in Cypress.
	SQLSources []SQLSource
	// ReadableDirs and WritableDirs are those whose files every user may read or write through SQL.
	ReadableDirs, WritableDirs []string
	// SQLFiles, if set, writes the files of COPY.
	SQLFiles sqltables.FileSink
	// Interceptors see every command.
	Interceptors []command.Interceptor
	Lake         LakeOpener // nil without catalog data
}

// Option changes a Config. Other packages can pass one on, but only this module can make one.
type Option interface {
	apply(*Config) error
}

// OptionFunc adapts a function to [Option].
type OptionFunc func(*Config) error

func (f OptionFunc) apply(c *Config) error { return f(c) }

// Apply changes c by one option. A nil option changes nothing.
func (c *Config) Apply(option Option) error {
	if option == nil {
		return nil
	}
	return option.apply(c)
}
