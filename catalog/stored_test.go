package catalog_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/internal/folders"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// A name that changed here would lose its values in every stored catalog, and in silence.
func TestNodesAreStoredAsInTheFirstRelease(t *testing.T) {
	c, ctx := suite.Open(t), t.Context()
	cat := c.Catalog()
	suite.Check(t, cat.CreateLocation(ctx, catalog.Location{ID: "far", URI: "bos://bucket"}))
	suite.Check(t, cat.CreateTable(ctx, db, catalog.Table{
		Name: "t", Type: catalog.External, Description: "d", Owner: "o", OwnerType: catalog.OwnerRole,
		PrimaryKey: []string{"n"}, Properties: map[string]string{"p": "q"},
		Storage: &catalog.Storage{
			Format: catalog.TextFile, LocationID: "far", FieldDelimiter: ",", CollectionDelimiter: "|", MapKeyDelimiter: ":",
			DataLakeType: catalog.Iceberg, HudiTableType: "COW", HudiQueryTableType: "RO",
		},
		Columns:    []catalog.Column{{Name: "n", Type: catalog.Decimal, Description: "d"}, {Name: "a", Type: catalog.Array, ComplexTypeDetail: "<int>"}},
		Partitions: []catalog.Partition{{Name: "n", Type: catalog.Decimal, Description: "d", Function: catalog.Bucket, FunctionParameter: 4}},
	}))
	suite.Check(t, cat.CreateTable(ctx, db, table("gone")))
	suite.Check(t, cat.DeleteTable(ctx, db, "gone"))
	suite.Check(t, cat.CreateTable(ctx, db, table("m")))

	var tree any
	attributes := []string{"definition", "summary", "uri", "managed", "external", "readers", "folder"}
	suite.Check(t, c.GetNode(ctx, catalog.DefaultRoot, &tree, &yt.GetNodeOptions{Attributes: attributes}))
	text, err := yson.Marshal(tree)
	suite.Check(t, err)
	varying := regexp.MustCompile(`"?\b\w+-\w+-\w+-\w+"?|"\d{4}-[^"]*Z"|\d+u\b`) // ids, times and revisions
	got := regexp.MustCompile(`[{<]`).ReplaceAllString(varying.ReplaceAllString(string(text), "_"), "\n$0") + "\n"
	got = strings.Replace(got, "<readers=", "<external=", 1) // which is still read: see the next test
	if want, err := os.ReadFile("testdata/v1.txt"); got != strings.ReplaceAll(string(want), "\r", "") {
		t.Errorf("the nodes are not those of testdata/v1.txt (%v):%s", err, got)
	}
}

func TestReadersOfTheFirstReleaseStillGuardTheirFolder(t *testing.T) {
	c, ctx := suite.Open(t), t.Context()
	cat, claim := c.Catalog(), catalog.DefaultRoot+"/storage/claims/warehouse:/default/m"
	reader := func(name string) catalog.Table {
		external := table(name)
		external.Type, external.Storage.RelativePath = catalog.External, "m"
		return external
	}
	suite.Check(t, cat.CreateTable(ctx, db, table("m")))
	suite.Check(t, cat.CreateTable(ctx, db, reader("old")))
	var ids []string
	suite.Check(t, c.GetNode(ctx, claim.Attr("readers"), &ids, nil))
	suite.Check(t, c.RemoveNode(ctx, claim.Attr("readers"), nil))
	suite.Check(t, c.SetNode(ctx, claim.Attr("external"), ids, nil))
	// A real cluster has this on every node.
	suite.Check(t, c.SetNode(ctx, catalog.DefaultRoot+"/storage/claims/warehouse:/@external", false, nil))

	suite.Check(t, cat.DeleteTable(ctx, db, "m"))
	suite.Check(t, folders.Of(catalog.DefaultRoot).Sweep(ctx, c, func(f warehouse.Folder, _ []string) error {
		return fmt.Errorf("%v is erased", f)
	}))
	suite.Check(t, cat.CreateTable(ctx, db, reader("new")))
	var found map[string][]string
	suite.Check(t, c.GetNode(ctx, claim.Attrs(), &found, &yt.GetNodeOptions{Attributes: []string{"readers", "external"}}))
	if len(found) != 1 || len(found["readers"]) != 2 || found["readers"][0] != ids[0] {
		t.Fatalf("the claim has %v, want two readers, of which the first is %v", found, ids)
	}
	suite.Check(t, cat.DeleteTable(ctx, db, "old"))
	suite.Check(t, cat.DeleteTable(ctx, db, "new"))
	if left, err := c.NodeExists(ctx, claim, nil); left || err != nil {
		t.Fatalf("the claim is left: %v, %v", left, err)
	}
}

func TestAnEndedTransactionIsNoMissingNode(t *testing.T) {
	c, ctx := suite.Open(t), t.Context()
	suite.Check(t, c.Catalog().CreateTable(ctx, db, table("t")))
	tx, err := c.BeginTx(ctx, nil)
	suite.Check(t, err)
	suite.Check(t, c.AbortTx(ctx, tx.ID(), nil))
	dead := c.Catalog().In(tx)
	for name, read := range map[string]func() (any, error){
		"table":     func() (any, error) { return dead.GetTable(ctx, db, "t", nil) },
		"tables":    func() (any, error) { return dead.ListTables(ctx, db, nil) },
		"database":  func() (any, error) { return dead.GetDatabase(ctx, db) },
		"databases": func() (any, error) { return dead.ListDatabases(ctx, nil) },
		"locations": func() (any, error) { return dead.ListLocations(ctx) },
	} {
		if got, err := read(); !errors.Is(err, yterrors.CodeNoSuchTransaction) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}
