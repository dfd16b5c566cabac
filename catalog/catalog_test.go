package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/folders"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
)

const db = "default"

func table(name string, edits ...func(*catalog.Table)) catalog.Table {
	t := catalog.Table{
		Name:    name,
		Type:    catalog.Managed,
		Storage: &catalog.Storage{Format: catalog.Parquet, LocationID: "main"},
		Columns: []catalog.Column{{Name: "id", Type: catalog.Int}, {Name: "note", Type: catalog.String, Nullable: true}},
	}
	for _, edit := range edits {
		edit(&t)
	}
	return t
}

func iceberg(t *catalog.Table)  { t.Storage.DataLakeType = catalog.Iceberg }
func external(t *catalog.Table) { t.Type = catalog.External }
func at(path string) func(*catalog.Table) {
	return func(t *catalog.Table) { t.Storage.RelativePath = path }
}

func wantCode(t *testing.T, err error, code catalog.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("error = %v, want %s", err, string(code))
	}
}

func get(t *testing.T, cat *catalog.Catalog, name string) *catalog.Table {
	t.Helper()
	got, err := cat.GetTable(t.Context(), db, name, nil)
	suite.Check(t, err)
	return got
}

func TestBrokenRulesAreRefusedAndChangeNothing(t *testing.T) {
	partition := func(p catalog.Partition) func(*catalog.Table) {
		return func(t *catalog.Table) { t.Partitions = []catalog.Partition{p} }
	}
	cat := suite.Open(t).Catalog()
	for want, bad := range map[string]catalog.Table{
		"table name":         table(strings.Repeat("n", 33)),
		"tableType":          table("t", func(t *catalog.Table) { t.Type = "" }),
		"needs storage":      table("t", func(t *catalog.Table) { t.Storage = nil }),
		"fieldDelimiter":     table("t", func(t *catalog.Table) { t.Storage.Format = "textfile" }),
		"hudiTableType":      table("t", func(t *catalog.Table) { t.Storage.DataLakeType = "HUDI" }),
		`"a/../../b"`:        table("t", at("a/../../b")),
		`"/etc"`:             table("t", at("/etc")),
		`"./"`:               table("t", at("./")),
		"column name":        table("t", func(t *catalog.Table) { t.Columns[0].Name = "Id" }),
		"is repeated":        table("t", func(t *catalog.Table) { t.Columns[0].Name = "note" }),
		"DECIMAL(10,11)":     table("t", func(t *catalog.Table) { t.Columns[0].Type, t.Columns[0].Scale = "decimal", new(11) }),
		"complexTypeDetail":  table("t", func(t *catalog.Table) { t.Columns[0].Type = catalog.Map }),
		"1024 characters":    table("t", func(t *catalog.Table) { t.Description = strings.Repeat("表", 1025) }),
		"has a primaryKey":   table("t", func(t *catalog.Table) { t.PrimaryKey = []string{"id"} }),
		"must not be null":   table("t", iceberg, func(t *catalog.Table) { t.PrimaryKey = []string{"note"} }),
		"repeats a column":   table("t", partition(catalog.Partition{Name: "id", Type: catalog.Int})),
		"only an iceberg":    table("t", partition(catalog.Partition{Name: "d", Type: catalog.Date, Function: catalog.Day})),
		"hour takes":         table("t", iceberg, partition(catalog.Partition{Name: "d", Type: catalog.Date, Function: catalog.Hour})),
		"leave function out": table("t", iceberg, partition(catalog.Partition{Name: "id", Type: catalog.Int, Function: "identity"})),
		"functionParameter":  table("t", iceberg, partition(catalog.Partition{Name: "id", Type: catalog.Int, Function: "bucket(0,id)"})),
		"UGI needs passwd":   table("t", func(t *catalog.Table) { t.AuthProperties = catalog.AuthProperties{"authType": "ugi", "user": "u"} }),
	} {
		err := cat.CreateTable(t.Context(), db, bad)
		if !errors.Is(err, catalog.ErrBadRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want BadRequest with %s", err, want)
		}
		wantCode(t, cat.CreateTable(t.Context(), "absent", bad), catalog.ErrDatabaseNotFound)
	}
	if page, err := cat.ListTables(t.Context(), db, nil); err != nil || page.TotalCount != 0 {
		t.Fatalf("ListTables = %+v, %v, want none", page, err)
	}
}

func TestListingsFilterAndPage(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		cat, ctx := c.Catalog(), t.Context()
		for _, def := range []catalog.Table{table("Sales_b"), table("other"), table("sales_c", external), table("sales_a")} {
			suite.Check(t, cat.CreateTable(ctx, db, def))
		}
		wantCode(t, cat.CreateTable(ctx, db, table("OTHER")), catalog.ErrTableAlreadyExist)
		for want, options := range map[string]catalog.ListTablesOptions{
			"[sales_a sales_c other sales_b] 4": {},
			"[sales_b] 3":                       {NamePattern: "SALES", Paging: catalog.Paging{PageNo: 2, PageSize: 2}},
			"[sales_c] 1":                       {TableTypes: []catalog.TableType{"external", catalog.Mapping}},
			"[] 4":                              {Paging: catalog.Paging{PageNo: 1 << 62}},
		} {
			page, err := cat.ListTableNames(ctx, db, &options)
			if got := fmt.Sprint(page.Items, page.TotalCount); err != nil || got != want {
				t.Errorf("%+v gives %s, %v; want %s", options, got, err, want)
			}
		}
	})
}

func TestDatabaseGoesOnlyWhenEmpty(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		cat, ctx := c.Catalog(), t.Context()
		suite.Check(t, cat.CreateDatabase(ctx, catalog.Database{Name: "Shop", Description: "old"}))
		wantCode(t, cat.CreateDatabase(ctx, catalog.Database{Name: "shop"}), catalog.ErrDatabaseAlreadyExist)
		suite.Check(t, cat.UpdateDatabase(ctx, catalog.Database{Name: "SHOP", Description: "new"}))
		if page, _ := cat.ListDatabases(ctx, nil); len(page.Items) != 2 || page.Items[0].Description != "new" {
			t.Fatalf("databases = %+v, want shop and then default", page.Items)
		}
		suite.Check(t, cat.CreateTable(ctx, "shop", table("t")))
		wantCode(t, cat.DeleteDatabase(ctx, "shop"), catalog.ErrDatabaseNotEmpty)
		suite.Check(t, cat.DeleteTable(ctx, "shop", "t"))
		wantCode(t, cat.DeleteTable(ctx, "shop", "t"), catalog.ErrTableNotFound)
		suite.Check(t, cat.DeleteDatabase(ctx, "shop"))
		wantCode(t, cat.DeleteDatabase(ctx, "shop"), catalog.ErrDatabaseNotFound)
		wantCode(t, cat.DeleteDatabase(ctx, db), catalog.ErrBadRequest)
	})
}

func TestConcurrentUpdatesLoseNoVersion(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		cat, ctx := c.Catalog(), t.Context()
		suite.Check(t, cat.CreateTable(ctx, db, table("t")))
		const writers = 6
		var group errgroup.Group
		for i := range writers {
			group.Go(func() error {
				return cat.UpdateTable(ctx, db, "t", table("t", func(t *catalog.Table) { t.Description = fmt.Sprint(i) }), nil)
			})
		}
		suite.Check(t, group.Wait())
		seen := map[string]bool{}
		for version := 1; version <= writers; version++ {
			old, err := cat.GetTableByVersion(ctx, db, "t", version)
			suite.Check(t, err)
			seen[old.Description] = true
		}
		if page, _ := cat.ListTableVersions(ctx, db, "t", nil); len(seen) != writers || page.TotalCount != writers+1 {
			t.Fatalf("%d distinct updates in %d versions", len(seen), page.TotalCount)
		}
		wantCode(t, cat.UpdateTable(ctx, db, "t", table("t"), &catalog.UpdateTableOptions{IfVersion: new(0)}), catalog.ErrVersionConflict)
	})
}

func TestIcebergIDsSurviveARenameAndAreNotReused(t *testing.T) {
	cat, ctx := suite.Open(t).Catalog(), t.Context()
	suite.Check(t, cat.CreateTable(ctx, db, table("t", iceberg)))
	next := get(t, cat, "t")
	next.Columns = []catalog.Column{{Name: "key", Type: catalog.Int, ID: next.Columns[0].ID}, {Name: "id", Type: catalog.Int}}
	next.Partitions = []catalog.Partition{{Name: "tag", Type: "string", Function: "TRUNCATE(2, tag)"}}
	suite.Check(t, cat.UpdateTable(ctx, db, "t", *next, nil))
	var got []string
	for _, c := range get(t, cat, "t").Columns {
		got = append(got, c.Name+"="+c.ID)
	}
	if want := []string{"key=1", "id=3", "tag=4"}; !slices.Equal(got, want) {
		t.Fatalf("columns = %v, want %v", got, want)
	}
}

func TestManagedFoldersNeverOverlap(t *testing.T) {
	cat, ctx := suite.Open(t).Catalog(), t.Context()
	suite.Check(t, cat.CreateLocation(ctx, catalog.Location{ID: "main", URI: "bos://bucket/lake/"}))
	suite.Check(t, cat.CreateTable(ctx, db, table("a", at("t/inner"))))
	for _, path := range []string{"t", "t//inner/", "t/inner/deep"} {
		wantCode(t, cat.CreateTable(ctx, db, table("b", at(path))), catalog.ErrBadRequest)
	}
	suite.Check(t, cat.CreateTable(ctx, db, table("t")))
	if uri := get(t, cat, "t").Storage.LocationURI; uri != "bos://bucket/lake/t_1" {
		t.Fatalf("a taken default path gave %s", uri)
	}
	suite.Check(t, cat.DeleteTable(ctx, db, "a"))
	suite.Check(t, cat.CreateTable(ctx, db, table("b", at("t"))))
}

// recordingFiles has data in every folder once it is filled, and notes what it is told to erase.
type recordingFiles struct {
	warehouse.NoFiles
	client yt.Client
	filled bool
	erased []string
}

func (*recordingFiles) Site(context.Context) (warehouse.Site, error) {
	return warehouse.Site{URI: "file:///w"}, nil
}
func (f *recordingFiles) HasData(context.Context, warehouse.Folder) (bool, error) {
	return f.filled, nil
}
func (f *recordingFiles) Sweep(ctx context.Context, _ warehouse.Folder) error {
	return folders.Of(catalog.DefaultRoot).Sweep(ctx, f.client, func(folder warehouse.Folder, keep []string) error {
		f.erased = append(f.erased, fmt.Sprint(folder.Path, keep))
		return nil
	})
}

func TestOnlyCommittedManagedDeletionsErase(t *testing.T) {
	c, ctx := suite.Open(t), t.Context()
	files := &recordingFiles{client: c}
	cat := catalog.New(c, warehouse.WithFiles(files))
	for _, def := range []catalog.Table{table("m"), table("part", external, at("m/day=1")), table("shared"), table("whole", external, at("shared"))} {
		suite.Check(t, cat.CreateTable(ctx, db, def))
	}
	files.filled = true
	wantCode(t, cat.UpdateTable(ctx, db, "m", table("m", at("elsewhere")), nil), catalog.ErrBadRequest)
	tx, err := c.BeginTx(ctx, nil)
	suite.Check(t, err)
	suite.Check(t, cat.In(tx).DeleteTable(ctx, db, "m"))
	if len(files.erased) > 0 {
		t.Fatalf("erased %v before the topmost commit", files.erased)
	}
	suite.Check(t, tx.Commit())
	for _, name := range []string{"shared", "whole", "part"} {
		suite.Check(t, cat.DeleteTable(ctx, db, name))
	}
	if want := []string{"default/m[day=1]"}; !slices.Equal(files.erased, want) {
		t.Fatalf("erased %v, want %v", files.erased, want)
	}
}

func TestCredentialsReachOnlyTheirOwnerOnRequest(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, need := t.Context(), &catalog.GetTableOptions{NeedAuthProperties: true}
		for _, name := range []string{"writer", "reader"} {
			_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": name}})
			suite.Check(t, err)
		}
		suite.Check(t, c.Catalog().CreateDatabase(ctx, catalog.Database{Name: "other"}))
		grant := []map[string]any{{"action": "allow", "subjects": []string{"writer"}, "permissions": []string{"write", "remove"}}}
		suite.Check(t, c.SetNode(ctx, catalog.DefaultRoot.Attr("acl"), grant, nil))
		writer, reader := c.As("writer").Catalog(), c.As("reader").Catalog()

		def := table("t", func(t *catalog.Table) { t.AuthProperties = catalog.AuthProperties{"secretKey": "s3cr3t"} })
		wantCode(t, reader.CreateTable(ctx, db, def), catalog.ErrAccessDenied)
		suite.Check(t, writer.CreateTable(ctx, db, def))
		suite.Check(t, writer.UpdateTable(ctx, db, "t", table("renamed"), nil))

		got, err := writer.GetTable(ctx, db, "renamed", need)
		suite.Check(t, err)
		if got.AuthProperties["secretKey"] != "s3cr3t" || got.Creator != "writer" || strings.Contains(fmt.Sprintf("%+v %#v", got, got), "s3cr3t") {
			t.Fatalf("the owner got %+v", got)
		}
		_, err = reader.GetTable(ctx, db, "renamed", need)
		wantCode(t, err, catalog.ErrAccessDenied)
		if plain := get(t, reader, "renamed"); plain.AuthProperties != nil {
			t.Fatal("credentials came unasked")
		}
		suite.Check(t, writer.DeleteTable(ctx, db, "renamed"))
	})
}

func TestCatalogsUnderTwoRootsAreApart(t *testing.T) {
	ctx, c := t.Context(), suite.Open(t)
	cat := catalog.New(c, catalog.Root("//tmp/other"))
	suite.Check(t, cat.CreateDatabase(ctx, catalog.Database{Name: "sales"}))
	if got, err := cat.GetDatabase(ctx, "sales"); err != nil || got.Name != "sales" {
		t.Fatalf("GetDatabase = %+v, %v", got, err)
	}
	_, err := c.Catalog().GetDatabase(ctx, "sales")
	wantCode(t, err, catalog.ErrDatabaseNotFound)
}

func TestLocationsAreListedUntilDeleted(t *testing.T) {
	ctx, cat := t.Context(), suite.Open(t).Catalog()
	want := []catalog.Location{{ID: "a/@b", URI: "bos://one"}, {ID: "c", URI: "bos://two"}}
	suite.Check(t, errors.Join(cat.CreateLocation(ctx, want[1]), cat.CreateLocation(ctx, want[0])))
	for ; len(want) > 0; want = want[1:] {
		if got, err := cat.ListLocations(ctx); err != nil || !slices.Equal(got, want) {
			t.Fatalf("ListLocations = %v, %v, want %v", got, err, want)
		}
		suite.Check(t, cat.DeleteLocation(ctx, want[0].ID))
		wantCode(t, cat.DeleteLocation(ctx, want[0].ID), catalog.ErrLocationNotFound)
	}
}

func TestCredentialsStayOutOfLogs(t *testing.T) {
	var log strings.Builder
	slog.New(slog.NewJSONHandler(&log, nil)).Info("created", "auth", catalog.AuthProperties{"secretKey": "s3cr3t"})
	if strings.Contains(log.String(), "s3cr3t") || !strings.Contains(log.String(), `"auth":`) {
		t.Fatalf("logged %s", &log)
	}
}
