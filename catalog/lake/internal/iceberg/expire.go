package iceberg

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// Expire implements [tableformat.Editable].
func (t *Table) Expire(dir storage.Dir, policy tableformat.Retention, now time.Time) (snapshots int, unused []string, _ error) {
	visible, err := t.commit(dir, "", now, func(c *commit) error {
		if err := c.mayErase(); err != nil {
			return err
		}
		refs := len(c.base.Refs)
		keep, err := c.retained(policy, now.UnixMilli())
		if err != nil {
			return err
		}
		var kept, expired []Snapshot
		var ids []int64
		for _, s := range c.base.Snapshots {
			if keep[s.ID] || policy.InUse(s.ID) {
				kept = append(kept, s)
			} else {
				expired, ids = append(expired, s), append(ids, s.ID)
			}
		}
		if len(expired) == 0 && len(c.base.Refs) == refs {
			return errUnchanged
		}
		snapshots = len(expired)
		if unused, err = c.onlyIn(expired, kept); err != nil {
			return err
		}
		return c.base.removeSnapshots(ids...)
	})
	if !visible || err != nil { // no file may go until the commit is sure to outlast a crash
		return 0, nil, err
	}
	return snapshots, unused, nil
}

// onlyIn returns the files that the expired snapshots have and the kept ones lack.
func (c *commit) onlyIn(expired, kept []Snapshot) (unused []string, _ error) {
	all, err := c.table.reachOf(c.dir, c.base, kept)
	if err != nil {
		return nil, err
	}
	needed := maps.Clone(all.names)
	for i := range expired {
		// One that has lost a manifest can still expire. What that listed is left as orphans.
		if err := all.addSnapshots(expired[i : i+1]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for key, name := range all.names {
		if needed[key] == "" {
			unused = append(unused, name)
		}
	}
	slices.Sort(unused)
	return unused, nil
}

// retention is a policy with its defaults. Times are in milliseconds.
type retention struct{ since, last, refAge int64 }

func (a *appender) retentionOf(policy tableformat.Retention, now int64) (r retention, err error) {
	number := func(name string, usual int64) int64 {
		n, bad := strconv.ParseInt(cmp.Or(a.property(name), fmt.Sprint(usual)), 10, 64)
		if bad != nil || n < 0 {
			err = fmt.Errorf("the table property %s must be a number that is not negative", name)
		}
		return n
	}
	const usualAge = 5 * 24 * time.Hour
	r.since = now - number("history.expire.max-snapshot-age-ms", usualAge.Milliseconds())
	r.last = cmp.Or(int64(policy.Last), number("history.expire.min-snapshots-to-keep", 1))
	r.refAge = number("history.expire.max-ref-age-ms", math.MaxInt64)
	if !policy.Since.IsZero() {
		r.since = policy.Since.UnixMilli()
	}
	return r, err
}

// retained removes the refs that are past their age, and returns the snapshots that stay.
func (c *commit) retained(policy tableformat.Retention, now int64) (map[int64]bool, error) {
	usual, err := c.retentionOf(policy, now)
	if err != nil {
		return nil, err
	}
	m := c.base
	byID := map[int64]*Snapshot{}
	for i := range m.Snapshots {
		byID[m.Snapshots[i].ID] = &m.Snapshots[i]
	}
	refs := map[string]ref{mainBranch: {SnapshotID: m.CurrentSnapshot}}
	maps.Copy(refs, m.Refs)
	keep, onBranch := map[int64]bool{}, map[int64]bool{}
	for name, r := range refs {
		head, own := byID[r.SnapshotID], usual.of(r, now)
		if head != nil && name != mainBranch && now-head.Time > own.refAge {
			if err := m.removeRef(name); err != nil {
				return nil, err
			}
			continue
		}
		keep[r.SnapshotID] = true
		recent := true
		for s, n := head, 0; s != nil && r.Type != "tag" && n < len(byID); s, n = byID[s.ParentID], n+1 {
			recent = recent && (int64(n) < own.last || s.Time >= own.since)
			keep[s.ID] = keep[s.ID] || recent
			onBranch[s.ID] = true
		}
	}
	for id, s := range byID {
		if !onBranch[id] && s.Time >= usual.since {
			keep[id] = true
		}
	}
	return keep, nil
}

// of returns the retention of a ref, which may have its own.
func (usual retention) of(r ref, now int64) retention {
	if r.MaxSnapshotAge != nil {
		usual.since = now - *r.MaxSnapshotAge
	}
	if r.MinSnapshots != nil {
		usual.last = int64(*r.MinSnapshots)
	}
	if r.MaxRefAge != nil {
		usual.refAge = *r.MaxRefAge
	}
	return usual
}
