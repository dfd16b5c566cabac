package lake_test

import (
	"os"
	"testing"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

// putCodecFixture copies a file that Spark or pyarrow has written.
func putCodecFixture(t *testing.T, path, name string) {
	t.Helper()
	data, err := os.ReadFile("../../internal/codec/" + name)
	check(t, err)
	put(t, path, string(data))
}

func TestATableOfOtherProgramsORC(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	table := define("t", "ORC", "price DECIMAL", "id BIGINT", "absent STRING", "/", "p INT")
	table.Type = catalog.External
	folder := create(t, c, table)
	putCodecFixture(t, folder+"/p=1/a", "orc/testdata/spark-lzo.orc")
	putCodecFixture(t, folder+"/p=2/b", "orc/testdata/pyarrow-0.11.orc")
	wantQuery(t, c, "SELECT p, CAST(price AS TEXT), absent FROM default.t WHERE id = 2", "[1 42.81 <nil>][2 42.81 <nil>]")

	putCodecFixture(t, folder+"/p=3/c", "orc/testdata/acid.orc")
	wantError(t, scanError(t, c, "t"), "ACID")
	put(t, folder+"/p=3/c", "PAR1\x15....")
	wantError(t, scanError(t, c, "t"), "it is a Parquet file")
}

func TestORCColumnsMayGoByPosition(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	table := define("t", "ORC", "first STRING", "second STRING")
	table.Type = catalog.External
	putCodecFixture(t, create(t, c, table)+"/a", "orc/testdata/char.orc")
	wantError(t, scanError(t, c, "t"), "none of the table's columns")
	table.Properties = map[string]string{"orc.force.positional.evolution": "true"}
	check(t, c.Catalog().UpdateTable(t.Context(), "default", "t", table, nil))
	wantScan(t, c, "t", nil, "[first:é second:ab ]")
}

func TestATableOfRCFile(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	for name, serde := range map[string]string{"binary-snappy": "", "text-plain": "ColumnarSerDe"} {
		table := define(name[:4], "RCFILE", "n BIGINT", "flag BOOLEAN", "/", "p STRING")
		table.Properties = map[string]string{"serialization.lib": serde}
		putCodecFixture(t, create(t, c, table)+"/p=x/000000_0", "rcfile/testdata/"+name+".rc")
		wantQuery(t, c, "SELECT p, count(*), sum(n) FROM default."+table.Name+" GROUP BY p", "[x 16 120]")
		wantError(t, tryAppend(t, c, table.Name), "RCFILE data can be read, but not written")
	}
}
