package client

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Write is one call of InsertRows or DeleteRows.
type Write struct {
	Rows                      []row.Row // as they were sent
	Delete, Update, Aggregate bool
}

// Journal is what a tablet transaction has written. A cluster never shows a transaction its own
// writes, so typed tables lay these over what they read. It is safe for concurrent use.
type Journal struct {
	guarding bool // set before the transaction is shared
	wrote    atomic.Bool

	mu       sync.Mutex // guards the fields below, and each log
	logs     map[ypath.Path]*Log
	tables   map[ypath.Path]described
	needless bool
	reads    map[ypath.Path][]row.Row // the keys to guard
	freers   []Freer
}

type described struct {
	home ypath.Path
	key  []string
}

// Log is the part of a journal that concerns one table.
type Log struct {
	Writes []Write // in order
	// Indexes is for readers, which keep here what they have made of the writes so far.
	Indexes map[any]any
}

// IndexOf returns what a reader keeps in a log, after making it if need be.
func IndexOf[T any](log *Log, reader any, fresh func() T) T {
	kept, known := log.Indexes[reader].(T)
	if !known {
		if log.Indexes == nil {
			log.Indexes = map[any]any{}
		}
		kept = fresh()
		log.Indexes[reader] = kept
	}
	return kept
}

// Journal returns the writes of a tablet transaction.
func (c *Calls) Journal() *Journal { return c.written }

// Describe tells which columns name a row of the table at a path, and files the writes to that path, which may be
// a link, under the table's own.
func (j *Journal) Describe(path, table ypath.Path, key []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tables == nil {
		j.tables = map[ypath.Path]described{}
	}
	j.tables[path] = described{table, key}
	if earlier := j.logs[path]; earlier != nil && path != table {
		delete(j.logs, path)
		j.addLocked(table, earlier.Writes...)
	}
}

// Forget says that the server shows the transaction its own writes from now on, so that none are to be
// laid over what it reads.
func (j *Journal) Forget() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.logs, j.needless = nil, true
	j.wrote.Store(true)
}

// Read calls use with the log of a table, unless nothing has been written to it.
func (j *Journal) Read(table ypath.Path, use func(*Log) error) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if log := j.logs[table]; log != nil {
		return use(log)
	}
	return nil
}

func (j *Journal) addLocked(path ypath.Path, writes ...Write) {
	if j.needless {
		return
	}
	path = cmp.Or(j.tables[path].home, path)
	log := j.logs[path]
	if log == nil {
		if j.logs == nil {
			j.logs = map[ypath.Path]*Log{}
		}
		log = &Log{}
		j.logs[path] = log
	}
	log.Writes = append(log.Writes, writes...)
}

// write runs a command that changes rows, and in a transaction adds it to the journal.
func (c *Calls) write(ctx context.Context, cmd command.Command, path ypath.Path, w Write) error {
	if c.written == nil {
		return c.do(ctx, cmd)
	}
	kept := &keptRows{Source: cmd.Request().Rows}
	cmd.Request().Rows = kept
	if err := c.do(ctx, cmd); err != nil {
		return err
	}
	w.Rows = kept.rows
	c.written.mu.Lock()
	defer c.written.mu.Unlock()
	c.written.addLocked(path, w)
	return nil
}

// keptRows copies the rows that a driver reads.
type keptRows struct {
	row.Source
	rows []row.Row
}

func (k *keptRows) Next() (*row.Record, error) {
	record, err := k.Source.Next()
	if err == nil {
		k.rows = append(k.rows, slices.Clone(record.Row))
	}
	return record, err
}

// TypeOptions is as [typecheck.OptionsOf] asks.
func (k *keptRows) TypeOptions() typecheck.Options { return typecheck.OptionsOf(k.Source) }
