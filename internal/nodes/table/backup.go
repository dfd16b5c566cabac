package table

import (
	"maps"
	"slices"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/nodes"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
)

// manifestEntry is one table of a manifest.
type manifestEntry struct {
	source      *dynamic.Table
	destination string
}

// CreateTableBackup serves create_table_backup. It is one commit, so all copies are of one moment.
func (sv *Service) CreateTableBackup(s *tree.Session, cmd *command.CreateTableBackup) error {
	entries, err := resolveManifest(s, cmd.Manifest)
	if err != nil {
		return err
	}
	options := &yt.CopyNodeOptions{Force: cmd.Force, PreserveAccount: &cmd.PreserveAccount}
	for _, entry := range entries {
		if err := entry.source.BackUp(s.Writer(), func() error { return entry.clone(s, options) }); err != nil {
			return err
		}
	}
	return sv.cloneReplicas(s, entries, false)
}

// RestoreTableBackup serves restore_table_backup.
func (sv *Service) RestoreTableBackup(s *tree.Session, cmd *command.RestoreTableBackup) error {
	entries, err := resolveManifest(s, cmd.Manifest)
	if err != nil {
		return err
	}
	options := &yt.CopyNodeOptions{Force: cmd.Force, PreserveAccount: &cmd.PreserveAccount}
	for _, entry := range entries {
		if err := entry.source.Restore(s.Writer(), func() error { return entry.clone(s, options) }); err != nil {
			return err
		}
	}
	if err := sv.cloneReplicas(s, entries, cmd.EnableReplicas); err != nil || !cmd.Mount {
		return err
	}
	for _, entry := range entries {
		if err := sv.mountAs(s, entry.destination, entry.source.Backup.States); err != nil {
			return err
		}
	}
	return nil
}

func (sv *Service) cloneReplicas(s *tree.Session, entries []manifestEntry, enabled bool) error {
	all := make([]dynamic.Cloned, len(entries))
	for i, entry := range entries {
		node, err := s.Resolve(entry.destination)
		if err != nil {
			return err
		}
		all[i] = dynamic.Cloned{Source: entry.source, Copy: node.ID()}
	}
	return sv.CloneReplicas(s.Writer(), all, enabled)
}

func (e manifestEntry) clone(s *tree.Session, options *yt.CopyNodeOptions) error {
	_, err := s.Copy("#"+e.source.ID.String(), e.destination, options)
	return err
}

// mountAs gives the tablets of an unmounted table their states, a run of equal ones at a time.
func (sv *Service) mountAs(s *tree.Session, path string, states []string) error {
	first := 0
	for last, state := range states {
		if last+1 < len(states) && states[last+1] == state {
			continue
		}
		mount := &command.MountTable{}
		mount.Tablets = command.Tablets{Path: command.PathOf(ypath.Path(path)), First: new(first), Last: new(last)}
		mount.Freeze = state == yt.TabletFrozen
		first = last + 1
		if state == yt.TabletUnmounted {
			continue
		}
		if err := sv.MountTable(s, mount); err != nil {
			return err
		}
	}
	return nil
}

// resolveManifest checks a manifest whole, since one entry must not replace the table of another.
func resolveManifest(s *tree.Session, manifest yt.BackupManifest) (entries []manifestEntry, err error) {
	if len(manifest.Clusters) == 0 {
		return nil, errs.MissingParameter("manifest/clusters")
	}
	sources, destinations := map[guid.GUID]bool{}, map[string]bool{}
	for _, cluster := range slices.Sorted(maps.Keys(manifest.Clusters)) {
		if !nodes.ClustersOf(s).IsLocal(s, cluster) {
			return nil, errs.Generic("miniyt backs up only its own tables, and %.256q is another cluster", cluster)
		}
		for _, listed := range manifest.Clusters[cluster] {
			entry, err := resolveManifestEntry(s, listed)
			switch {
			case err != nil:
				return nil, err
			case sources[entry.source.ID]:
				return nil, errs.Generic("Duplicate table %s in backup manifest", listed.SourcePath)
			case destinations[entry.destination]:
				return nil, errs.Generic("Duplicate destination %s in backup manifest", listed.DestinationPath)
			}
			sources[entry.source.ID], destinations[entry.destination] = true, true
			entries = append(entries, entry)
		}
	}
	for _, entry := range entries {
		if old, err := s.Resolve(entry.destination); err == nil && sources[old.ID()] {
			return nil, errs.Generic("Destination %s is also a source in the backup manifest", entry.destination)
		}
	}
	return entries, nil
}

func resolveManifestEntry(s *tree.Session, listed yt.TableBackupManifest) (entry manifestEntry, err error) {
	if !slices.Contains([]string{"", "exact", "at_least", "at_most"}, listed.OrderedMode) {
		return entry, errs.Generic(`"ordered_mode" must be "exact", "at_least" or "at_most", not %.64q`, listed.OrderedMode)
	}
	source, err := command.PathOf(listed.SourcePath).Plain()
	if err != nil {
		return entry, err
	}
	if entry.destination, err = command.PathOf(listed.DestinationPath).Plain(); err != nil {
		return entry, err
	}
	entry.source, _, err = findDynamic(s, source, tree.Read)
	return entry, err
}

func backupState(_ *tree.Session, v *dynamic.View) any {
	if v.Backup == nil {
		return "none"
	}
	return "backup_completed"
}

func backupCheckpoint(_ *tree.Session, v *dynamic.View) any {
	if v.Backup == nil {
		return nil
	}
	return uint64(v.Backup.Checkpoint)
}
