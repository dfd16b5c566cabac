package store

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/disk"
)

// A checkpoint file is a stream of the whole state, numbered with the journal position it includes.
var checkpointKind = disk.Kind{Magic: "miniytCP", Suffix: ".checkpoint"}

const (
	defaultCheckpointBytes = 16 << 20
	// recordOverhead is about what a journal record takes besides its payload.
	recordOverhead = 32
	// closeDivisor lowers the threshold at Close, since a journal replays several times slower than
	// a checkpoint loads.
	closeDivisor = 32
)

// checkpointPolicy asks for a checkpoint once the journal has grown by more than one would take. So a byte
// is rewritten a bounded number of times, and disk use and replay follow the state's size. Memtables count
// twice: one that is still filling up will be flushed, and the checkpoint after that need not hold it.
type checkpointPolicy struct {
	minimum int64 // the least debt that is worth a checkpoint
	size    int64 // of the last checkpoint
	records int64 // about how much of that was no memtable
	debt    int64 // journal bytes since
	dropped bool  // a memtable has been deleted since, which frees much and adds little debt
	running bool
}

func (p *checkpointPolicy) threshold(memtables int64) int64 {
	return max(p.minimum, p.records+2*memtables)
}

func (p *checkpointPolicy) dueAtClose(memtables int64) bool {
	return p.debt >= p.threshold(memtables)/closeDivisor || p.dropped && p.size >= p.minimum/closeDivisor
}

// wrote notes the size of a checkpoint, and that of its memtables in memory.
func (p *checkpointPolicy) wrote(size, memtables int64) {
	p.size, p.records = size, max(size-memtables, 0)
}

func (s *Store) checkpointIfDueLocked() {
	p := &s.log.policy
	if p.running || s.closed || p.debt < p.threshold(s.MemtableBytes()) {
		return
	}
	p.running = true
	s.log.background.Go(func() {
		began := time.Now()
		err := s.Checkpoint()
		if err != nil {
			s.Logger().Error("checkpoint failed", slog.String("error", err.Error()))
		} else {
			s.Logger().Debug("checkpoint", slog.Duration("took", time.Since(began)))
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		p.running = false
		if err == nil { // after a failure, a later commit reports the stop or tries again
			s.checkpointIfDueLocked()
		}
	})
}

// Checkpoint writes the whole state to disk and deletes the journal before it, while commits go on.
// A durable store does so by itself when the time comes. In memory it does nothing.
func (s *Store) Checkpoint() error {
	if s.log == nil {
		return nil
	}
	s.log.files.Lock()
	defer s.log.files.Unlock()
	if err := s.log.journal.Err(); err != nil {
		return s.log.errStopped(err)
	}
	err := s.checkpoint()
	if err == nil {
		return nil
	}
	err = fmt.Errorf("checkpoint: %w", err)
	if vfs.IsFull(err) && s.log.journal.Err() == nil {
		return err // the last checkpoint and the journal since are still whole
	}
	s.log.journal.Fail(err)
	return s.log.errStopped(err)
}

func (s *Store) checkpoint() error {
	g := s.log
	if err := g.journal.Rotate(); err != nil {
		return err
	}
	s.mu.Lock()
	at, ceiling := s.freezeLocked(), g.ceiling
	memtables := s.MemtableBytes()
	g.policy.debt, g.policy.dropped = 0, false
	s.mu.Unlock()
	if err := g.journal.Wait(at.position); err != nil {
		return err
	}
	size, err := g.save(at, ceiling)
	if err != nil {
		return err
	}
	s.mu.Lock()
	g.policy.wrote(size, memtables)
	s.mu.Unlock()
	return g.removeBefore(at.position)
}

func (g *commitLog) save(at commit, ceiling Timestamp) (size int64, err error) {
	g.saving.Lock()
	defer g.saving.Unlock()
	return writeCheckpoint(g.fs, g.dir, at.position, func(w io.Writer) error {
		return writeSnapshot(w, at.snapshot, ceiling, chunklist.NewCheckpointEncoder(g.blobs))
	})
}

func checkpointPath(dir string, position uint64) string {
	return filepath.Join(dir, checkpointKind.Name(position))
}

func writeCheckpoint(fsys vfs.FS, dir string, position uint64, fill func(io.Writer) error) (size int64, err error) {
	err = vfs.WriteAtomic(fsys, checkpointPath(dir, position), func(file io.Writer) error {
		counted := &countingWriter{out: file}
		w := checkpointKind.NewStreamWriter(counted, position)
		if err := fill(w); err != nil {
			return err
		}
		err := w.Close()
		size = counted.n
		return err
	})
	return size, err
}

type countingWriter struct {
	out io.Writer
	n   int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	w.n += int64(len(p))
	return w.out.Write(p)
}

func (l *loader) loadCheckpoint(fsys vfs.FS, dir string, position uint64) (size int64, err error) {
	path := checkpointPath(dir, position)
	f, err := fsys.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if size, err = f.Size(); err != nil {
		return 0, err
	}
	r, number, err := checkpointKind.NewStreamReader(io.NewSectionReader(f, 0, size), path)
	if err != nil {
		return 0, err
	}
	if number != position {
		return 0, disk.Corrupt(path, 0, "the header is that of "+checkpointKind.Name(number))
	}
	return size, r.Explain(l.load(r))
}

// removeBefore deletes the files that the durable checkpoint at position replaces.
func (g *commitLog) removeBefore(position uint64) error {
	names, err := g.fs.List(g.dir)
	if err != nil {
		return err
	}
	for _, older := range checkpointKind.Numbers(names) {
		if older < position {
			if err := g.fs.Remove(checkpointPath(g.dir, older)); err != nil {
				return err
			}
		}
	}
	return g.journal.Trim(position)
}
