package iceberg

import (
	"cmp"
	"fmt"
	"math/bits"
	"path"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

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

func filesOf(manifest record) int64 {
	return manifest.int(idAddedFiles) + manifest.int(idExistingFiles)
}

// mergeable reports whether a manifest is like the commit's own. Other writers give theirs bounds of
// the partitions, and statistics that a merge would drop.
func (c *commit) mergeable(manifest record) bool {
	_, bounds := manifest.get(idPartitionBounds)
	return bounds.IsNull() && manifest.int(idManifestContent) == 0 && manifest.int(idSpec) == int64(c.spec.ID)
}

// mergeCount returns how many of the first manifests the commit's own takes in.
func (c *commit) mergeCount(manifests []record, parent *Snapshot) (count int) {
	limit := slices.IndexFunc(manifests, func(m record) bool { return !c.mergeable(m) })
	if limit < 0 {
		limit = len(manifests)
	}
	if parent != nil && parent.Summary[engineName] == "" {
		return limit // their records may have names that Java cannot read
	}
	for files := int64(len(c.files)); files < fullFiles; {
		end, total := count, files
		for ; end < limit && tier(filesOf(manifests[end])) <= tier(files); end++ {
			total += filesOf(manifests[end])
		}
		if end-count+1 < mergeWidth {
			break
		}
		count, files = end, total
	}
	return count
}

// manifest is one that is being made.
type manifest struct {
	entries                   [][]row.Value
	existingRows, minSequence int64
}

// keep adds the files of an older manifest, with the snapshot and the sequence numbers that they had.
func (c *commit) keep(into *manifest, old record) error {
	fields := manifestFields(c.tuple)
	return c.table.readRecords(c.dir, c.base, old.string(idManifestPath), func(entry record) error {
		if entry.int(idStatus) == statusDeleted {
			return nil
		}
		values, err := entry.as(fields)
		if err != nil {
			return err
		}
		kept := record{fields, values}
		data, err := kept.record(idDataFile)
		own := func(id, inherited int) row.Value {
			_, v := kept.get(id)
			return cmp.Or(v, row.Int64(old.int(inherited)))
		}
		_, file := kept.get(idDataFile)
		sequence := own(idSequence, idManifestSequence)
		into.entries = append(into.entries, []row.Value{
			row.Int64(statusExisting), own(idSnapshot, idAddedSnapshot), sequence, own(idFileSequence, idManifestSequence), file,
		})
		into.existingRows += data.int(idRecordCount)
		into.minSequence = min(into.minSequence, sequence.Int64())
		return err
	})
}

// writeManifest writes the commit's files after those of the merged manifests, and returns its record in the list.
func (c *commit) writeManifest(s Snapshot, merged []record) ([]row.Value, error) {
	m := &manifest{minSequence: s.Sequence}
	for _, old := range slices.Backward(merged) {
		if err := c.keep(m, old); err != nil {
			return nil, err
		}
	}
	existing := len(m.entries)
	none, zero := row.Value{}, row.Int64(0)
	for _, f := range c.files {
		file := field.Join(zero, row.String(c.uri(f.Name)), row.String("PARQUET"), field.Join(f.Tuple...),
			row.Int64(f.Rows), row.Int64(f.Size))
		m.entries = append(m.entries, []row.Value{row.Int64(statusAdded), row.Int64(s.ID), none, none, file})
	}
	data, err := encodeRecords("manifest_entry", manifestFields(c.tuple), map[string]string{
		"schema": string(toJSON(c.schema)), "schema-id": strconv.Itoa(c.schema.ID), "content": "data",
		"partition-spec": string(toJSON(c.spec.Fields)), "partition-spec-id": strconv.Itoa(c.spec.ID),
	}, m.entries)
	if err != nil {
		return nil, err
	}
	uri, err := c.write(c.id+"-m0.avro", data)
	rows, _ := c.totals()
	return []row.Value{
		row.String(uri), row.Int64(int64(len(data))), row.Int64(int64(c.spec.ID)), zero,
		row.Int64(s.Sequence), row.Int64(m.minSequence), row.Int64(s.ID),
		row.Int64(int64(len(c.files))), row.Int64(int64(existing)), zero, row.Int64(rows), row.Int64(m.existingRows), zero, none,
	}, err
}

// manifestsOf returns the manifests of a snapshot, which may be nil, with the fields that a commit writes.
func (c *commit) manifestsOf(s *Snapshot) (manifests []record, err error) {
	if s == nil {
		return nil, nil
	}
	fields := manifestListFields()
	err = c.table.readRecords(c.dir, c.base, s.ManifestList, func(r record) error {
		values, err := r.as(fields)
		manifests = append(manifests, record{fields, values})
		return err
	})
	if err == nil && len(manifests) == 0 && cmp.Or(s.Summary[totalRecords], "0") != "0" {
		err = fmt.Errorf("%s is damaged: it lists no manifest", path.Base(s.ManifestList))
	}
	return manifests, err
}

func (c *commit) writeManifestList(s Snapshot, parent *Snapshot) (string, error) {
	older, err := c.manifestsOf(parent)
	if err != nil {
		return "", err
	}
	merged := c.mergeCount(older, parent)
	own, err := c.writeManifest(s, older[:merged])
	if err != nil {
		return "", err
	}
	manifests := [][]row.Value{own}
	for _, m := range older[merged:] {
		manifests = append(manifests, m.values)
	}
	header := map[string]string{
		"snapshot-id": fmt.Sprint(s.ID), "sequence-number": fmt.Sprint(s.Sequence), "parent-snapshot-id": "null",
	}
	if parent != nil {
		header["parent-snapshot-id"] = fmt.Sprint(parent.ID)
	}
	data, err := encodeRecords("manifest_file", manifestListFields(), header, manifests)
	if err != nil {
		return "", err
	}
	return c.write(fmt.Sprintf("snap-%d-%s.avro", s.ID, c.id), data)
}
