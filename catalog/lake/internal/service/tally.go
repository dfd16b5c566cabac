package service

import (
	"fmt"
	"io/fs"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// A folder that has lost files looks like one that never had them, so the register keeps a tally of
// each. It rises under the folder's lock, after the files are in place.

// recountProperty starts a table's tally anew when it takes another value.
const recountProperty = "miniyt.recount"

func count(found *register.Tally, name string, size int64) {
	found.Seen = true
	if fileset.Own(name) {
		found.Count++
		found.Bytes += size
	}
}

// census returns the tally of what is in a table's folder.
func (s *Service) census(t *table, dir storage.Dir) (found register.Tally, err error) {
	if t.log() != nil {
		found.Version, found.Seen, err = t.log().Version(dir)
		return found, err
	}
	err = dir.Walk(".", func(name string, size int64) error {
		if !s.hidden(fileMark(name)) {
			count(&found, name, size)
		}
		return nil
	})
	return found, err
}

// tally returns what the folder of t must hold.
func (s *Service) tally(t *table) register.Tally {
	e, _ := s.register.Get(t.entry.Order)
	return t.current(e.Files)
}

func (t *table) current(known register.Tally) register.Tally {
	anew := register.Tally{Recount: t.Table.Properties[recountProperty], Logged: t.log() != nil}
	if known.Recount != anew.Recount || known.Logged != anew.Logged {
		return anew
	}
	return known
}

// reconcile fails if files of t have gone, and else raises its tally to what was found. Others may
// replace the files of an EXTERNAL table, so that one fails only if none is left.
func (s *Service) reconcile(t *table, found register.Tally) error {
	want := s.tally(t)
	switch {
	case want.Seen && !found.Seen:
		return s.filesGone(t, "it has none")
	case !t.entry.Managed:
		found = register.Tally{Seen: found.Seen}
	case found.Version < want.Version:
		return s.filesGone(t, fmt.Sprintf("it has version %d of the metadata, and had %d", found.Version, want.Version))
	case found.Count < want.Count || found.Bytes < want.Bytes:
		return s.filesGone(t, fmt.Sprintf("it has %d appended files of %d bytes, and had %d of %d", found.Count, found.Bytes, want.Count, want.Bytes))
	}
	found.Summed, found.Sum = want.Summed, want.Sum
	found.Recount, found.Logged = want.Recount, want.Logged
	if found != want && !t.tentative {
		s.register.Edit(t.entry.Order, func(e *register.Entry) { e.Files = found })
	}
	return nil
}

func (s *Service) filesGone(t *table, how string) error {
	if s.tally(t).Unsaved {
		how = "the instance was restored from a backup of an earlier release, which holds no files of tables"
	}
	return fmt.Errorf("files of the table have gone from %s: %s. Put them back, or name the warehouse that has them; "+
		"to go on without them, give the table property %s a new value", t.folder.URI(), how, recountProperty)
}

// recount is reconcile after a census of its own.
func (s *Service) recount(t *table, dir storage.Dir) error {
	found, err := s.census(t, dir)
	if err != nil {
		return err
	}
	return s.reconcile(t, found)
}

func (s *Service) verify(t *table) error {
	return s.viewFolder(t, func(dir storage.Dir) error { return s.recount(t, dir) })
}

// viewFolder is [storage.Folder.View], but fails if the folder has gone with files in it.
func (s *Service) viewFolder(t *table, fn func(storage.Dir) error) error {
	// A tally from before the look cannot count a first append that the look missed.
	seen, found := s.tally(t).Seen, false
	if seen && s.hidden(erasedMark(t.folder)) {
		return fmt.Errorf("the files of the table were erased from %s when the parent of this fork deleted it", t.folder.URI())
	}
	err := t.folder.View(func(dir storage.Dir) error {
		found = true
		return fn(dir)
	})
	if err == nil && seen && !found {
		return s.filesGone(t, "there is no such folder")
	}
	return err
}

// beforeAppend refuses an append that would hide a loss. In Hive's layout it need not count the files:
// the tally rises by what is added, so a shortfall stays.
func (s *Service) beforeAppend(t *table, dir storage.Dir) error {
	if t.log() != nil {
		return s.recount(t, dir)
	}
	if !s.tally(t).Seen {
		return nil
	}
	has, err := holdsData(dir)
	if err == nil && !has {
		return s.filesGone(t, "it has none")
	}
	return err
}

// afterAppend adds committed files to the tally.
func (s *Service) afterAppend(t *table, dir storage.Dir, files []fileset.Written) {
	var version int
	if t.log() != nil {
		version, _, _ = t.log().Version(dir) // the next read raises the tally too
	}
	s.register.Edit(t.entry.Order, func(e *register.Entry) {
		e.Vouched = true // or else the append would have been refused
		e.Files = t.current(e.Files)
		e.Files.Version = max(e.Files.Version, version)
		e.Files.Seen, e.Files.Unsaved = true, false
		addSums(&e.Files, files)
		for i := 0; i < len(files) && t.log() == nil; i++ {
			count(&e.Files, files[i].Name, files[i].Size)
		}
	})
}

func addSums(tally *register.Tally, files []fileset.Written) {
	tally.Summed += int64(len(files))
	for _, f := range files {
		tally.Sum += f.Sum
	}
}

func hasData(folder storage.Folder) (has bool, err error) {
	err = folder.View(func(dir storage.Dir) (err error) {
		has, err = holdsData(dir)
		return err
	})
	return has, err
}

func holdsData(dir storage.Dir) (bool, error) {
	err := dir.Walk(".", func(string, int64) error { return fs.ErrExist })
	if err == fs.ErrExist {
		return true, nil
	}
	return false, err
}
