package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/catalog/lake/internal/avroio"
	"github.com/miniyt/miniyt/catalog/lake/internal/disk"
	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/hive"
	"github.com/miniyt/miniyt/catalog/lake/internal/iceberg"
	"github.com/miniyt/miniyt/catalog/lake/internal/textio"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/field"
	"github.com/miniyt/miniyt/internal/parquetio"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// caller is the lake as one user sees it, perhaps in a transaction.
type caller struct {
	*Service
	user string
	tx   *yt.TransactionOptions
}

func (c caller) client(user string) *client.Client {
	return client.New(command.DriverFunc(func(ctx context.Context, cmd command.Command) error {
		if c.tx != nil {
			command.SetGroup(cmd, c.tx)
		}
		return c.host.Driver.Do(ctx, cmd)
	}), user)
}

// SplitName returns the two parts of "database.table". A bare table is in the database "default".
func SplitName(name string) (database, table string) {
	if database, table, ok := strings.Cut(name, "."); ok {
		return database, table
	}
	return "default", name
}

// table is one version of a table that can have data.
type table struct {
	stored.Record[catalog.Table]
	node   ypath.Path
	folder disk.Folder
	fields []field.Field // with the Hive partitions last
}

// definition reads a table's record, which takes the permission to read its node.
func (c caller) definition(ctx context.Context, name string) (*table, error) {
	database, name := SplitName(name)
	t := &table{node: stored.Databases(catalog.DefaultRoot).ChildKey(strings.ToLower(database)).ChildKey(strings.ToLower(name))}
	cypress := c.client(c.user)
	if err := cypress.GetNode(ctx, t.node.Attr(stored.Attribute), &t.Record, nil); err != nil {
		_, reason := catalog.New(cypress).GetTable(ctx, database, name, nil)
		return nil, cmp.Or(reason, err)
	}
	return t, nil
}

// open returns a table whose data the caller may read or write, or says why not.
func (c caller) open(ctx context.Context, name string, use yt.Permission) (*table, error) {
	t, err := c.definition(ctx, name)
	if err != nil {
		return nil, err
	}
	switch s := t.Table.Storage; {
	case s == nil || t.Table.Type != catalog.Managed && t.Table.Type != catalog.External:
		return nil, fmt.Errorf("a %s table is metadata only", t.Table.Type)
	case s.DataLakeType == catalog.Hudi:
		return nil, errors.New("Hudi data cannot be read or written")
	case s.DataLakeType == catalog.DeltaLake:
		return nil, errors.New("Delta Lake data cannot be read or written")
	case !t.isIceberg() && (s.Format == catalog.ORC || s.Format == catalog.RCFile):
		return nil, fmt.Errorf("%s data cannot be read or written", s.Format)
	}
	if t.fields, err = fieldsOf(&t.Table); err != nil {
		return nil, err
	}
	if t.folder, err = c.space.Locate(t.Folder); err != nil {
		return nil, err
	}
	if err := c.authorize(ctx, t, use); err != nil {
		return nil, err
	}
	return t, c.makeFresh(ctx, t.Folder)
}

func (t *table) isIceberg() bool {
	return t.Table.Storage != nil && t.Table.Storage.DataLakeType == catalog.Iceberg
}

func (t *table) iceberg() *iceberg.Table {
	it := &iceberg.Table{ID: t.ID, URI: t.folder.URI, Columns: t.fields, PrimaryKey: t.Table.PrimaryKey, MetadataURI: t.Table.Properties["metadata_location"]}
	for _, p := range t.Table.Partitions {
		transform := iceberg.Transform{Name: cmp.Or(string(p.Function), "identity")}
		if p.Function == catalog.Bucket || p.Function == catalog.Truncate {
			transform.Parameter = int64(p.FunctionParameter)
		}
		it.Partitions = append(it.Partitions, iceberg.Partition{Column: p.Name, Transform: transform})
	}
	return it
}

func (t *table) keys() []field.Field { return t.fields[len(t.Table.Columns):] }

// hive returns how the files of a table in Hive's layout are read and written.
func (t *table) hive() (*fileset.Format, fileset.Layout, error) {
	s, columns := t.Table.Storage, t.fields[:len(t.Table.Columns)]
	layout := fileset.Layout{
		Stored: len(columns),
		Tuple:  func(values []row.Value) ([]row.Value, error) { return values[len(columns):], nil },
		Folder: func(tuple []row.Value) (string, error) { return hive.Folder(t.keys(), tuple) },
	}
	switch s.Format {
	case catalog.Parquet:
		layout.Extension, layout.NewWriter = ".parquet", func(out io.Writer) (field.RowWriter, error) { return parquetio.NewWriter(out, columns) }
		return fileset.Parquet, layout, nil
	case catalog.Avro:
		layout.Extension, layout.NewWriter = ".avro", func(out io.Writer) (field.RowWriter, error) { return avroio.NewWriter(out, "row", columns, nil) }
		return fileset.Avro, layout, nil
	}
	dialect, err := textio.NewDialect(columns, [3]string{s.FieldDelimiter, s.CollectionDelimiter, s.MapKeyDelimiter}, t.Table.Properties)
	layout.Extension, layout.NewWriter = ".txt", func(out io.Writer) (field.RowWriter, error) { return dialect.NewWriter(out) }
	return &fileset.Format{Open: func(name string, file *os.File, _ int64) (field.File, error) {
		r, err := dialect.NewReader(name, file)
		return field.Sequential(r), err
	}}, layout, err
}

// files returns the data of a table as it now is, or was at a snapshot.
func (c caller) files(ctx context.Context, name string, at iceberg.AsOf) (*fileset.Table, error) {
	t, err := c.open(ctx, name, yt.PermissionRead)
	if err != nil {
		return nil, err
	}
	set := &fileset.Table{Folder: t.folder, Columns: t.fields}
	if c.tx != nil && t.Table.Type == catalog.Managed {
		// The transaction may have deleted the table whose files are still there.
		if pending, err := c.folders.Pending(ctx, c.client(""), t.Folder); pending || err != nil {
			return set, err
		}
	}
	found := false
	err = t.folder.View(func(dir *disk.Dir) (err error) {
		if found = t.isIceberg(); found {
			set.Columns, set.Files, err = t.iceberg().Files(dir, at)
			return err
		}
		format, _, err := t.hive()
		if err == nil {
			set.Files, err = hive.Files(dir, t.keys(), format)
		}
		return err
	})
	if err == nil && !found && at != (iceberg.AsOf{}) {
		err = iceberg.ErrNoSnapshot
	}
	if errors.Is(err, iceberg.ErrNoSnapshot) {
		return nil, yterrors.Errorf(yterrors.CodeResolveError, "%v", err)
	}
	return set, err
}
