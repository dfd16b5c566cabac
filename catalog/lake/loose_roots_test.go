package lake_test

import (
	"testing"

	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
)

func TestAFileRootHidesNoLakeRoot(t *testing.T) {
	root := t.TempDir()
	c := suite.Open(t, lake.Enable(lake.Roots(root)), transfer.QueryFiles(nil, t.TempDir()))
	writeNumbers(t, root+"/t/data/a.parquet", 1)
	for _, name := range []string{"/t/data/a.parquet", "/t/data/*.parquet", "/t/data"} {
		wantQuery(t, c, "SELECT n FROM '"+root+name+"'", "[1]")
	}
	put(t, root+"/t/metadata/v1.metadata.json", "{}")
	for _, name := range []string{"/t/data/*.parquet", "/t/data"} {
		wantError(t, queryError(t, c, "SELECT n FROM '"+root+name+"'"), "with dataLakeType iceberg")
	}
}
