package service

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/command"
)

// Another writer's files lie in the folder before its commit names them, so orphans must be older than any write.
const (
	usualOrphanAge = 72 * time.Hour
	leastOrphanAge = 24 * time.Hour
)

func (c caller) expire(ctx context.Context, cmd *command.ExpireLakeSnapshots) (err error) {
	if cmd.RetainLast < 0 {
		return errors.New("retain_last cannot be negative")
	}
	// A fork may read any snapshot that was there when it began.
	inUse := func(id int64) bool { return c.leases.held(id) || c.history.hasForks() }
	policy := tableformat.Retention{Since: cmd.OlderThan, Last: cmd.RetainLast, InUse: inUse}
	cmd.Result.RemovedFiles, err = c.clean(ctx, cmd.Table, false, func(format tableformat.Editable, dir storage.Dir) (unused []string, err error) {
		cmd.Result.ExpiredSnapshots, unused, err = format.Expire(dir, policy, c.host.Now())
		return unused, err
	})
	return err
}

func (c caller) removeOrphans(ctx context.Context, cmd *command.RemoveLakeOrphans) (err error) {
	now, before := time.Now(), cmd.OlderThan // files have the real time, wherever a test has put the instance's clock
	if before.IsZero() {
		before = now.Add(-usualOrphanAge)
	}
	if now.Sub(before) < leastOrphanAge {
		return errors.New("older_than must be at least 24 hours ago, since another writer may be about to commit newer files")
	}
	cmd.Result.RemovedFiles, err = c.clean(ctx, cmd.Table, cmd.DryRun, func(format tableformat.Editable, dir storage.Dir) ([]string, error) {
		return format.Orphans(dir, before)
	})
	return err
}

// clean erases the files of a table that find returns, but for those in the folders of other tables, and counts them.
func (c caller) clean(ctx context.Context, name string, dryRun bool, find func(tableformat.Editable, storage.Dir) ([]string, error)) (removed int, _ error) {
	t, err := c.openForUpkeep(ctx, name)
	if err != nil {
		return 0, err
	}
	if t.Table.Type != catalog.Managed {
		return 0, errors.New("the files of an EXTERNAL table are never erased")
	}
	dir, err := t.folder.Make()
	if err != nil {
		return 0, err
	}
	defer dir.Close()
	others, err := c.foldersOfOthers(ctx, t)
	if err != nil {
		return 0, err
	}
	err = c.fenced(ctx, name, t, func(now *table) error {
		if err := c.recount(now, dir); err != nil {
			return err
		}
		files, err := find(now.format.(tableformat.Editable), dir)
		if err != nil {
			return t.discreet(err)
		}
		files = slices.DeleteFunc(files, func(file string) bool {
			return slices.ContainsFunc(others, func(folder string) bool { return strings.HasPrefix(file, folder+"/") })
		})
		if dryRun {
			removed = len(files)
			return nil
		}
		removed, err = removeFiles(dir, files)
		return errors.Join(t.discreet(err), c.recount(now, dir))
	})
	if err == errRedefined {
		return c.clean(ctx, name, dryRun, find)
	}
	return removed, err
}

// foldersOfOthers returns the subfolders of a table that other tables lie in. It fails if one may read any of its files.
func (s *Service) foldersOfOthers(ctx context.Context, t *table) ([]string, error) {
	s.settling.Lock()
	defer s.settling.Unlock()
	if _, err := s.admitAll(ctx); err != nil { // some may have been made unseen
		return nil, err
	}
	folders, whole := s.spared(ctx, t.entry)
	if whole {
		return nil, errors.New("another table lies in or around its folder, and may read the files that would be erased")
	}
	return folders, nil
}

// removeFiles goes on past a file that resists, which is then an orphan.
func removeFiles(dir storage.Dir, files []string) (removed int, failure error) {
	for _, name := range files {
		if err := dir.Remove(name); err == nil {
			removed++
		} else if failure == nil && !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
		_ = dir.Remove(path.Join(path.Dir(name), "."+path.Base(name)+".crc")) // Hadoop keeps a checksum there, and others nothing
	}
	return removed, failure
}
