package lake

import (
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/service"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// CopyFromYT appends the rows of a static or dynamic YT table to a catalog table, as [Append] does.
// Columns match by name, and a value that does not fit is an error. The path of a static table may
// select columns and ranges.
//
// If the catalog table is missing, it is first created from the YT schema, MANAGED and in Parquet.
func CopyFromYT(ctx context.Context, c miniyt.Client, from ypath.YPath, table string) (Commit, error) {
	path, err := ypath.Normalize(from)
	if err != nil {
		return Commit{}, err
	}
	var source struct {
		Schema  schema.Schema `yson:"schema"`
		Dynamic bool          `yson:"dynamic"`
	}
	options := &yt.GetNodeOptions{Attributes: []string{"schema", "dynamic"}}
	if err := c.GetNode(ctx, path.Path.Attrs(), &source, options); err != nil {
		return Commit{}, err
	}
	if selects := path.Columns != nil || path.Ranges != nil; path.RenameColumns != nil || selects && source.Dynamic {
		return Commit{}, yterrors.Errorf(yterrors.CodeGeneric, "A copy cannot rename columns, or select from a dynamic table")
	}
	declared := &schema.Schema{}
	for _, column := range source.Schema.Columns {
		if path.Columns == nil || slices.Contains(path.Columns, column.Name) {
			declared.Columns = append(declared.Columns, schema.Column{Name: column.Name, ComplexType: column.LogicalType()})
		}
	}
	if err := ensureTable(ctx, c, table, declared); err != nil {
		return Commit{}, err
	}
	cmd := &command.AppendLakeTable{Table: table, Schema: declared}
	if source.Dynamic { // whose read_table would miss the rows that are not flushed
		t, err := miniyt.OpenTable[map[string]any](ctx, c, path.Path)
		if err != nil {
			return Commit{}, err
		}
		return appendAll(ctx, c, cmd, t.All(ctx))
	}
	rows := &command.ReadTable{Path: command.PathOf(path)}
	if err := client.Do(ctx, c, rows); err != nil {
		return Commit{}, err
	}
	defer rows.Result.Close()
	return send(ctx, c, cmd, rows.Result.Stream)
}

func ensureTable(ctx context.Context, c miniyt.Client, table string, s *schema.Schema) error {
	database, name := service.SplitName(table)
	if _, err := c.Catalog().GetTable(ctx, database, name, nil); !errors.Is(err, catalog.ErrTableNotFound) {
		return err
	}
	err := c.Catalog().CreateTable(ctx, database, catalog.Table{
		Name: name, Type: catalog.Managed, Columns: service.ColumnsFor(s),
		Storage: &catalog.Storage{Format: catalog.Parquet, LocationID: "warehouse"},
	})
	if errors.Is(err, catalog.ErrTableAlreadyExist) {
		return nil
	}
	return err
}

// CopyToYT replaces the rows of a static YT table by those of a catalog table, or adds to them if the
// path has the attribute append: all of them or none. A missing table is created, with its parents
// and the YT types of the columns. The options may be nil.
func CopyToYT(ctx context.Context, c miniyt.Client, table string, to ypath.YPath, options *ScanOptions) error {
	path, err := ypath.Normalize(to)
	if err != nil {
		return err
	}
	rows := &command.ReadLakeTable{Table: table, YTTypes: true}
	if err := read(ctx, c, rows, options); err != nil {
		return err
	}
	defer rows.Result.Close()
	s, err := rows.Result.Described()
	if err != nil {
		return err
	}
	tx, err := c.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Abort() }() // after a commit there is nothing left to abort
	_, err = tx.CreateNode(ctx, path.Path, yt.NodeTable, &yt.CreateNodeOptions{Recursive: true, IgnoreExisting: true, Attributes: map[string]any{"schema": s}})
	if err != nil {
		return err
	}
	write := &command.WriteTable{Path: command.PathOf(path)}
	write.Rows = rows.Result.Stream
	command.SetGroup(write, &yt.TransactionOptions{TransactionID: tx.ID()})
	if err := client.Do(ctx, c, write); err != nil {
		return err
	}
	return tx.Commit()
}
