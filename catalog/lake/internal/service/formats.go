package service

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/hive"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
)

// describe returns a table in its format. It is the one place that knows which formats there are.
// Before [Service.prepare], the result has no columns.
func (t *table) describe() (tableformat.Table, error) {
	if t.Table.Storage == nil {
		return nil, errors.New("the definition has no storage")
	}
	switch t.Table.Storage.DataLakeType {
	case catalog.Iceberg:
		return t.asIceberg(), nil
	case catalog.Hudi:
		return t.asHudi()
	case catalog.DeltaLake:
		return t.asDelta(), nil
	}
	if !hive.Supports(t.Table.Storage.Format) {
		return nil, fmt.Errorf("%s data cannot be read or written", t.Table.Storage.Format)
	}
	stored := min(len(t.Table.Columns), len(t.fields))
	return &hive.Table{
		Columns: t.fields[:stored], Keys: t.fields[stored:], Properties: t.Table.Properties, Storage: t.Table.Storage,
	}, nil
}

// log returns nil for a table that is whatever files its folder has.
func (t *table) log() tableformat.Log {
	format := t.format
	if format == nil {
		format, _ = t.describe() // one that cannot be read is judged by its listing
	}
	log, _ := format.(tableformat.Log)
	return log
}

func (t *table) asIceberg() *iceberg.Table {
	it := &iceberg.Table{
		ID: t.ID, Columns: t.fields, PrimaryKey: t.Table.PrimaryKey,
		Properties: t.Table.Properties, MetadataURI: t.Table.Properties["metadata_location"],
		LossAccepted: t.Table.Properties[recountProperty] != "",
	}
	if t.folder != nil {
		it.URI = t.folder.URI()
	}
	for _, p := range t.Table.Partitions {
		transform := iceberg.Transform{Name: cmp.Or(string(p.Function), "identity")}
		if p.Function == catalog.Bucket || p.Function == catalog.Truncate {
			transform.Parameter = int64(p.FunctionParameter)
		}
		it.Partitions = append(it.Partitions, iceberg.Partition{Column: p.Name, Transform: transform})
	}
	return it
}
