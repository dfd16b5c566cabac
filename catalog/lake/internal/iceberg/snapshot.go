package iceberg

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/data/row"
)

// revision is a snapshot that a commit is making: its parent's files, less some, and some more.
type revision struct {
	*commit
	snapshot Snapshot
	parent   *Snapshot // or nil
	before   *contents // of the parent

	operation string
	added     []*entry
	removed   map[fileKey]*entry
	written   int // how many manifests
}

func (c *commit) newRevision(id int64) (_ *revision, err error) {
	s := &revision{commit: c, snapshot: Snapshot{ID: id, Sequence: c.base.LastSequence + 1, Time: c.at, SchemaID: c.schema.ID}}
	if s.parent, err = c.base.pick(tableformat.AsOf{}); err != nil {
		return nil, err
	}
	if s.parent != nil {
		s.snapshot.ParentID = s.parent.ID
	}
	s.before, err = c.table.contentsOf(openDir{c.dir, c.table.URI}, c.base, s.parent)
	return s, err
}

// finish writes the manifests and their list, and adds the snapshot to the metadata.
func (s *revision) finish() (err error) {
	var list [][]row.Value
	for _, content := range []int64{contentData, contentDeletes} {
		manifests, err := s.manifestsOf(content)
		if err != nil {
			return err
		}
		list = append(list, manifests...)
	}
	header := map[string]string{
		"snapshot-id": fmt.Sprint(s.snapshot.ID), "sequence-number": fmt.Sprint(s.snapshot.Sequence), "parent-snapshot-id": "null",
	}
	if s.parent != nil {
		header["parent-snapshot-id"] = fmt.Sprint(s.parent.ID)
	}
	data, err := encodeRecords("manifest_file", manifestListFields(), header, list)
	if err != nil {
		return err
	}
	if s.snapshot.ManifestList, err = s.write(fmt.Sprintf("snap-%d-%s.avro", s.snapshot.ID, s.id), data); err != nil {
		return err
	}
	s.snapshot.Summary = s.summary()
	return s.addSnapshot(s.snapshot)
}

// manifestsOf returns the records in the list of the manifests of one content, newest first.
func (s *revision) manifestsOf(content int64) (list [][]row.Value, _ error) {
	// A manifest that only tells what an earlier snapshot removed has had its use.
	older := slices.DeleteFunc(slices.Clone(s.before.manifests), func(mf *manifest) bool {
		return mf.content() != content || mf.has(idAddedFiles) && mf.has(idExistingFiles) && mf.files() == 0
	})
	for _, added := range s.addedBySpec(content) {
		spec := added[0].partition.spec
		merged := s.mergeCount(older, spec, len(added))
		own, err := s.writeManifest(content, spec, older[:merged], added)
		if err != nil {
			return nil, err
		}
		list, older = append(list, own), older[merged:]
	}
	for _, mf := range older {
		kept, err := s.carry(mf)
		if err != nil {
			return nil, err
		}
		list = append(list, kept)
	}
	return list, nil
}

func (s *revision) addedBySpec(content int64) (groups [][]*entry) {
	for _, e := range s.added {
		if min(e.content(), contentDeletes) != content {
			continue
		}
		at := slices.IndexFunc(groups, func(group []*entry) bool { return group[0].partition.spec == e.partition.spec })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], e)
	}
	return groups
}

// carry returns the record of one of the parent's manifests, which it writes again if that has a removed file.
func (s *revision) carry(mf *manifest) ([]row.Value, error) {
	if len(s.removed) > 0 {
		entries, err := mf.entries()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(entries, s.removes) {
			return s.writeManifest(mf.content(), mf.spec(), []*manifest{mf}, nil)
		}
	}
	return mf.as(manifestListFields())
}

func (s *revision) removes(e *entry) bool { return s.removed[e.key()] != nil }

// Every snapshot has a list of all its manifests, so the list must stay short. A commit's manifest
// takes in the newest ones when, with it, there are mergeWidth of about one size: an entry is then
// written again once for each power of mergeWidth.
const (
	mergeBits  = 3
	mergeWidth = 1 << mergeBits
	fullFiles  = 4096 // a manifest of so many files is merged no more
)

// tier returns the size of a manifest in powers of mergeWidth.
func tier(files int64) int { return (bits.Len64(uint64(files)) - 1) / mergeBits }

// mergeCount returns how many of the first manifests a new one of a spec takes in.
func (s *revision) mergeCount(manifests []*manifest, spec, added int) (count int) {
	leading := func(holds func(*manifest) bool) (n int) {
		for n < len(manifests) && manifests[n].spec() == spec && holds(manifests[n]) {
			n++
		}
		return n
	}
	if s.parent != nil && s.parent.Summary[engineName] == "" {
		// Those of miniyt's first release have no bounds, and records with names that Java cannot read.
		count = leading(func(mf *manifest) bool { return !mf.has(idPartitionBounds) })
	}
	limit := leading(func(*manifest) bool { return true })
	for files := int64(added); files < fullFiles; {
		end, total := count, files
		for ; end < limit && tier(manifests[end].files()) <= tier(files); end++ {
			total += manifests[end].files()
		}
		if end-count+1 < mergeWidth {
			break
		}
		count, files = end, total
	}
	return count
}

// summary counts what the snapshot adds and removes, under the names that Iceberg gives the counts.
func (s *revision) summary() map[string]string {
	added, removed := map[string]int64{}, map[string]int64{}
	for _, e := range s.added {
		e.count(added)
	}
	for _, e := range s.removed {
		e.count(removed)
	}
	summary := map[string]string{"operation": s.operation, engineName: "miniyt"}
	for name, taken := range map[string]string{
		"records": "deleted-", "data-files": "deleted-", "files-size": "removed-",
		"delete-files": "removed-", "position-deletes": "removed-", "equality-deletes": "removed-",
	} {
		if added[name] != 0 {
			summary["added-"+name] = strconv.FormatInt(added[name], 10)
		}
		if removed[name] != 0 {
			summary[taken+name] = strconv.FormatInt(removed[name], 10)
		}
		before := "0"
		if s.parent != nil {
			before = s.parent.Summary["total-"+name]
		}
		if total, err := strconv.ParseInt(before, 10, 64); err == nil {
			summary["total-"+name] = strconv.FormatInt(total+added[name]-removed[name], 10)
		}
	}
	return summary
}

func (e *entry) count(into map[string]int64) {
	into["files-size"] += e.size()
	switch e.content() {
	case contentData:
		into["data-files"]++
		into["records"] += e.rows()
	case contentPositions:
		into["delete-files"]++
		into["position-deletes"] += e.rows()
	default:
		into["delete-files"]++
		into["equality-deletes"] += e.rows()
	}
}
