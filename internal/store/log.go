package store

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/journal"
)

// ceilingStep is how many timestamps a record reserves. Handing those out needs no sync, and after
// a restart the store goes on above them. The clock passes the ceiling once a second.
const ceilingStep = 1 << 20

const (
	// largeRecord is the size from which a commit is worth a goroutine to sync it.
	largeRecord = 16 << 10
	// maxKeptBuffer is the largest encoding buffer that outlives its commit.
	maxKeptBuffer = 4 << 20
)

// commitLog is the disk side of a durable store. A failure of the journal stops all later commits. A blob
// that cannot be written fails only its writer, and a checkpoint that finds no room is tried again later.
type commitLog struct {
	fs      vfs.FS
	dir     string
	lock    io.Closer
	journal *journal.Journal
	blobs   *blob.Dir
	scratch vfs.Scratch
	reserve reserve
	logger  *slog.Logger // may be nil

	background sync.WaitGroup // the checkpoint and the early syncs under way
	// files keeps checkpoints, which delete files, apart from each other and from Check and Close.
	// It is taken before the sequencer.
	files sync.Mutex
	// saving is held while a checkpoint's file is written, which waits for nothing.
	saving sync.Mutex

	// The sequencer guards the rest.
	ledger  *chunklist.Ledger
	ceiling Timestamp // the journal allows timestamps up to this
	policy  checkpointPolicy
	encoder encoder
	lists   chunklist.Encoder
	record  bytes.Buffer
}

// logLocked queues the commit of t. If it fails, nothing has changed.
func (s *Store) logLocked(t *Txn) error {
	g := s.log
	if len(t.edits) == 0 && len(t.memtableChanges) == 0 && s.last <= g.ceiling {
		return nil
	}
	ceiling := g.ceiling
	if s.last > ceiling {
		ceiling = s.last + ceilingStep
	}
	if err := g.encode(t, ceiling); err != nil {
		return errs.Generic("Cannot store the commit: %w", err)
	}
	if err := g.secureRoom(t); err != nil {
		return errs.Generic("Cannot store the commit: %w", err)
	}
	position, err := g.journal.Append(g.record.Bytes())
	if err != nil {
		if g.journal.Err() != nil {
			return g.errStopped(err)
		}
		return errs.Generic("Cannot store the commit: %w", err)
	}
	s.position, g.ceiling = position, ceiling
	for _, l := range t.retained {
		g.ledger.Retain(l)
	}
	for _, l := range t.released {
		g.ledger.Release(l, position)
	}
	g.policy.debt += int64(g.record.Len()) + recordOverhead
	if g.record.Len() >= largeRecord && len(t.memtableChanges) > 0 {
		// Applying the changes takes longer than syncing them, and need not come first.
		g.background.Go(func() { _ = g.journal.Wait(position) }) // the committer waits too, and reports
	}
	if g.record.Cap() > maxKeptBuffer {
		g.record, g.encoder = bytes.Buffer{}, encoder{}
	}
	return nil
}

// secureRoom fails unless the journal will have room for the record of t.
func (g *commitLog) secureRoom(t *Txn) error {
	records := g.journal.Unwritten() + int64(g.record.Len()) + recordOverhead
	err := g.reserve.cover(records, t.removes())
	if vfs.IsFull(err) {
		g.blobs.Evict()
		err = g.reserve.cover(records, t.removes())
	}
	return err
}

func (g *commitLog) encode(t *Txn, ceiling Timestamp) error {
	e := &g.encoder
	if e.out == nil {
		e.out = bufio.NewWriter(nil)
	}
	g.record.Reset()
	e.out.Reset(&g.record)
	g.lists, e.lists = g.ledger.NewEncoder(g.blobs), &g.lists
	e.writeTimes(t.timestamp, ceiling)
	for _, ed := range t.edits {
		if err := declared[ed.index].write(e, ed); err != nil {
			return fmt.Errorf("%s: %w", declared[ed.index].Name(), err)
		}
	}
	for _, c := range t.memtableChanges {
		if err := c.memtables.writeChange(e, c.id, c.change); err != nil {
			return err
		}
	}
	return e.out.Flush()
}

// makeRoom frees, on a full disk, the space of what can fail alone and some of the reserve, so that the journal need not.
func (g *commitLog) makeRoom(bytes int64) {
	g.blobs.Evict()
	g.saving.Lock() // a checkpoint under way is about to fail, or to end
	defer g.saving.Unlock()
	g.reserve.release(bytes)
}

func (g *commitLog) errStopped(cause error) error {
	return errs.Generic(
		"Writes are stopped after a disk failure; reads still work. Put the disk right and reopen %s: %w", g.dir, cause)
}

func (g *commitLog) errUnknownOutcome(cause error) error {
	return errs.Generic(
		"The disk failed during the commit, so its outcome is unknown until the instance is reopened: %w", g.errStopped(cause))
}
