package lake_test

import (
	"testing"

	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/s3test"
	"github.com/miniyt/miniyt/internal/test/suite"
)

func TestLooseFilesOfEveryTypedFormat(t *testing.T) {
	t.Parallel()
	root, server := t.TempDir(), s3test.Start(t)
	writer := suite.Open(t, lake.Enable())
	for _, format := range []string{"parquet", "orc", "avro"} {
		run(t, writer, "CREATE TABLE "+format+" USING "+format+" AS SELECT 7 AS n")
		content := contentOf(t, filesIn(folderOf(t, writer, format))[0])
		put(t, root+"/named/a."+format, content)
		put(t, root+"/"+format+"/k=1/000000_0", content)
	}
	put(t, root+"/csv/a.csv", "n\n1\n")
	put(t, root+"/text/notes", "n\n1\n")
	upload(t, server, root)
	for _, place := range []string{root, "s3://lake/root"} {
		c := suite.Open(t, lake.Enable(lake.S3(settingsOf(server)), lake.Roots(place)))
		for _, format := range []string{"parquet", "orc", "avro"} {
			wantQuery(t, c, "SELECT n FROM '"+place+"/named/a."+format+"'", "[7]")
			wantQuery(t, c, "SELECT n FROM '"+place+"/named/*."+format+"'", "[7]")
			wantQuery(t, c, "SELECT k, n FROM '"+place+"/"+format+"'", "[1 7]")
		}
		for _, folder := range []string{"csv", "text"} {
			wantError(t, queryError(t, c, "SELECT * FROM '"+place+"/"+folder+"'"), "text needs a table")
		}
	}
}
