package service

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/store"
)

var errParentMoved = errors.New("the parent of this fork has appended to it since, so its metadata is not the fork's")

// Backup implements [engine.Lake]. It holds the warehouse's tables, and MANAGED ones wherever they lie.
func (s *Service) Backup(ctx context.Context, moment func() error) (engine.LakeBackup, error) {
	if err := s.load(ctx); err != nil {
		return engine.LakeBackup{}, err
	}
	s.commits.Lock()
	defer s.commits.Unlock()
	s.settling.Lock()
	defer s.settling.Unlock()
	s.followChanges(ctx)
	_ = s.sweep(ctx) // the restored instance tries again
	tables, err := s.admitAll(ctx)
	if err != nil {
		return engine.LakeBackup{}, err
	}
	s.register.SetComplete(ctx)
	for _, t := range tables {
		if err := s.mustBeWhole(ctx, t); err != nil {
			return engine.LakeBackup{}, explain(err, "back up", t.name())
		}
	}
	if err := moment(); err != nil {
		return engine.LakeBackup{}, err
	}
	b := &backup{Service: s, names: map[string]bool{}}
	for _, e := range s.register.Select(func(*register.Entry) bool { return true }) {
		if err := b.add(ctx, e); err != nil {
			b.pins.Close()
			return engine.LakeBackup{}, fmt.Errorf("Cannot back up the files of %s: %w", e.Node, err)
		}
	}
	return engine.LakeBackup{Files: b.files, Release: b.pins.Close}, nil
}

// owned reports whether the files of an entry are the instance's to keep.
func (s *Service) owned(e register.Entry) bool {
	if !e.Vouched {
		return false
	}
	folder, err := s.space.Locate(e.Folder)
	return e.Managed || err == nil && folder.InWarehouse()
}

// mustBeWhole fails if a table has lost files that are the instance's to keep.
func (s *Service) mustBeWhole(ctx context.Context, t *table) (err error) {
	if !s.owned(t.entry) || !s.tally(t).Seen {
		return nil
	}
	if t.folder, err = s.reach(ctx, t.entry); err != nil {
		return err
	}
	if err := s.verify(t); err != nil || t.log() == nil || s.prepare(t) != nil {
		return err
	}
	if err := s.connect(ctx, t); err != nil {
		return err
	}
	return t.folder.View(func(dir storage.Dir) error {
		// Any other fault is no reason to go without a backup, which keeps the files as they are.
		if err := t.log().Verify(dir); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("files of the table have gone from %s: %w", t.folder.URI(), err)
		}
		if !t.folder.ReadOnly() {
			return nil
		}
		if _, _, moved, _ := s.ownSnapshots(t, dir); moved || s.pinned(t.folder.URI()) != nil {
			return errParentMoved
		}
		return nil
	})
}

type backup struct {
	*Service
	pins  space.Pins
	names map[string]bool // folders may overlap
	files []store.BackupFile
}

func (b *backup) add(ctx context.Context, e register.Entry) error {
	if _, err := b.space.Locate(e.Folder); err != nil || !b.owned(e) {
		return nil // mustBeWhole has refused if it had files
	}
	folder, err := b.reach(ctx, e)
	if err != nil {
		return err
	}
	return folder.View(func(dir storage.Dir) error {
		return dir.WalkAll(func(name string, size int64) error {
			restored := path.Join(disk.RestoredName(e.Folder), name)
			if b.names[restored] || b.hidden(fileMark(name)) {
				return nil
			}
			b.names[restored] = true
			open, err := b.pins.Pin(folder, name, fleeting(name))
			b.files = append(b.files, store.BackupFile{Name: restored, Size: size, Open: open})
			return err
		})
	})
}

// fleeting reports whether a mere append may replace or remove a file of this name.
func fleeting(name string) bool {
	return strings.HasSuffix(name, ".metadata.json") || path.Base(name) == "version-hint.text"
}
