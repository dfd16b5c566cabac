package lake_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/s3test"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// upload copies the files of a directory to the folder "root" of the bucket.
func upload(t *testing.T, server *s3test.Server, dir string) {
	t.Helper()
	for _, file := range filesIn(dir) {
		server.Put("root"+filepath.ToSlash(strings.TrimPrefix(file, dir)), []byte(contentOf(t, file)))
	}
}

func TestTablesOfOutsideWritersInObjectStorage(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	c := suite.Open(t, onS3(settingsOf(server)))
	register(t, c, "main", "s3://lake/root")
	for _, archive := range []string{"delta", "hudi"} {
		o := unpackTables(t, archive, "")
		upload(t, server, o.root)
		for _, described := range o.find(t, "*.json") {
			state := o.states(t, strings.TrimSuffix(filepath.Base(described), ".json"))[0]
			create(t, c, state.Table)
			state.want(t, c)
		}
	}
}

func TestALogIsFoundInAnyPartitionAndAboveTheLocation(t *testing.T) {
	t.Parallel()
	for log, phrase := range map[string]string{"_delta_log": "deltalake", ".hoodie": "hudi", "_spark_metadata": "Spark stream"} {
		root, server := t.TempDir(), s3test.Start(t)
		writeNumbers(t, root+"/t/p=1/a.parquet", 1)
		writeNumbers(t, root+"/t/p=2/part/a.parquet", 1)
		put(t, root+"/t/p=2/"+log+"/0", "{}")
		writeNumbers(t, root+"/ice/data/a.parquet", 1)
		put(t, root+"/ice/metadata/v1.metadata.json", "{}")
		upload(t, server, root)
		for _, place := range []string{root, "s3://lake/root"} {
			c := suite.Open(t, lake.Enable(lake.S3(settingsOf(server)), lake.Roots(place)))
			register(t, c, "all", place)
			register(t, c, "inside", place+"/t/p=2")
			around := placed(catalog.External, "around", "all", "t")
			around.Partitions = []catalog.Partition{{Name: "p", Type: catalog.Int}}
			create(t, c, around)
			wantError(t, scanError(t, c, "around"), phrase)
			for _, format := range []catalog.Format{catalog.Parquet, catalog.ORC} {
				part := placed(catalog.External, string(format), "inside", "part")
				part.Storage.Format = format
				create(t, c, part)
				wantError(t, scanError(t, c, part.Name), phrase)
			}
			create(t, c, placed(catalog.External, "ice", "all", "ice/data"))
			wantError(t, scanError(t, c, "ice"), "with dataLakeType iceberg")
		}
	}
}

func TestAFailedRequestIsNotTheAbsenceOfALog(t *testing.T) {
	t.Parallel()
	root, server := t.TempDir(), s3test.Start(t)
	writeNumbers(t, root+"/t/p=1/a.parquet", 1)
	put(t, root+"/t/_delta_log/0", "{}")
	upload(t, server, root)
	c := suite.Open(t, onS3(settingsOf(server)))
	register(t, c, "all", "s3://lake/root")
	table := placed(catalog.External, "t", "all", "t/p=1")
	table.AuthProperties = catalog.AuthProperties{"accessKey": "own", "secretKey": "secret"}
	create(t, c, table)
	for _, name := range []string{"default.t", "'s3://lake/root/t/p=1'"} {
		query := fmt.Sprint("SELECT * FROM ", name)
		server.Intercept(nil)
		server.SetAccessKey(map[bool]string{true: "own", false: s3test.AccessKey}[name == "default.t"])
		wantError(t, queryError(t, c, query), "deltalake")
		server.Intercept(func(n int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if strings.HasSuffix(r.URL.Query().Get("prefix"), "t/_delta_log") {
				s3test.Fail(n, w, r, serve)
			} else {
				serve.ServeHTTP(w, r)
			}
		})
		suite.WantCode(t, queryError(t, c, query), yterrors.CodeUnavailable)
	}

	// Keys that are good only for the table's own folder read it.
	server.SetAccessKey("own")
	server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if strings.Contains(r.URL.Path+r.URL.Query().Get("prefix"), "t/p=1/") {
			serve.ServeHTTP(w, r)
		} else {
			s3test.Refuse(w, http.StatusForbidden, "AccessDenied", "")
		}
	})
	wantScan(t, c, "t", nil, "[n:1]")
}
