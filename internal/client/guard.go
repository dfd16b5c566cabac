package client

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// This file makes the commit of a transaction fail if another has since written a key that it has read.

// Guarding reports whether the transaction of j, which may be nil, guards its reads.
func (j *Journal) Guarding() bool { return j != nil && j.guarding }

// Guard notes keys that have been read, present or not. It keeps them.
func (j *Journal) Guard(table ypath.Path, keys ...row.Row) {
	if !j.Guarding() {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.reads == nil {
		j.reads = map[ypath.Path][]row.Row{}
	}
	j.reads[table] = append(j.reads[table], keys...)
}

// lockReads locks the keys that were read. A weak lock is enough: it fails after a write, and holds up none.
// A transaction that has written nothing needs none, since it has read one snapshot.
func (c *Calls) lockReads(ctx context.Context) error {
	const keysPerCall = 50_000
	for table, keys := range c.written.unwrittenReads() {
		for some := range slices.Chunk(keys, keysPerCall) {
			cmd := &command.LockRows{Path: command.PathOf(table), Locks: &[]string{}, LockType: yt.LockTypeSharedWeak, Guard: true}
			cmd.Rows = row.StreamOf(nil, some...)
			if err := c.do(ctx, cmd); err != nil {
				return err
			}
		}
	}
	return nil
}

// unwrittenReads takes the keys that need a guard. A write is one already.
func (j *Journal) unwrittenReads() map[ypath.Path][]row.Row {
	j.mu.Lock()
	defer j.mu.Unlock()
	reads := j.reads
	j.reads = nil
	if !j.wrote.Load() {
		return nil
	}
	for table, keys := range reads {
		if known := j.tables[table]; j.logs[known.home] != nil {
			reads[table] = withoutWritten(keys, known.key, j.logs[known.home])
		}
	}
	maps.DeleteFunc(reads, func(_ ypath.Path, keys []row.Row) bool { return len(keys) == 0 })
	return reads
}

// withoutWritten drops the keys in some columns that repeat, or that a log has written in the same spelling.
func withoutWritten(keys []row.Row, names []string, log *Log) []row.Row {
	var buffer []byte
	seen := map[string]bool{}
	repeats := func(cells row.Row) bool {
		buffer = buffer[:0]
		for _, name := range names {
			value, _ := cells.Get(name)
			buffer = binary.AppendUvarint(append(buffer, byte(value.Kind())), value.Bits())
			buffer = append(binary.AppendUvarint(buffer, uint64(len(value.Bytes()))), value.Bytes()...)
		}
		met := seen[string(buffer)]
		if !met {
			seen[string(buffer)] = true
		}
		return met
	}
	for _, w := range log.Writes {
		for _, cells := range w.Rows {
			repeats(cells)
		}
	}
	return slices.DeleteFunc(keys, repeats)
}

// Freer frees values of unique indexes that rows hold for no good reason, and reports whether there were any.
type Freer interface {
	FreeValues(ctx context.Context) bool
}

// OnDuplicate names what to try, should the commit fail for a unique index.
func (j *Journal) OnDuplicate(f Freer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Contains(j.freers, f) {
		j.freers = append(j.freers, f)
	}
}

func (j *Journal) freeValues(ctx context.Context) (freed bool) {
	j.mu.Lock()
	freers := j.freers
	j.mu.Unlock()
	for _, f := range freers {
		freed = f.FreeValues(ctx) || freed
	}
	return freed
}
