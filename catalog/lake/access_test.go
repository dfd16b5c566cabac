package lake_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestNoTableOpensAnothersFolder(t *testing.T) {
	c, ctx := suite.Open(t, lake.Enable()), t.Context()
	_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: object{"name": "ada"}})
	check(t, err)
	set := func(node ypath.Path, action yt.SecurityAction, permissions ...yt.Permission) {
		check(t, c.SetNode(ctx, node.Attr("acl"), []yt.ACE{{Action: action, Subjects: []string{"ada"}, Permissions: permissions}}, nil))
	}
	at := func(kind catalog.TableType, name, folder string) catalog.Table {
		table := define(name, "AVRO", "n INT")
		table.Type, table.Storage.RelativePath = kind, folder
		return table
	}
	const secret = "//home/catalog/databases/default/secret"
	ada, windows := c.As("ada"), []string{"above", "same", "below"}
	create(t, c, at(catalog.External, "beside", "a/bc"))
	set(catalog.DefaultRoot, yt.ActionAllow, yt.PermissionWrite, yt.PermissionRemove)
	create(t, ada, at(catalog.External, "above", "a")) // before there is anything to guard
	create(t, c, at(catalog.Managed, "secret", "a/b"))
	add(t, c, "secret", object{"n": 1})
	create(t, ada, at(catalog.External, "same", "a/b"))
	create(t, ada, at(catalog.External, "below", "a/b/c"))

	set(secret, yt.ActionDeny, yt.PermissionWrite)
	wantScan(t, ada, "same", nil, "[n:1]")
	set(secret, yt.ActionDeny, yt.PermissionWrite, yt.PermissionRead)
	for _, table := range windows {
		_, listErr := lake.Partitions(ctx, ada, table)
		_, queryErr := sorted(miniyt.Query[int](ctx, ada, "SELECT n FROM "+table))
		errs := []error{scanError(t, ada, table), listErr, queryErr, tryAppend(t, ada, table, object{"n": 2})}
		if slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, catalog.ErrAccessDenied) }) {
			t.Errorf("%s: %v", table, errs)
		}
	}
	add(t, ada, "beside", object{"n": 3})
	wantScan(t, c, "above", nil, "[n:1][n:3]")
}

const (
	databases = catalog.DefaultRoot + "/databases"
	storage   = catalog.DefaultRoot + "/storage"
)

func addEntry(t *testing.T, c miniyt.Client, node ypath.Path, entry object) {
	t.Helper()
	check(t, c.SetNode(t.Context(), node+"/@acl/end", entry, nil))
}

func allow(t *testing.T, c miniyt.Client, node ypath.Path, user string, permissions ...string) {
	t.Helper()
	addEntry(t, c, node, object{"action": "allow", "subjects": []string{user}, "permissions": permissions})
}

func closeTo(t *testing.T, c miniyt.Client, node ypath.Path, user string, columns ...string) {
	t.Helper()
	entry := object{"action": "deny", "subjects": []string{user}, "permissions": []string{"read"}}
	if len(columns) > 0 {
		entry["columns"] = columns
	}
	addEntry(t, c, node, entry)
}

// tenant adds a user who may change the database of the same name, and no other.
func tenant(t *testing.T, c miniyt.Client, name string) miniyt.Client {
	t.Helper()
	_, err := c.CreateObject(t.Context(), yt.NodeUser, &yt.CreateObjectOptions{Attributes: object{"name": name}})
	check(t, err)
	check(t, c.Catalog().CreateDatabase(t.Context(), catalog.Database{Name: name}))
	allow(t, c, databases.Child(name), name, "write", "remove")
	allow(t, c, storage, name, "write", "remove")
	return c.As(name)
}

func wantDenied(t *testing.T, errs ...error) {
	t.Helper()
	for i, err := range errs {
		if !errors.Is(err, yterrors.CodeAuthorizationError) {
			t.Errorf("attempt %d gives %v, want a refusal", i, err)
		}
	}
}

func queryError(t *testing.T, c miniyt.Client, sql string) error {
	_, err := sorted(miniyt.Query[[]any](t.Context(), c, sql))
	return err
}

// writeDefinition writes a definition past the catalog, as edit changes that of the node from.
func writeDefinition(t *testing.T, root, c miniyt.Client, from, to ypath.Path, edit func(object)) {
	t.Helper()
	var definition object
	check(t, root.GetNode(t.Context(), from.Attr("definition"), &definition, nil))
	edit(definition)
	_, err := c.CreateNode(t.Context(), to, yt.NodeMap, &yt.CreateNodeOptions{IgnoreExisting: true})
	check(t, err)
	check(t, c.MultisetAttributes(t.Context(), to+"/@", object{"definition": definition}, nil))
}

func TestClosedColumnsStayClosed(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	c := suite.Open(t, lake.Enable(lake.Roots(root)))
	eve := tenant(t, c, "eve")
	check(t, c.Catalog().CreateLocation(ctx, catalog.Location{ID: "shared", URI: root}))
	allow(t, c, catalog.DefaultRoot+"/locations/shared", "eve", "use")
	for _, format := range formats {
		name := strings.ToLower(format)
		table, node := define(name, format, "n INT", "pay INT", "/", "city STRING"), databases+"/default/"+ypath.Path(name)
		table.Storage.LocationID = "shared"
		create(t, c, table)
		add(t, c, name, object{"n": 1, "pay": 77, "city": "Oslo"})
		closeTo(t, c, node, "eve", "pay", "city")
		allow(t, c, node, "eve", "write")

		wantQuery(t, eve, "SELECT n, count(*) FROM "+name+" GROUP BY n", "[1 1]")
		wantScan(t, eve, name, &lake.ScanOptions{Columns: []string{"n"}}, "[n:1]")
		_, whereErr := sorted(lake.Scan[object](ctx, eve, name, &lake.ScanOptions{Columns: []string{"n"}, Where: object{"pay": 77}}))
		_, listErr := lake.Partitions(ctx, eve, name)
		wantDenied(t, whereErr, listErr, scanError(t, eve, name), lake.CopyToYT(ctx, eve, name, ypath.Path("//tmp/out"), nil),
			queryError(t, eve, "SELECT * FROM "+name), queryError(t, eve, "SELECT n FROM "+name+" WHERE city = 'Oslo'"))

		window := define(name, format, "n INT", "wage INT")
		window.Type, window.Storage.LocationID = catalog.External, "shared"
		check(t, eve.Catalog().CreateTable(ctx, "eve", window))
		wantDenied(t, scanError(t, eve, "eve."+name))

		table.Columns[1].Name = "wage"
		wantDenied(t, eve.Catalog().UpdateTable(ctx, "default", name, table, nil))
		writeDefinition(t, c, eve, node, node, func(d object) { d["table"].(object)["columns"].([]any)[1].(object)["name"] = "wage" })
		wantDenied(t, queryError(t, eve, "SELECT wage FROM "+name))
	}
	wantDenied(t, queryError(t, eve, fmt.Sprintf("SELECT pay FROM '%s/parquet/*/*.parquet'", root)))
}

func TestErrorsQuoteNoClosedValue(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	eve := tenant(t, c, "eve")
	folder := create(t, c, define("t", "PARQUET", "n INT", "/", "city STRING"))
	closeTo(t, c, databases+"/default/t", "eve", "city")
	put(t, folder+"/city=Oslo/broken", "not Parquet")
	wantError(t, queryError(t, c, "SELECT n FROM t"), "Oslo")
	if err := queryError(t, eve, "SELECT n FROM t"); err == nil || strings.Contains(fmt.Sprintf("%+v", err), "Oslo") {
		t.Fatal(err)
	}
}

func TestLocationTakesARight(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	c := suite.Open(t, lake.Enable(lake.Roots(root)))
	ada, eve := tenant(t, c, "ada"), tenant(t, c, "eve")
	const location = catalog.DefaultRoot + "/locations/hr"
	check(t, c.Catalog().CreateLocation(ctx, catalog.Location{ID: "hr", URI: root}))
	put(t, root+"/pay/rows", "7\n")
	put(t, root+"/other/rows", "8\n")
	allow(t, c, location, "ada", "use")
	check(t, ada.Catalog().CreateTable(ctx, "ada", external("t", "hr", "pay")))
	wantScan(t, eve, "ada.t", nil, "[n:7]")
	closeTo(t, c, databases+"/ada/t", "eve")

	wantDenied(t, eve.Catalog().CreateTable(ctx, "eve", external("t", "hr", "other")))
	writeDefinition(t, c, eve, databases+"/ada/t", databases+"/eve/raw", func(d object) { d["folder"].(object)["path"] = "other" })
	wantDenied(t, scanError(t, eve, "eve.raw"), tryAppend(t, eve, "eve.raw", object{"n": 1}))

	// With the right too, another's folder is under that table's ACL, also after a rename.
	allow(t, c, location, "eve", "use")
	check(t, eve.Catalog().CreateTable(ctx, "eve", external("t", "hr", "pay")))
	check(t, ada.Catalog().UpdateTable(ctx, "ada", "t", external("renamed", "hr", "pay"), nil))
	wantDenied(t, scanError(t, eve, "eve.t"), tryAppend(t, eve, "eve.t", object{"n": 1}))
	add(t, ada, "ada.renamed", object{"n": 9})
	wantScan(t, ada, "ada.renamed", nil, "[n:7][n:9]")
}

func TestFilesLeftInTheWarehouseStayTheirDefiners(t *testing.T) {
	c, ctx := suite.Open(t, lake.Enable()), t.Context()
	ada, eve := tenant(t, c, "ada"), tenant(t, c, "eve")
	allow(t, c, databases+"/ada", "eve", "write", "remove")
	check(t, ada.Catalog().CreateTable(ctx, "ada", external("t", "w", "")))
	add(t, ada, "ada.t", object{"n": 1})
	check(t, ada.Catalog().DeleteTable(ctx, "ada", "t"))

	taker := define("taker", "TEXTFILE", "n INT")
	taker.Storage.RelativePath = "t"
	check(t, eve.Catalog().CreateTable(ctx, "ada", taker))
	wantDenied(t, scanError(t, eve, "ada.taker"))
	check(t, eve.Catalog().DeleteTable(ctx, "ada", "taker"))
	check(t, ada.Catalog().CreateTable(ctx, "ada", external("t", "w", "")))
	wantScan(t, ada, "ada.t", nil, "[n:1]")
}

func TestOnlyADeletionErasesAFolder(t *testing.T) {
	ctx, options := t.Context(), []miniyt.Option{miniyt.Dir(t.TempDir()), lake.Enable()}
	c := suite.Open(t, options...)
	eve := tenant(t, c, "eve")
	folder := create(t, c, define("t", "AVRO", "n INT"))
	add(t, c, "t", object{"n": 1})
	var id string
	check(t, c.GetNode(ctx, databases+"/default/t/@definition/id", &id, nil))
	discard := func(name string, folder any) {
		_, err := eve.CreateNode(ctx, (storage + "/trash").ChildKey(name), yt.NodeDocument, &yt.CreateNodeOptions{Attributes: object{"folder": folder}})
		check(t, err)
		wantScan(t, c, "t", nil, "[n:1]")
	}
	discard(id, object{"path": "default/t"})
	discard("any", object{"path": "default"})
	discard("a/@b", 5)
	writeDefinition(t, c, eve, databases+"/default/t", databases+"/eve/twin", func(object) {})
	wantDenied(t, scanError(t, eve, "eve.twin"))
	check(t, eve.Catalog().DeleteTable(ctx, "eve", "twin"))
	_, err := c.MoveNode(ctx, databases+"/default/t", databases+"/default/moved", nil)
	check(t, err)
	_, err = eve.CreateNode(ctx, (storage + "/trash").ChildKey(id), yt.NodeDocument, &yt.CreateNodeOptions{Attributes: object{"folder": object{"path": "default/t"}}})
	check(t, err)
	check(t, c.Close())

	c = suite.Open(t, options...)
	wantScan(t, c, "moved", nil, "[n:1]")
	check(t, c.Catalog().DeleteTable(ctx, "default", "moved"))
	wantFiles(t, folder, 0)
}

func TestMalformedNodeAffectsOnlyItself(t *testing.T) {
	ctx, options := t.Context(), []miniyt.Option{miniyt.Dir(t.TempDir()), lake.Enable()}
	c := suite.Open(t, options...)
	tenant(t, c, "ada")
	eve := tenant(t, c, "eve")
	check(t, eve.Catalog().CreateTable(ctx, "eve", define("good", "AVRO", "n INT")))
	create(t, c, define("t", "AVRO", "n INT"))
	add(t, c, "t", object{"n": 1})
	_, err := eve.CreateNode(ctx, databases+"/eve/bad", yt.NodeMap, &yt.CreateNodeOptions{Attributes: object{"definition": 5, "summary": 5}})
	check(t, err)
	check(t, eve.SetNode(ctx, databases+"/eve/scalar", 5, nil))
	for range 2 {
		wantScan(t, c.As("ada"), "t", nil, "[n:1]")
		wantError(t, scanError(t, c, "eve.bad"), "eve.bad")
		if page, err := c.Catalog().ListTableNames(ctx, "eve", nil); err != nil || !slices.Equal(page.Items, []string{"good"}) {
			t.Fatalf("the tables are %v, %v", page.Items, err)
		}
		check(t, c.CheckIntegrity(ctx))
		check(t, c.BackupToDir(ctx, t.TempDir()))
		check(t, c.Close())
		c = suite.Open(t, options...)
	}
}

func TestReadDoesNotGrowWithTheCatalog(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	ada := tenant(t, c, "ada")
	create(t, c, define("t", "TEXTFILE", "n INT"))
	add(t, c, "t", object{"n": 1})
	read := func() { wantScan(t, ada, "t", nil, "[n:1]") }
	alone := testing.AllocsPerRun(20, read)
	for i := range 200 {
		create(t, c, define(fmt.Sprint("t", i), "TEXTFILE", "n INT"))
	}
	if among := testing.AllocsPerRun(20, read); among > alone+100 {
		t.Fatalf("a read allocates %v times alone, and %v times among 200 tables", alone, among)
	}
}
