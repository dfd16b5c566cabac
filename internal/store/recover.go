package store

import (
	"path/filepath"
	"slices"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/store/journal"
)

// recovered is what a data directory holds, read into a store that is not attached to it.
type recovered struct {
	store                       *Store
	journal                     journal.Recovery
	blobs                       *blob.Dir
	ledger                      *chunklist.Ledger
	checkpointSize, journalSize int64
}

// recover reads the newest checkpoint and the journal after it, up to a position if that is not
// zero. It changes nothing on disk.
func (g *commitLog) recover(until uint64) (*recovered, error) {
	names, err := g.fs.List(g.dir)
	if err != nil {
		return nil, err
	}
	r := &recovered{blobs: g.newBlobDir(), journal: journal.Recovery{FS: g.fs, Dir: g.dir, Until: until}}
	l := newLoader(r.blobs)
	if checkpoints := checkpointKind.Numbers(names); len(checkpoints) > 0 {
		r.journal.After = slices.Max(checkpoints)
		if r.checkpointSize, err = l.loadCheckpoint(g.fs, g.dir, r.journal.After); err != nil {
			return nil, err
		}
	}
	r.journal.Apply = func(payload []byte) error {
		r.journalSize += int64(len(payload)) + recordOverhead
		return l.loadRecord(payload)
	}
	position, err := r.journal.Read()
	if err != nil {
		return nil, err
	}
	r.store, r.ledger = l.finish(), l.lists.Ledger()
	r.store.position = position
	for _, list := range allLists(r.store.head) {
		r.ledger.Retain(list)
	}
	return r, r.blobs.Check()
}

func (g *commitLog) newBlobDir() *blob.Dir {
	return blob.NewDir(g.fs, filepath.Join(g.dir, blobsDir), func(err error) {
		if g.journal != nil {
			g.journal.Fail(err)
		}
	})
}

// allLists returns the chunk lists of every record.
func allLists(r Reader) (all []chunklist.List) {
	for _, d := range declared {
		all = append(all, d.lists(r)...)
	}
	return all
}
