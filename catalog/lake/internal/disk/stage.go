package disk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// An append writes its files, named 0, 1, 2 and so on, in a folder that readers pass over:
//
//	_append-ID.open    being written; a crash leaves it to be discarded
//	_append-ID.sealed  committed by this rename; "targets" lists where each file goes
//
// The files are then moved to their targets, by the append itself or by [Dir.Complete].
const (
	stagePrefix  = "_append-"
	openSuffix   = ".open"
	sealedSuffix = ".sealed"
	targetsFile  = "targets"
)

// Stage holds the files of one append until they are committed together.
type Stage struct {
	dir     *Dir
	ID      string // unique, fit for a file name, and ascending with time
	targets []string
}

// Stage starts an append.
func (d *Dir) Stage() (*Stage, error) {
	s := &Stage{dir: d, ID: uuid.Must(uuid.NewV7()).String()}
	return s, d.Mkdir(s.name(openSuffix), 0o777)
}

func (s *Stage) name(suffix string) string { return stagePrefix + s.ID + suffix }

func staged(stage string, i int) string { return path.Join(stage, strconv.Itoa(i)) }

// Create opens a new file that is to become target. The caller ends it with [Dir.Finish].
func (s *Stage) Create(target string) (*os.File, error) {
	s.targets = append(s.targets, target)
	return s.dir.CreateNew(staged(s.name(openSuffix), len(s.targets)-1))
}

// Discard removes what has not been committed.
func (s *Stage) Discard() error { return s.dir.RemoveAll(s.name(openSuffix)) }

// Commit makes all the files visible or, also after a crash, none. The caller holds the folder's lock.
func (s *Stage) Commit() error {
	if len(s.targets) <= 1 { // one rename is atomic as it is
		return s.Move()
	}
	if err := s.seal(); err != nil {
		return err
	}
	if err := s.dir.complete(s.name(sealedSuffix)); err != nil {
		return fmt.Errorf("the rows are committed, and the next use of the table will try again to move them into place: %w", err)
	}
	return nil
}

// Move puts the files in place one by one, for a table whose metadata says which files count.
func (s *Stage) Move() error {
	if err := s.prepare(); err != nil {
		return err
	}
	return s.dir.move(s.name(openSuffix), s.targets)
}

// prepare finds out, while the append can still fail, whatever would keep a file from its target.
func (s *Stage) prepare() error {
	for i, target := range s.targets {
		if _, err := s.dir.Stat(staged(s.name(openSuffix), i)); err != nil {
			return err
		}
		if err := s.dir.MakeAll(path.Dir(target)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stage) seal() error {
	open := s.name(openSuffix)
	targets := make([][]byte, len(s.targets)) // as bytes, which JSON keeps whatever they are
	for i, target := range s.targets {
		targets[i] = []byte(target)
	}
	list, err := json.Marshal(targets)
	for _, step := range []func() error{
		s.prepare,
		func() error { return s.dir.WriteNew(path.Join(open, targetsFile), list) },
		func() error { return s.dir.SyncDir(open) },
		func() error { return s.dir.Rename(open, s.name(sealedSuffix)) },
	} {
		if err == nil {
			err = step()
		}
	}
	return err
}

// move renames the files that are still in a stage.
func (d *Dir) move(stage string, targets []string) error {
	parents := map[string]bool{}
	for i, target := range targets {
		parents[path.Dir(target)] = true
		if _, err := d.Lstat(staged(stage, i)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(d.MakeAll(path.Dir(target)), d.Rename(staged(stage, i), target)); err != nil {
			return err
		}
	}
	for parent := range parents {
		if err := d.SyncDir(parent); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) complete(stage string) error {
	if err := d.SyncDir("."); err != nil { // the seal, before anything that depends on it
		return err
	}
	var list [][]byte
	data, err := d.ReadFile(path.Join(stage, targetsFile))
	if err == nil {
		err = json.Unmarshal(data, &list)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // without a list, only its removal was left
		return err
	}
	targets := make([]string, len(list))
	for i, target := range list {
		targets[i] = string(target)
	}
	if err := d.move(stage, targets); err != nil {
		return err
	}
	return d.RemoveAll(stage)
}

func (d *Dir) stages(suffix string) (names []string, err error) {
	entries, err := d.List(".")
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), stagePrefix) && strings.HasSuffix(e.Name(), suffix) {
			names = append(names, e.Name())
		}
	}
	return names, err
}

// Incomplete reports whether a committed append has files that are not yet in place.
func (d *Dir) Incomplete() (bool, error) {
	sealed, err := d.stages(sealedSuffix)
	return len(sealed) > 0, err
}

// Complete finishes every committed append. The caller holds the folder's lock.
func (d *Dir) Complete() error {
	sealed, err := d.stages(sealedSuffix)
	for _, stage := range sealed {
		err = errors.Join(err, d.complete(stage))
	}
	return err
}

// Collect passes the id of each append that a crash cut short to collect, which removes what that has
// put outside its stage. It comes before [Folder.Recover], which forgets the ids.
func (f Folder) Collect(collect func(d *Dir, id string) error) error {
	d, err := f.Open()
	if err != nil {
		return err
	}
	defer d.Close()
	f.Lock().Lock()
	defer f.Lock().Unlock()
	open, err := d.stages(openSuffix)
	for _, stage := range open {
		id := strings.TrimSuffix(strings.TrimPrefix(stage, stagePrefix), openSuffix)
		if parsed, _ := uuid.Parse(id); parsed.String() == id { // a shorter text could be in any name
			err = errors.Join(err, collect(d, id))
		}
	}
	return err
}

// Recover settles the appends that a crash cut short. None may be under way.
func (f Folder) Recover() error {
	d, err := f.Open()
	if err != nil {
		return err
	}
	defer d.Close()
	f.Lock().Lock()
	defer f.Lock().Unlock()
	open, err := d.stages(openSuffix)
	for _, stage := range open {
		err = errors.Join(err, d.RemoveAll(stage))
	}
	return errors.Join(err, d.Complete())
}

// View calls fn on the open folder, in which every append is whole and no commit is under way. It
// does nothing if there is no folder.
func (f Folder) View(fn func(*Dir) error) error {
	f.Lock().RLock()
	incomplete, err := f.view(fn)
	f.Lock().RUnlock()
	if !incomplete {
		return err
	}
	if f.ReadOnly() {
		return fmt.Errorf("an append is not yet complete, and %w", ErrForeign)
	}
	f.Lock().Lock()
	defer f.Lock().Unlock()
	d, err := f.Open()
	if err != nil {
		return err
	}
	defer d.Close()
	if err := d.Complete(); err != nil {
		return err
	}
	return fn(d)
}

func (f Folder) view(fn func(*Dir) error) (incomplete bool, err error) {
	d, err := f.Open()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer d.Close()
	incomplete, err = d.Incomplete()
	if incomplete || err != nil {
		return incomplete, err
	}
	return false, fn(d)
}
