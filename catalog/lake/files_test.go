package lake_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func external(name, location, path string) catalog.Table {
	table := define(name, "TEXTFILE", "n INT")
	table.Type, table.Storage.LocationID, table.Storage.RelativePath = catalog.External, location, path
	return table
}

func TestFolderIsErasedAfterTheTopmostCommit(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table := t.Context(), define("t", "TEXTFILE", "n INT", "/", "p INT")
		folder, neighbour := create(t, c, table), create(t, c, define("t_2", "AVRO", "n INT"))
		create(t, c, external("reader", "w", "t/p=2"))
		add(t, c, "t", object{"n": 1, "p": 1}, object{"n": 2, "p": 2})
		add(t, c, "t_2", object{"n": 1})
		if err := c.Catalog().UpdateTable(ctx, "default", "t", define("t", "AVRO", "n INT"), nil); !errors.Is(err, catalog.ErrBadRequest) {
			t.Fatalf("a change of format gives %v", err)
		}
		for _, commit := range []bool{false, true} {
			outer, err := c.BeginTx(ctx, nil)
			check(t, err)
			inner, err := outer.BeginTx(ctx, nil)
			check(t, err)
			check(t, c.Catalog().In(inner).DeleteTable(ctx, "default", "t"))
			check(t, inner.Commit())
			wantQuery(t, c, "SELECT count(*) FROM t", "[2]")
			check(t, c.Catalog().In(outer).CreateTable(ctx, "default", table))
			if n, err := sorted(miniyt.Query[int](ctx, c, "SELECT count(*) FROM t", miniyt.QueryOptions{Transaction: outer.ID()})); n != "0" {
				t.Fatalf("the new table has %s rows, %v", n, err)
			}
			if commit {
				check(t, outer.Commit())
			} else {
				check(t, outer.Abort())
			}
		}
		wantFiles(t, folder, 1)
		wantFiles(t, neighbour, 1)
		wantScan(t, c, "reader", nil, "[n:2]")
		check(t, c.Catalog().DeleteTable(ctx, "default", "reader"))
		wantFiles(t, folder, 1)
	}, lake.Enable())
}

func TestDefaultFolderTakesOverNoFiles(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		left := create(t, c, external("t", "w", ""))
		add(t, c, "t", object{"n": 1})
		check(t, c.Catalog().DeleteTable(t.Context(), "default", "t"))
		for range 2 { // the erased folder is free again
			if folder := create(t, c, define("t", "TEXTFILE", "n INT")); folder != left+"_1" {
				t.Fatalf("the table lies in %s", folder)
			}
			add(t, c, "t", object{"n": 2})
			wantScan(t, c, "t", nil, "[n:2]")
			check(t, c.Catalog().DeleteTable(t.Context(), "default", "t"))
		}
		wantFiles(t, left, 1)
	}, lake.Enable())
}

func TestOpenFinishesAnErasure(t *testing.T) {
	dir := miniyt.Dir(t.TempDir())
	c := suite.Open(t, dir, lake.Enable())
	folder := create(t, c, define("t", "AVRO", "n INT"))
	kept := create(t, c, define("kept", "TEXTFILE", "n INT"))
	add(t, c, "t", object{"n": 1})
	check(t, c.Close())

	c = suite.Open(t, dir) // with no lake it stops, as a crash might, between the commit and the erasure
	check(t, c.Catalog().DeleteTable(t.Context(), "default", "t"))
	check(t, c.Close())
	wantFiles(t, folder, 1)
	put(t, kept+"/_append-1.open/0", "1\n")

	suite.Open(t, dir, lake.Enable())
	wantFiles(t, filepath.Dir(folder), 0)
}

func TestNothingOutsideTheLocationIsReached(t *testing.T) {
	root, outside, ctx := t.TempDir(), t.TempDir(), t.Context()
	c := suite.Open(t, lake.Enable(lake.Roots(root)), miniyt.Dir(root+"/db"))
	put(t, outside+"/t/secret", "7\n")
	put(t, root+"/other/secret", "7\n")
	check(t, os.Mkdir(root+"/in", 0o777))
	check(t, os.Symlink(outside, root+"/link"))
	check(t, os.Symlink("../other", root+"/in/sibling"))
	for id, uri := range map[string]string{"in": root + "/in", "out": outside, "link": root + "/link", "cloud": "bos://bucket/x", "own": root + "/db/chunks"} {
		check(t, c.Catalog().CreateLocation(ctx, catalog.Location{ID: id, URI: uri}))
	}
	for _, place := range [][3]string{
		{"out", "t", "lake.Roots"}, {"cloud", "t", "lake.Roots"}, {"own", "t", "cannot be used"}, {"link", "t", "escapes"}, {"in", "sibling", "escapes"},
	} {
		table := external(place[0], place[0], place[1])
		table.Type = catalog.Managed
		create(t, c, table)
		wantError(t, scanError(t, c, table.Name), place[2])
		wantError(t, tryAppend(t, c, table.Name, object{"n": 1}), place[2])
		if err := c.Catalog().DeleteTable(ctx, "default", table.Name); table.Name == "link" {
			wantError(t, err, "do not yet follow")
		} else {
			check(t, err)
		}
	}
	table := define("t", "TEXTFILE", "n INT", "/", "p INT")
	table.Storage.LocationID = "in"
	folder := create(t, c, table)
	add(t, c, "t", object{"n": 1, "p": 1})
	check(t, os.Symlink(outside+"/t", folder+"/p=2"))
	wantError(t, tryAppend(t, c, "t", object{"n": 1, "p": 3}, object{"n": 1, "p": 2}), "escapes")
	wantError(t, scanError(t, c, "t"), "escapes")
	wantFiles(t, folder+"/p=3", 0)
	check(t, c.Catalog().DeleteTable(ctx, "default", "t"))
	wantFiles(t, folder, 0)
	wantFiles(t, outside, 1)
	wantFiles(t, root+"/other", 1)
}

func TestDataIsUnderTheTablesACL(t *testing.T) {
	c, ctx := suite.Open(t, lake.Enable()), t.Context()
	create(t, c, define("t", "AVRO", "n INT"))
	_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: object{"name": "ada"}})
	check(t, err)
	grant := func(action yt.SecurityAction, permission yt.Permission) {
		ace := yt.ACE{Action: action, Subjects: []string{"ada"}, Permissions: []yt.Permission{permission}}
		check(t, c.SetNode(ctx, ypath.Path("//home/catalog/databases/default/t/@acl/end"), ace, nil))
	}
	denied := func(err error) {
		t.Helper()
		if suite.WantCode(t, err, yterrors.CodeAuthorizationError); !errors.Is(err, catalog.ErrAccessDenied) {
			t.Fatal(err)
		}
	}
	ada := c.As("ada")
	denied(tryAppend(t, ada, "t", object{"n": 1}))
	grant(yt.ActionAllow, yt.PermissionWrite)
	add(t, ada, "t", object{"n": 2})
	wantScan(t, ada, "t", nil, "[n:2]")
	grant(yt.ActionDeny, yt.PermissionRead)
	denied(scanError(t, ada, "t"))
	_, err = ada.Query(ctx, "SELECT * FROM t")
	denied(err)
	if err := scanError(t, suite.Dial(t, lake.Enable()), "t"); !errors.Is(err, catalog.ErrTableNotFound) {
		t.Fatalf("over HTTP, a missing table gives %v", err)
	}
}

func TestForkLeavesItsParentsFilesAlone(t *testing.T) {
	parent := suite.Open(t, lake.Enable())
	table := define("t", "iceberg", "n INT")
	folder := create(t, parent, table)
	add(t, parent, "t", object{"n": 1})
	fork, err := parent.Fork()
	check(t, err)
	check(t, parent.Close())
	files := len(filesIn(folder))

	wantScan(t, fork, "t", nil, "[n:1]")
	wantError(t, tryAppend(t, fork, "t", object{"n": 2}), "files of its parent")
	check(t, fork.Catalog().UpdateTable(t.Context(), "default", "t", define("t", "iceberg", "n BIGINT"), nil))
	check(t, fork.Catalog().DeleteTable(t.Context(), "default", "t"))
	own := create(t, fork, table)
	add(t, fork, "t", object{"n": 3})
	wantScan(t, fork, "t", nil, "[n:3]")
	wantFiles(t, folder, files)

	check(t, fork.Close())
	for _, folder := range []string{folder, own} {
		if _, err := os.Stat(filepath.Dir(filepath.Dir(folder))); !os.IsNotExist(err) {
			t.Errorf("the warehouse of %s is left: %v", folder, err)
		}
	}
}

func TestOnlyTheLakeLinksParquetAndAvro(t *testing.T) {
	heavy := regexp.MustCompile(`(?i)parquet|avro`)
	for packages, want := range map[[2]string]bool{{"../../yttest", "../../sqldriver"}: false, {"../..", "../../server"}: false, {".", "."}: true} {
		deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", packages[0], packages[1]).Output()
		check(t, err)
		if heavy.Match(deps) != want {
			t.Errorf("%v depend on Parquet or Avro: %v, want %v", packages, !want, want)
		}
	}
}
