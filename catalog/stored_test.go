package catalog_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/yson"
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
	attributes := []string{"definition", "summary", "uri", "managed", "external", "folder"}
	suite.Check(t, c.GetNode(ctx, catalog.DefaultRoot, &tree, &yt.GetNodeOptions{Attributes: attributes}))
	text, err := yson.Marshal(tree)
	suite.Check(t, err)
	varying := regexp.MustCompile(`"?\b\w+-\w+-\w+-\w+"?|"\d{4}-[^"]*Z"|\d+u\b`) // ids, times and revisions
	got := regexp.MustCompile(`[{<]`).ReplaceAllString(varying.ReplaceAllString(string(text), "_"), "\n$0") + "\n"
	if want, err := os.ReadFile("testdata/v1.txt"); got != strings.ReplaceAll(string(want), "\r", "") {
		t.Errorf("the nodes are not those of testdata/v1.txt (%v):%s", err, got)
	}
}
