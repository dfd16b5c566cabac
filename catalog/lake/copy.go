package lake

import (
	"context"
	"errors"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake/internal/service"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/client/wholetable"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// CopyFromYT appends the rows of a static or dynamic YT table to a catalog table, as [Append] does.
// Columns match by name, and a value that does not fit is an error. The path of a static table may
// select columns and ranges.
//
// If the catalog table is missing, it is first created from the YT schema, MANAGED and in Parquet.
func CopyFromYT(ctx context.Context, c miniyt.Client, from ypath.YPath, table string) (Commit, error) {
	source, err := wholetable.Open(ctx, c, from)
	if err != nil {
		return Commit{}, err
	}
	defer source.Close()
	declared, err := source.Columns(ctx, false)
	if err == nil {
		err = ensureTable(ctx, c, table, &declared)
	}
	if err != nil {
		return Commit{}, err
	}
	rows, err := source.Rows(ctx)
	if err != nil {
		return Commit{}, err
	}
	defer rows.Close()
	return send(ctx, c, &command.AppendLakeTable{Table: table, Schema: &declared}, rows)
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
// and the YT types of the columns. One that exists is refused if its types would change a time or a
// decimal. The options may be nil.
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
	if err := checkTarget(ctx, tx, path, s); err != nil {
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

// checkTarget refuses a table whose own types would change the values of rows that have a schema.
func checkTarget(ctx context.Context, tx yt.Tx, path ypath.Rich, rows *schema.Schema) error {
	if !slices.ContainsFunc(rows.Columns, func(c schema.Column) bool { return typecheck.NeedsType(c.LogicalType()) }) {
		return nil // so one who may only write need not read the schema
	}
	target := path.Schema
	if target == nil {
		if err := tx.GetNode(ctx, path.Path.Attr("schema"), &target, nil); err != nil {
			return err
		}
	}
	return typecheck.CheckMeaning(rows, target)
}
