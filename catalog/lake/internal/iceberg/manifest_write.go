package iceberg

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
)

// specOf returns the fields of a spec, which may be one that the commit adds.
func (c *commit) specOf(id int) []specField {
	if id == c.spec.ID {
		return c.spec.Fields
	}
	return append([]specField{}, c.base.specFields(id)...)
}

// partitionOf returns the fields of the partitions of a spec, with their types in the commit's schema.
func (c *commit) partitionOf(spec int) []field.Field {
	next := metadata{Schemas: append(slices.Clone(c.base.Schemas), c.schema), CurrentSchema: c.schema.ID}
	return next.tupleFields(c.specOf(spec))
}

// manifestWriter gathers the entries of a manifest.
type manifestWriter struct {
	partition, dataFile []field.Field

	tuples      [][]row.Value
	records     [][]row.Value
	files, rows [3]int64 // by status
	minSequence int64
}

// writeManifest writes the entries of some of the parent's manifests, and then new ones. It returns its record in the list.
func (s *revision) writeManifest(content int64, spec int, merged []*manifest, added []*entry) ([]row.Value, error) {
	w := &manifestWriter{partition: s.partitionOf(spec), minSequence: s.snapshot.Sequence}
	w.dataFile = dataFileFields(w.partition)
	for _, f := range w.partition {
		if f.Type == typeOpaque || f.Subtype.Binary() {
			return nil, fmt.Errorf("the Iceberg partition field %s has a type or a transform that cannot be written", f.Name)
		}
	}
	for _, mf := range slices.Backward(merged) {
		if err := s.keep(w, mf); err != nil {
			return nil, err
		}
	}
	for _, e := range added {
		if err := w.add(statusAdded, e.snapshot, e); err != nil {
			return nil, err
		}
	}
	data, err := encodeRecords("manifest_entry", manifestFields(w.partition), map[string]string{
		"schema": string(toJSON(s.schemaWith(spec))), "content": []string{"data", "deletes"}[content],
		"schema-id":      strconv.Itoa(s.schemaWith(spec).ID),
		"partition-spec": string(toJSON(s.specOf(spec))), "partition-spec-id": strconv.Itoa(spec),
	}, w.records)
	if err != nil {
		return nil, err
	}
	uri, err := s.write(fmt.Sprintf("%s-m%d.avro", s.id, s.written), data)
	s.written++
	return []row.Value{
		row.String(uri), row.Int64(int64(len(data))), row.Int64(int64(spec)), row.Int64(content),
		row.Int64(s.snapshot.Sequence), row.Int64(w.minSequence), row.Int64(s.snapshot.ID),
		row.Int64(w.files[statusAdded]), row.Int64(w.files[statusExisting]), row.Int64(w.files[statusDeleted]),
		row.Int64(w.rows[statusAdded]), row.Int64(w.rows[statusExisting]), row.Int64(w.rows[statusDeleted]),
		summarise(w.partition, w.tuples), {},
	}, err
}

// schemaWith returns the newest schema that has every column of a spec, as the header of a manifest must.
func (c *commit) schemaWith(spec int) tableSchema {
	for _, s := range slices.Backward(append(slices.Clone(c.base.Schemas), c.schema)) {
		if !slices.ContainsFunc(c.specOf(spec), func(sf specField) bool { return pathIn(s.Fields, sf.SourceID) == nil }) {
			return s
		}
	}
	return c.schema
}

// keep adds the files of an older manifest. Those that the snapshot removes are marked so, which is how other
// writers learn that their own commits conflict with it.
func (s *revision) keep(w *manifestWriter, mf *manifest) error {
	entries, err := mf.entries()
	for i := 0; err == nil && i < len(entries); i++ {
		if e := entries[i]; s.removes(e) {
			err = w.add(statusDeleted, s.snapshot.ID, e)
		} else {
			err = w.add(statusExisting, e.snapshot, e)
		}
	}
	return err
}

func (w *manifestWriter) add(status, snapshotID int64, e *entry) error {
	tuple, err := e.tuple.as(w.partition)
	if err != nil {
		return err
	}
	given := record{slices.Clone(e.fields), slices.Clone(e.values)}
	at := slices.IndexFunc(given.fields, func(f field.Field) bool { return f.ID == idPartition })
	given.fields[at].Parts, given.values[at] = w.partition, field.Join(tuple...)
	values, err := given.as(w.dataFile)
	if err != nil {
		return err
	}
	sequence, fileSequence := row.Int64(e.sequence), row.Int64(e.fileSequence)
	if status == statusAdded { // they are inherited
		sequence, fileSequence = row.Value{}, row.Value{}
	}
	if status != statusDeleted {
		w.minSequence = min(w.minSequence, e.sequence)
	}
	w.records = append(w.records, []row.Value{row.Int64(status), row.Int64(snapshotID), sequence, fileSequence, field.Join(values...)})
	w.tuples = append(w.tuples, tuple)
	w.files[status]++
	w.rows[status] += e.rows()
	return nil
}
