package iceberg

import (
	"fmt"
	"io"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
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
	idAddedRows        = 512
	idExistingRows     = 513
	idPartitionBounds  = 507
	idContainsNull     = 509
	idContainsNaN      = 518
	idLowerBound       = 510
	idUpperBound       = 511
	idManifestKey      = 519

	idStatus       = 0
	idSnapshot     = 1
	idSequence     = 3
	idFileSequence = 4
	idDataFile     = 2

	idContent       = 134
	idFilePath      = 100
	idFileFormat    = 101
	idPartition     = 102
	idRecordCount   = 103
	idFileSize      = 104
	idColumnSizes   = 108
	idValueCounts   = 109
	idNullCounts    = 110
	idNaNCounts     = 137
	idLowerBounds   = 125
	idUpperBounds   = 128
	idFileKey       = 131
	idEqualityIDs   = 135
	idReferenced    = 143
	idContentOffset = 144
	idContentSize   = 145
)

// What a snapshot has done to the file of an entry.
const (
	statusExisting = 0
	statusAdded    = 1
	statusDeleted  = 2
)

// What a file holds. A manifest lists data, or else deletes of both kinds.
const (
	contentData      = 0
	contentPositions = 1
	contentEquality  = 2
	contentDeletes   = 1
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

// sinceVersion2 is a required field that is 0 in a file of version 1.
func sinceVersion2(id int, name string, t schema.Type) field.Field {
	return field.Field{ID: id, Name: name, Type: t, Default: row.Int64(0)}
}

// byColumn is a map from the ids of columns. The id of its value follows that of its key.
func byColumn(id int, name string, keyID int, value schema.Type) field.Field {
	return optional(id, name, field.Map, required(keyID, "key", typeInt), required(keyID+1, "value", value))
}

func manifestListFields() []field.Field {
	return []field.Field{
		required(idManifestPath, "manifest_path", schema.TypeString),
		required(501, "manifest_length", typeLong),
		required(idSpec, "partition_spec_id", typeInt),
		sinceVersion2(idManifestContent, "content", typeInt),
		sinceVersion2(idManifestSequence, "sequence_number", typeLong),
		sinceVersion2(516, "min_sequence_number", typeLong),
		required(idAddedSnapshot, "added_snapshot_id", typeLong),
		required(idAddedFiles, "added_files_count", typeInt),
		required(idExistingFiles, "existing_files_count", typeInt),
		required(506, "deleted_files_count", typeInt),
		required(idAddedRows, "added_rows_count", typeLong),
		required(idExistingRows, "existing_rows_count", typeLong),
		required(514, "deleted_rows_count", typeLong),
		optional(idPartitionBounds, "partitions", field.List, required(508, "element", field.Struct,
			required(idContainsNull, "contains_null", schema.TypeBoolean), optional(idContainsNaN, "contains_nan", schema.TypeBoolean),
			optional(idLowerBound, "lower_bound", schema.TypeBytes), optional(idUpperBound, "upper_bound", schema.TypeBytes))),
		optional(idManifestKey, "key_metadata", schema.TypeBytes),
	}
}

// dataFileFields are all that version 2 has, so an entry that is written again loses nothing.
func dataFileFields(partition []field.Field) []field.Field {
	return []field.Field{
		sinceVersion2(idContent, "content", typeInt),
		required(idFilePath, "file_path", schema.TypeString),
		required(idFileFormat, "file_format", schema.TypeString),
		required(idPartition, "partition", field.Struct, partition...),
		required(idRecordCount, "record_count", typeLong),
		required(idFileSize, "file_size_in_bytes", typeLong),
		byColumn(idColumnSizes, "column_sizes", 117, typeLong),
		byColumn(idValueCounts, "value_counts", 119, typeLong),
		byColumn(idNullCounts, "null_value_counts", 121, typeLong),
		byColumn(idNaNCounts, "nan_value_counts", 138, typeLong),
		byColumn(idLowerBounds, "lower_bounds", 126, schema.TypeBytes),
		byColumn(idUpperBounds, "upper_bounds", 129, schema.TypeBytes),
		optional(idFileKey, "key_metadata", schema.TypeBytes),
		optional(132, "split_offsets", field.List, required(133, "element", typeLong)),
		optional(idEqualityIDs, "equality_ids", field.List, required(136, "element", typeInt)),
		optional(140, "sort_order_id", typeInt),
		optional(idReferenced, "referenced_data_file", schema.TypeString),
	}
}

func manifestFields(partition []field.Field) []field.Field {
	return []field.Field{
		required(idStatus, "status", typeInt), optional(idSnapshot, "snapshot_id", typeLong),
		optional(idSequence, "sequence_number", typeLong), optional(idFileSequence, "file_sequence_number", typeLong),
		required(idDataFile, "data_file", field.Struct, dataFileFields(partition)...),
	}
}

// record is a struct whose members go by id.
type record struct {
	fields []field.Field
	values []row.Value
}

// newRecord returns a record with the members of these ids. The others are null.
func newRecord(fields []field.Field, members map[int]row.Value) record {
	values := make([]row.Value, len(fields))
	for i := range fields {
		values[i] = members[fields[i].ID]
	}
	return record{fields, values}
}

// get returns a member, which is null if the record lacks it.
func (r record) get(id int) (*field.Field, row.Value) {
	if i := slices.IndexFunc(r.fields, func(f field.Field) bool { return f.ID == id }); i >= 0 {
		return &r.fields[i], r.values[i]
	}
	return &field.Missing, row.Value{}
}

func (r record) value(id int) row.Value {
	_, v := r.get(id)
	return v
}

func (r record) int(id int) int64     { return r.value(id).Int64() }
func (r record) string(id int) string { return r.value(id).Bytes() }
func (r record) has(id int) bool      { return !r.value(id).IsNull() }

// list returns the items of a member, and none if it is no list.
func (r record) list(id int) []row.Value {
	items, _ := row.AppendItems(nil, r.value(id))
	return items
}

// ofColumn returns what a map by column has for one, or null.
func (r record) ofColumn(id, column int) row.Value {
	var room [2]row.Value
	for _, item := range r.list(id) {
		if pair, _ := row.AppendItems(room[:0], item); len(pair) == 2 && pair[0] == row.Int64(int64(column)) {
			return pair[1]
		}
	}
	return row.Value{}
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

// openDir is an open folder as a source of files.
type openDir struct {
	storage.Dir
	uri string
}

func (d openDir) URI() string { return d.uri }

func (d openDir) OpenFile(name string) (storage.File, int64, error) { return d.OpenRegular(name) }

// readRecords visits the records of an Avro file that metadata names.
func (t *Table) readRecords(from fileset.Source, m *metadata, uri string, visit func(record) error) error {
	name, err := t.resolve(m, uri)
	if err != nil {
		return err
	}
	file, size, err := from.OpenFile(name)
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
		if err := visit(record{r.fields, slices.Clone(r.values)}); err != nil {
			return err
		}
	}
}

func encodeRecords(name string, fields []field.Field, header map[string]string, records [][]row.Value) ([]byte, error) {
	header["format-version"] = "2"
	return avro.EncodeManifest(name, fields, header, records)
}
