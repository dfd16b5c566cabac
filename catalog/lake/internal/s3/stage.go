package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/base/vfs"
)

// An append uploads its files under names that readers pass over:
//
//	_append-ID.OWNER.open    says that it has begun; it is the first object, and the last to go
//	_append-ID.OWNER.file-N  its files, numbered from 0
//	_append-ID.OWNER.sealed  commits it, and lists where each file goes
//
// The server then copies the files to their targets, for the append itself or for the next reader.
// The seal goes before the files do, so the copying can be repeated for as long as it is there.
// The files have no directory of their own, since some servers would keep that when it is empty.
const (
	fileInfix    = ".file-"
	openSuffix   = ".open"
	sealedSuffix = ".sealed"
)

// stage implements [storage.Stage].
type stage struct {
	dir      *dir
	id, name string
	targets  []string
	// unsettled says that an upload failed or went in parts, and so may have left some behind.
	unsettled bool
	placing   bool // some files may be at their targets, or committed
	sealed    bool
}

func (d *dir) Stage() (storage.Stage, error) {
	s := &stage{dir: d, id: storage.NewStageID()}
	s.name = storage.StagePrefix + s.id + "." + d.owner
	d.bucket.store.liveStages.Store(s.id, true)
	err := d.change(func() error { return d.bucket.put(d.ctx, d.key(s.name+openSuffix), payloadOfBytes([]byte(s.id))) })
	if err != nil {
		d.bucket.store.liveStages.Delete(s.id)
		return nil, err
	}
	return s, nil
}

func (s *stage) ID() string { return s.id }

func (d *dir) staged(stage string, i int) string { return d.key(stage + fileInfix + strconv.Itoa(i)) }

// Create keeps the file on the host until it is finished, since a writer may go back in it.
func (s *stage) Create(target string) (storage.Output, error) {
	if !confined(s.dir.key(target)) {
		return nil, fmt.Errorf("%.256q is not a name of at most %d bytes that object storage can hold", s.dir.key(target), maxKeyLength)
	}
	spool, err := vfs.NewSpool("miniyt-upload-")
	if err != nil {
		return nil, err
	}
	s.targets = append(s.targets, target)
	return output{spool, s, s.dir.staged(s.name, len(s.targets)-1)}, nil
}

type output struct {
	vfs.Spool
	stage *stage
	key   string
}

func (o output) Finish() error {
	defer o.Close()
	size, err := o.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	d := o.stage.dir
	err = d.change(func() error { return d.bucket.upload(d.ctx, o.key, o, size) })
	o.stage.unsettled = o.stage.unsettled || err != nil || size > d.bucket.store.partSize
	return err
}

func (s *stage) Move() error {
	s.placing = true
	return s.dir.change(func() error { return s.dir.place(s.dir.ctx, s.name, s.targets) })
}

func (s *stage) Commit() error {
	d := s.dir
	if len(s.targets) == 0 {
		return d.failed()
	}
	if err := d.change(s.seal); err != nil {
		return err
	}
	s.sealed = true
	if err := d.note(d.complete(context.WithoutCancel(d.ctx), s.name, s.targets)); err != nil {
		return fmt.Errorf("the rows are committed, and the next use of the table will try again to move them into place: %w", err)
	}
	return nil
}

func (s *stage) seal() error {
	// The table may have been erased meanwhile, and a seal must name no file that has gone.
	var found int
	for _, err := range s.dir.bucket.list(s.dir.ctx, listing{prefix: s.dir.key(s.name + fileInfix), shallow: true}) {
		if err != nil {
			return err
		}
		found++
	}
	if found != len(s.targets) {
		return fmt.Errorf("%d of the %d files of the append have gone from %s", len(s.targets)-found, len(s.targets), s.dir.URI())
	}
	err := s.dir.bucket.create(s.dir.ctx, s.dir.key(s.name+sealedSuffix), storage.EncodeTargets(s.targets))
	s.placing = errors.Is(err, storage.ErrUncertain)
	return err
}

// Discard leaves a stage that a failure has left in doubt, for the next recovery to settle.
func (s *stage) Discard() error {
	d := s.dir
	defer d.bucket.store.liveStages.Delete(s.id)
	if s.sealed || s.placing && d.failed() != nil {
		return d.failed()
	}
	ctx := context.WithoutCancel(d.ctx)
	if s.unsettled {
		return d.sweep(ctx, s.name)
	}
	return d.drop(ctx, s.name, len(s.targets))
}

// place copies the files of a stage to their targets.
func (d *dir) place(ctx context.Context, stage string, targets []string) error {
	return inParallel(ctx, len(targets), func(ctx context.Context, i int) error {
		err := d.bucket.copy(ctx, d.staged(stage, i), d.key(targets[i]))
		if errors.Is(err, fs.ErrNotExist) { // another instance that reads the folder may have been first
			if _, missing := d.bucket.stat(ctx, d.key(targets[i])); missing == nil {
				return nil
			}
		}
		return err
	})
}

func (d *dir) complete(ctx context.Context, stage string, targets []string) error {
	if err := d.place(ctx, stage, targets); err != nil {
		return err
	}
	if err := d.bucket.remove(ctx, d.key(stage+sealedSuffix)); err != nil {
		return err
	}
	_ = d.drop(ctx, stage, len(targets)) // readers pass over what is left, and a recovery removes it
	return nil
}

// drop removes a stage that has no seal, and so many files.
func (d *dir) drop(ctx context.Context, stage string, files int) error {
	err := inParallel(ctx, files, func(ctx context.Context, i int) error { return d.bucket.remove(ctx, d.staged(stage, i)) })
	if err != nil {
		return err
	}
	return d.bucket.remove(ctx, d.key(stage+openSuffix))
}

// sweep is drop for a stage of which it is not known what it holds.
func (d *dir) sweep(ctx context.Context, stage string) error {
	if err := d.erase(ctx, d.key(stage+fileInfix), func(string) bool { return true }); err != nil {
		return err
	}
	return d.drop(ctx, stage, 0)
}

// stages returns the names of those that have an object with this suffix.
func (d *dir) stages(suffix string) (names []string, _ error) {
	for o, err := range d.bucket.list(d.ctx, listing{prefix: d.key(storage.StagePrefix), shallow: true}) {
		if err != nil {
			return nil, err
		}
		if name, ok := strings.CutSuffix(strings.TrimPrefix(o.key, d.prefix), suffix); ok {
			names = append(names, name)
		}
	}
	return names, nil
}

// completeAll finishes every committed append. The caller holds the folder's lock.
func (d *dir) completeAll() error {
	sealed, err := d.stages(sealedSuffix)
	for i := 0; err == nil && i < len(sealed); i++ {
		if err = d.completeSealed(sealed[i]); err != nil {
			err = fmt.Errorf("the append that %s/%s commits cannot be completed: %w", d.URI(), sealed[i]+sealedSuffix, err)
		}
	}
	return err
}

func (d *dir) completeSealed(stage string) error {
	list, err := d.readSmall(stage + sealedSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // its writer has finished since
	} else if err != nil {
		return err
	}
	targets, err := storage.DecodeTargets(list)
	if err != nil {
		return err
	}
	return d.complete(d.ctx, stage, targets)
}

// Recover settles the table's appends that a crash cut short. It leaves those that are under way in
// this store, so it may run at any time.
func (f Folder) Recover(collect func(dir storage.Dir, id string) error) error {
	if f.ReadOnly() {
		return storage.ErrForeign
	}
	f.Lock().Lock()
	defer f.Lock().Unlock()
	d := f.dir()
	open, err := d.stages(openSuffix)
	if len(open) == 0 {
		return err
	}
	if err := d.completeAll(); err != nil {
		return err
	}
	for _, stage := range open {
		id, owner, _ := strings.Cut(strings.TrimPrefix(stage, storage.StagePrefix), ".")
		if _, live := f.bucket.store.liveStages.Load(id); live || owner != f.owner || !storage.IsStageID(id) {
			continue
		}
		if collect != nil {
			err = errors.Join(err, d.run(func(dir storage.Dir) error { return collect(dir, id) }))
		}
		if failure := d.guard(func() error { return d.sweep(d.ctx, stage) }); failure != nil {
			return failure
		}
	}
	return err
}
