package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// An append writes its files, named 0, 1, 2 and so on, in a folder that readers pass over:
//
//	_append-ID.open    being written; a crash leaves it to be discarded
//	_append-ID.sealed  committed by this rename; "targets" lists where each file goes
//
// The files are then moved to their targets, by the append itself or by the next reader.
const (
	openSuffix   = ".open"
	sealedSuffix = ".sealed"
	targetsFile  = "targets"
)

// stage implements [storage.Stage].
type stage struct {
	dir     *Dir
	id      string
	targets []string
}

// Stage starts an append.
func (d *Dir) Stage() (storage.Stage, error) {
	s := &stage{dir: d, id: storage.NewStageID()}
	return s, d.tree.Mkdir(s.name(openSuffix))
}

func (s *stage) ID() string { return s.id }

func (s *stage) name(suffix string) string { return storage.StagePrefix + s.id + suffix }

func staged(stage string, i int) string { return path.Join(stage, strconv.Itoa(i)) }

func (s *stage) Create(target string) (storage.Output, error) {
	s.targets = append(s.targets, target)
	return s.dir.create(staged(s.name(openSuffix), len(s.targets)-1))
}

// Discard leaves a stage whose commit is not yet durable, since that makes the next recovery look.
func (s *stage) Discard() error {
	return s.dir.afterLink(func() error { return s.dir.tree.RemoveAll(s.name(openSuffix)) })
}

func (s *stage) Commit() error {
	if err := s.checkFolders(); err != nil {
		return err
	}
	if len(s.targets) <= 1 {
		return s.commitByRename()
	}
	if err := s.seal(); err != nil {
		return err
	}
	if err := s.dir.complete(s.name(sealedSuffix)); err != nil {
		return fmt.Errorf("the rows are committed, and the next use of the table will try again to move them into place: %w", err)
	}
	return nil
}

// commitByRename commits one file, whose rename is atomic as it is. If that cannot be made durable, the file is
// taken back: a reader would count it, and then miss it after a power loss.
func (s *stage) commitByRename() error {
	err := s.move()
	if err != nil && len(s.targets) == 1 {
		_ = s.dir.Remove(s.targets[0]) // it may never have arrived
	}
	return err
}

func (s *stage) Move() error {
	// The stage must outlast a power loss if its files do, since only it tells a recovery to look for them.
	if err := s.dir.SyncDir("."); err != nil {
		return err
	}
	return s.move()
}

func (s *stage) move() error {
	if err := s.prepare(); err != nil {
		return err
	}
	return s.dir.move(s.name(openSuffix), s.targets)
}

// prepare finds out, while the append can still fail, whatever would keep a file from its target.
func (s *stage) prepare() error {
	for i, target := range s.targets {
		if _, err := s.dir.Stat(staged(s.name(openSuffix), i)); err != nil {
			return err
		}
		if err := s.dir.makeAll(path.Dir(target)); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) seal() error {
	open := s.name(openSuffix)
	var err error
	for _, step := range []func() error{
		s.prepare,
		func() error { return s.dir.WriteNew(path.Join(open, targetsFile), storage.EncodeTargets(s.targets)) },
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
		if _, err := d.tree.Lstat(staged(stage, i)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(d.makeAll(path.Dir(target)), d.Rename(staged(stage, i), target)); err != nil {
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
	targets, err := d.readTargets(stage)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // without a list, only its removal was left
		return err
	}
	if err := d.move(stage, targets); err != nil {
		return err
	}
	return d.tree.RemoveAll(stage)
}

func (d *Dir) readTargets(stage string) ([]string, error) {
	file, _, err := d.OpenRegular(path.Join(stage, targetsFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	list, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return storage.DecodeTargets(list)
}

func (d *Dir) stages(suffix string) (names []string, err error) {
	entries, err := d.List(".")
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), storage.StagePrefix) && strings.HasSuffix(e.Name(), suffix) {
			names = append(names, e.Name())
		}
	}
	return names, err
}

// incomplete reports whether a committed append has files that are not yet in place.
func (d *Dir) incomplete() (bool, error) {
	sealed, err := d.stages(sealedSuffix)
	return len(sealed) > 0, err
}

// completeAll finishes every committed append. The caller holds the folder's lock.
func (d *Dir) completeAll() error {
	sealed, err := d.stages(sealedSuffix)
	for _, stage := range sealed {
		err = errors.Join(err, d.complete(stage))
	}
	return err
}

// Recover settles the appends that a crash cut short. None may be under way.
func (f Folder) Recover(collect func(dir storage.Dir, id string) error) error {
	d, err := f.open()
	if err != nil {
		return err
	}
	defer d.Close()
	f.Lock().Lock()
	defer f.Lock().Unlock()
	open, err := d.stages(openSuffix)
	for _, name := range open {
		id := strings.TrimSuffix(strings.TrimPrefix(name, storage.StagePrefix), openSuffix)
		if collect != nil && storage.IsStageID(id) {
			err = errors.Join(err, collect(d, id))
		}
	}
	// What a killed append put in place may not be durable yet, and readers are about to rely on it.
	if len(open) > 0 {
		if failure := d.syncAll("."); failure != nil {
			return errors.Join(err, failure)
		}
	}
	for _, name := range open {
		err = errors.Join(err, d.tree.RemoveAll(name))
	}
	return errors.Join(err, d.completeAll())
}

// View calls fn on the open folder, in which every append is whole and no commit is under way. It
// does nothing if there is no folder.
func (f Folder) View(fn func(storage.Dir) error) error {
	return storage.ViewWhole(f, func() (bool, error) { return f.view(fn) }, func() error { return f.completeAndView(fn) })
}

func (f Folder) completeAndView(fn func(storage.Dir) error) error {
	d, err := f.open()
	if err != nil {
		return err
	}
	defer d.Close()
	if err := d.completeAll(); err != nil {
		return err
	}
	return fn(d)
}

func (f Folder) view(fn func(storage.Dir) error) (incomplete bool, err error) {
	d, err := f.open()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer d.Close()
	incomplete, err = d.incomplete()
	if incomplete || err != nil {
		return incomplete, err
	}
	return false, fn(d)
}
