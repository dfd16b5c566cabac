package service

import (
	"path"
	"slices"
	"strconv"
	"sync"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/engine"
)

// A fork reads its parent's files in place. So that it sees them as they were, the parent marks what
// it adds or erases for as long as it has forks.

// history holds the marks of one instance.
type history struct {
	mu     sync.Mutex // guards the rest
	forks  int
	last   int
	marks  map[string]int         // numbered from 1
	joined int                    // the last mark before the newest fork
	pins   map[string][]markedPin // by the URI of a folder
}

// ancestor is the history of an instance that this one descends from, and where they parted.
type ancestor struct {
	*history
	since int
}

func fileMark(name string) string             { return "file " + path.Base(name) }
func snapshotMark(id int64) string            { return "snapshot " + strconv.FormatInt(id, 10) }
func erasedMark(folder storage.Folder) string { return "erased " + folder.URI() }

func (h *history) record(mark string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.forks > 0 {
		h.last++
		h.marks[mark] = h.last
	}
}

// join counts one more fork, and returns the number of the last mark.
func (h *history) join() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.forks == 0 {
		h.marks, h.pins = map[string]int{}, map[string][]markedPin{}
	}
	h.joined = h.last
	h.forks++
	return h.last
}

func (h *history) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.forks--
	if h.forks == 0 {
		h.marks, h.pins = nil, nil
	}
}

// Fork implements [engine.Lake].
func (s *Service) Fork(host engine.LakeHost) (engine.Lake, error) {
	space, err := s.space.Fork()
	if err != nil {
		return nil, err
	}
	fork := newService(host, space)
	for _, a := range s.ancestors {
		a.join()
	}
	fork.ancestors = append(slices.Clone(s.ancestors), ancestor{s.history, s.history.join()})
	return fork, nil
}

// hidden reports whether an ancestor made a mark after they parted.
func (s *Service) hidden(mark string) bool {
	return slices.ContainsFunc(s.ancestors, func(a ancestor) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		return a.marks[mark] > a.since
	})
}

// ownFiles drops the files that are hidden.
func (s *Service) ownFiles(files []fileset.File) []fileset.File {
	if len(s.ancestors) == 0 {
		return files
	}
	return slices.DeleteFunc(files, func(f fileset.File) bool { return s.hidden(fileMark(f.Name)) })
}

// ownSnapshots returns the snapshots in the log of a table, less those that are hidden, and the id of the
// current one among them. moved says that this is not the current one of the metadata.
func (s *Service) ownSnapshots(t *table, dir storage.Dir) (own []tableformat.Snapshot, current int64, moved bool, err error) {
	all, current, err := t.log().Snapshots(dir)
	for _, snapshot := range slices.Backward(all) {
		if snapshot.ID == current && s.hidden(snapshotMark(current)) {
			current, moved = snapshot.ParentID, true
		}
	}
	own = slices.DeleteFunc(all, func(snapshot tableformat.Snapshot) bool { return s.hidden(snapshotMark(snapshot.ID)) })
	return own, current, moved, err
}
