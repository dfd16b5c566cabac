package iceberg

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// reach is the files that some snapshots need.
type reach struct {
	table *Table
	dir   storage.Dir
	m     *metadata
	// names has each by its name in lower case, since the file system may take two spellings for one.
	names map[string]string
}

func (r *reach) has(name string) bool {
	base := path.Base(name)
	isLog := name == hintFile || path.Dir(name) == metadataDir && strings.Contains(base, ".metadata.json")
	return isLog || r.names[strings.ToLower(name)] != ""
}

// add fails on a file outside the folder, whose address may be another spelling of one inside.
func (r *reach) add(uri string) (isNew bool, _ error) {
	name, err := r.table.resolve(r.m, uri)
	name = path.Clean(name)
	if err != nil || r.has(name) {
		return false, err
	}
	r.names[strings.ToLower(name)] = name
	return true, nil
}

// reachOf finds the files of some snapshots. It reads each manifest once, and holds one at a time.
func (t *Table) reachOf(dir storage.Dir, m *metadata, snapshots []Snapshot) (*reach, error) {
	r := &reach{table: t, dir: dir, m: m, names: map[string]string{}}
	return r, r.addSnapshots(snapshots)
}

func (r *reach) addSnapshots(snapshots []Snapshot) error {
	ids := map[int64]bool{}
	for i := range snapshots {
		ids[snapshots[i].ID] = true
		if err := r.addSnapshot(&snapshots[i]); err != nil {
			return fmt.Errorf("snapshot %d: %w", snapshots[i].ID, err)
		}
	}
	return errors.Join(r.addStatistics("statistics", ids), r.addStatistics("partition-statistics", ids))
}

func (r *reach) addSnapshot(s *Snapshot) error {
	c, err := r.table.contentsOf(openDir{r.dir, r.table.URI}, r.m, s)
	if err != nil {
		return err
	}
	for _, mf := range c.manifests {
		isNew, err := r.add(mf.uri())
		var entries []*entry
		if isNew {
			entries, err = c.readEntries(mf)
		}
		for i := 0; err == nil && i < len(entries); i++ {
			_, err = r.add(entries[i].uri)
		}
		if err != nil {
			return err
		}
	}
	_, err = r.add(s.ManifestList)
	return err
}

func (r *reach) addStatistics(key string, snapshots map[int64]bool) error {
	items, err := r.m.items(key)
	for i := 0; err == nil && i < len(items); i++ {
		var file struct {
			SnapshotID int64  `json:"snapshot-id"`
			URI        string `json:"statistics-path"`
		}
		if err = json.Unmarshal(items[i], &file); err == nil && snapshots[file.SnapshotID] {
			_, err = r.add(file.URI)
		}
	}
	return err
}

// Orphans implements [tableformat.Editable].
func (t *Table) Orphans(dir storage.Dir, before time.Time) (orphans []string, _ error) {
	a, err := t.plan(dir)
	if err != nil || a.base.file == "" {
		return nil, err
	}
	if err := a.mayErase(); err != nil {
		return nil, err
	}
	// A killed process may have left metadata that a power loss would take back.
	if err := dir.SyncDir(metadataDir); err != nil {
		return nil, err
	}
	used, err := t.reachOf(dir, a.base, a.base.Snapshots)
	if err != nil {
		return nil, err
	}
	err = dir.Walk(".", func(name string, _ int64) error {
		if used.has(name) {
			return nil
		}
		info, err := dir.Stat(name)
		if err == nil && info.ModTime().Before(before) {
			orphans = append(orphans, name)
		}
		return err
	})
	return orphans, err
}

// mayErase honours the property by which Iceberg marks a table whose files others share.
func (a *appender) mayErase() error {
	if strings.EqualFold(a.property("gc.enabled"), "false") {
		return errors.New("the table property gc.enabled is false")
	}
	return nil
}

// loadNewest returns the newest metadata, whichever the table or a fork reads.
func (t *Table) loadNewest(dir storage.Dir) (*metadata, error) {
	newest := *t
	newest.MetadataURI, newest.Tie = "", nil
	return newest.load(dir)
}

// Verify implements [tableformat.Log].
func (t *Table) Verify(dir storage.Dir) error {
	m, err := t.loadNewest(dir)
	if err != nil {
		return err
	}
	current, err := m.pick(tableformat.AsOf{})
	if current == nil {
		return err
	}
	used, err := t.reachOf(dir, m, []Snapshot{*current})
	if err != nil {
		return err
	}
	for _, name := range used.names {
		if _, err := dir.Stat(name); err != nil {
			return err
		}
	}
	return nil
}

// Collect removes what the commit of this id left when it was killed. Each file that a commit writes,
// but for the numbered metadata, has the id in its name.
func (t *Table) Collect(dir storage.Dir, id string) error {
	m, err := t.loadNewest(dir)
	if err != nil {
		return err
	}
	used, err := t.reachOf(dir, m, m.Snapshots)
	if err != nil {
		return err
	}
	var failure error
	err = dir.WalkAll(func(name string, _ int64) error {
		if strings.Contains(path.Base(name), id) && !used.has(name) {
			failure = errors.Join(failure, dir.Remove(name))
		}
		return nil
	})
	return errors.Join(err, failure)
}
