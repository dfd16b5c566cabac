package iceberg

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// Commit adds the staged files as a snapshot, and returns its id. The caller holds the folder's lock.
func (a *appender) Commit(stage storage.Stage, files []fileset.Written, now time.Time) (int64, error) {
	if len(files) == 0 {
		return 0, a.table.Redefine(a.dir, now)
	}
	snapshotID, visible := 1+rand.Int64N(math.MaxInt64), false
	err := stage.Move()
	if err == nil {
		visible, err = a.table.commit(a.dir, stage.ID(), now, func(c *commit) error {
			if !sameJSON(c.definition, a.definition) {
				return errors.New("another writer changed the Iceberg schema or partitions meanwhile")
			}
			c.files = files
			return c.appendFiles(snapshotID)
		})
	}
	if visible {
		return snapshotID, err
	}
	for _, f := range files {
		_ = a.dir.Remove(f.Name) // no metadata names it, so a failure harms nothing
	}
	return 0, err
}

func (c *commit) appendFiles(snapshotID int64) error {
	m := c.base
	s := Snapshot{ID: snapshotID, Sequence: m.LastSequence + 1, Time: c.at, SchemaID: c.schema.ID}
	parent, err := m.pick(tableformat.AsOf{})
	if err != nil {
		return err
	}
	if parent != nil {
		s.ParentID = parent.ID
	}
	if s.ManifestList, err = c.writeManifestList(s, parent); err != nil {
		return err
	}
	s.Summary = c.summary(parent)
	return c.addSnapshot(s)
}

func (c *commit) totals() (rows, size int64) {
	for _, f := range c.files {
		rows, size = rows+f.Rows, size+f.Size
	}
	return rows, size
}

func (c *commit) summary(parent *Snapshot) map[string]string {
	rows, size := c.totals()
	summary := map[string]string{"operation": "append", engineName: "miniyt"}
	for name, added := range map[string]int64{"records": rows, "files-size": size, "data-files": int64(len(c.files))} {
		summary["added-"+name] = strconv.FormatInt(added, 10)
		if parent == nil {
			summary["total-"+name] = summary["added-"+name]
		} else if before, err := strconv.ParseInt(parent.Summary["total-"+name], 10, 64); err == nil {
			summary["total-"+name] = strconv.FormatInt(before+added, 10)
		}
	}
	return summary
}
