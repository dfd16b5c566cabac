package iceberg

import (
	"fmt"
	"io"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// The ids of the fields of manifest lists and manifests that are read.
const (
	idManifestPath     = 500
	idSpec             = 502
	idManifestContent  = 517
	idManifestSequence = 515
	idAddedSnapshot    = 503
	idAddedFiles       = 504
	idExistingFiles    = 505
	idPartitionBounds  = 507

	idStatus       = 0
	idSnapshot     = 1
	idSequence     = 3
	idFileSequence = 4
	idDataFile     = 2
	idContent      = 134
	idFilePath     = 100
	idFileFormat   = 101
	idPartition    = 102
	idRecordCount  = 103
	idFileSize     = 104

	statusExisting = 0
	statusAdded    = 1
	statusDeleted  = 2
)

func required(id int, name string, t schema.Type, parts ...field.Field) field.Field {
	return field.Field{ID: id, Name: name, Type: t, Parts: parts}
}

func optional(id int, name string, t schema.Type, parts ...field.Field) field.Field {
	return field.Field{ID: id, Name: name, Type: t, Parts: parts, Nullable: true}
}

const (
	typeInt  = schema.TypeInt32
	typeLong = schema.TypeInt64
)

func manifestListFields() []field.Field {
	return []field.Field{
		required(idManifestPath, "manifest_path", schema.TypeString), required(501, "manifest_length", typeLong),
		required(idSpec, "partition_spec_id", typeInt), required(idManifestContent, "content", typeInt),
		required(idManifestSequence, "sequence_number", typeLong), required(516, "min_sequence_number", typeLong),
		required(idAddedSnapshot, "added_snapshot_id", typeLong), required(idAddedFiles, "added_files_count", typeInt),
		required(idExistingFiles, "existing_files_count", typeInt), required(506, "deleted_files_count", typeInt),
		required(512, "added_rows_count", typeLong), required(513, "existing_rows_count", typeLong), required(514, "deleted_rows_count", typeLong),
		optional(idPartitionBounds, "partitions", field.List, required(508, "element", field.Struct,
			required(509, "contains_null", schema.TypeBoolean), optional(518, "contains_nan", schema.TypeBoolean),
			optional(510, "lower_bound", schema.TypeBytes), optional(511, "upper_bound", schema.TypeBytes))),
	}
}

func manifestFields(partition []field.Field) []field.Field {
	return []field.Field{
		required(idStatus, "status", typeInt), optional(idSnapshot, "snapshot_id", typeLong),
		optional(idSequence, "sequence_number", typeLong), optional(idFileSequence, "file_sequence_number", typeLong),
		required(idDataFile, "data_file", field.Struct,
			required(idContent, "content", typeInt), required(idFilePath, "file_path", schema.TypeString),
			required(idFileFormat, "file_format", schema.TypeString), required(idPartition, "partition", field.Struct, partition...),
			required(idRecordCount, "record_count", typeLong), required(idFileSize, "file_size_in_bytes", typeLong)),
	}
}

// record is a struct whose members go by id.
type record struct {
	fields []field.Field
	values []row.Value
}

// get returns a member, which is null if the record lacks it.
func (r record) get(id int) (*field.Field, row.Value) {
	if i := slices.IndexFunc(r.fields, func(f field.Field) bool { return f.ID == id }); i >= 0 {
		return &r.fields[i], r.values[i]
	}
	return &field.Missing, row.Value{}
}

func (r record) int(id int) int64 {
	_, v := r.get(id)
	return v.Int64()
}

func (r record) string(id int) string {
	_, v := r.get(id)
	return v.Bytes()
}

func (r record) record(id int) (record, error) {
	f, v := r.get(id)
	if f.Type != field.Struct {
		return record{}, fmt.Errorf("it has no record with the field id %d", id)
	}
	values, err := f.Split(v)
	return record{f.Parts, values}, err
}

// as returns the values of other fields.
func (r record) as(fields []field.Field) ([]row.Value, error) {
	to := &field.Field{Type: field.Struct, Parts: fields}
	convert, err := field.Convert(&field.Field{Type: field.Struct, Parts: r.fields}, to)
	if convert == nil {
		return slices.Clone(r.values), err
	}
	v, err := convert(field.Join(r.values...))
	if err != nil {
		return nil, err
	}
	return to.Split(v)
}

// readRecords visits the records of an Avro file that metadata names.
func (t *Table) readRecords(dir storage.Dir, m *metadata, uri string, visit func(record) error) error {
	name, err := t.resolve(m, uri)
	if err != nil {
		return err
	}
	file, size, err := dir.OpenRegular(name)
	if err != nil {
		return err
	}
	defer file.Close()
	in, err := avro.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer in.Close()
	r, all := record{in.Fields(), make([]row.Value, len(in.Fields()))}, make([]int, len(in.Fields()))
	for i := range all {
		all[i] = i
	}
	for {
		if err := in.ReadRow(all, r.values); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := visit(r); err != nil {
			return err
		}
	}
}

func encodeRecords(name string, fields []field.Field, header map[string]string, records [][]row.Value) ([]byte, error) {
	header["format-version"] = "2"
	return avro.EncodeManifest(name, fields, header, records)
}
