package lake_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/s3test"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// settingsOf makes one attempt at each request, so that a test of a failure waits for nothing.
func settingsOf(server *s3test.Server) lake.S3Config {
	return lake.S3Config{Endpoint: server.URL, Region: s3test.Region, AccessKey: s3test.AccessKey, SecretKey: s3test.SecretKey, MaxAttempts: 1}
}

// onS3 puts the warehouse in the folder "wh" of the server's bucket, and allows the folder "root".
func onS3(settings lake.S3Config) miniyt.Option {
	return lake.Enable(lake.S3(settings), lake.Warehouse("s3://lake/wh"), lake.Roots("s3://lake/root"))
}

func register(t *testing.T, c miniyt.Client, id, uri string) {
	t.Helper()
	check(t, c.Catalog().CreateLocation(t.Context(), catalog.Location{ID: id, URI: uri}))
}

// placed returns a Parquet table of one column in a location.
func placed(kind catalog.TableType, name, location, folder string) catalog.Table {
	table := define(name, "PARQUET", "n INT")
	table.Type, table.Storage.LocationID, table.Storage.RelativePath = kind, location, folder
	return table
}

func wantKeys(t *testing.T, server *s3test.Server, prefix string, n int) {
	t.Helper()
	if keys := server.Keys(prefix); len(keys) != n {
		t.Fatalf("%s holds %q, want %d objects", prefix, keys, n)
	}
}

func TestTablesLiveAndEndInObjectStorage(t *testing.T) {
	t.Parallel()
	server, dir := s3test.Start(t), miniyt.Dir(t.TempDir())
	c := suite.Open(t, dir, onS3(settingsOf(server)))
	for _, format := range formats {
		if uri := create(t, c, define(format, format, "n INT", "/", "p STRING")); uri != "s3://lake/wh/default/"+strings.ToLower(format) {
			t.Errorf("%s lies in %s", format, uri)
		}
		wantScan(t, c, format, nil, "")
		add(t, c, format, object{"n": 1, "p": "a b+%/é"}, object{"n": 2, "p": ".."})
		add(t, c, format, object{"n": 3})
	}
	check(t, c.Close())
	c = suite.Open(t, dir, onS3(settingsOf(server)))
	check(t, c.CheckIntegrity(t.Context()))
	for _, format := range formats {
		wantQuery(t, c, "SELECT n, p FROM "+format, "[1 a b+%/é][2 ..][3 <nil>]")
	}
	wantKeys(t, server, "wh/default/parquet/", 3)
	server.Remove(server.Keys("wh/default/parquet/")[0])
	wantError(t, scanError(t, c, "parquet"), "have gone")
	server.Put("wh/default/parquet2/kept", []byte("x"))
	for _, format := range formats {
		check(t, c.Catalog().DeleteTable(t.Context(), "default", format))
	}
	wantKeys(t, server, "", 1)
}

func TestObjectStorageIsSetUpByTheEnvironment(t *testing.T) {
	server := s3test.Start(t)
	for _, variable := range server.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	c := suite.Open(t, lake.Enable(lake.Warehouse("BOS://lake/")))
	create(t, c, define("t", "AVRO", "n INT"))
	add(t, c, "t", object{"n": 1})
	wantKeys(t, server, "default/t/", 1)
}

func TestEverySpellingOfAFolderIsGuardedAlike(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	c, ctx := suite.Open(t, onS3(settingsOf(server))), t.Context()
	for id, uri := range map[string]string{"s3": "s3://lake/root", "s3a": "s3a://lake/root", "bos": "bos://lake/root", "wh": "bos://lake/wh/default"} {
		register(t, c, id, uri)
	}
	create(t, c, placed(catalog.Managed, "pay", "s3", "pay"))
	add(t, c, "pay", object{"n": 1})
	eve := tenant(t, c, "eve")
	allow(t, c, catalog.DefaultRoot+"/locations", "eve", "use")
	check(t, eve.Catalog().CreateTable(ctx, "eve", placed(catalog.External, "window", "bos", "pay")))
	wantScan(t, eve, "eve.window", nil, "[n:1]")
	wantQuery(t, eve, "SELECT n FROM 's3a://lake/root/pay/*.parquet'", "[1]")
	closeTo(t, c, databases+"/default/pay", "eve")
	wantDenied(t, scanError(t, eve, "eve.window"), queryError(t, eve, "SELECT n FROM 'bos://lake/root/**/*.parquet'"))

	create(t, c, placed(catalog.Managed, "twin", "s3a", "pay"))
	wantError(t, tryAppend(t, c, "twin", object{"n": 2}), "earlier MANAGED table")
	check(t, c.Catalog().DeleteTable(ctx, "default", "twin"))
	wantScan(t, c, "pay", nil, "[n:1]")
	check(t, c.Catalog().DeleteTable(ctx, "default", "pay"))
	wantScan(t, c, "eve.window", nil, "[n:1]") // what an EXTERNAL table reads is not erased

	create(t, c, placed(catalog.External, "inside", "wh", "t"))
	wantError(t, scanError(t, c, "inside"), "--lake-root")
}

func TestQueriesNameTheObjectsOfARoot(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	options := lake.Enable(lake.S3(settingsOf(server)), lake.Warehouse("s3://lake/wh"), lake.Roots("s3://lake"))
	c := suite.Open(t, transfer.QueryFiles(nil, t.TempDir()), options, miniyt.Dir(t.TempDir()))
	create(t, c, define("t", "PARQUET", "n INT"))
	add(t, c, "t", object{"n": 1})
	key := server.Keys("wh/")[0]
	for _, name := range []string{"sales/k=1/a.parquet", "sales/k=2/a b.parquet", "sales/_temporary/a.parquet"} {
		server.Put(name, server.Get(key))
	}
	server.Put("sales/", nil)
	server.Put("sales/_SUCCESS", nil)
	wantQuery(t, c, "SELECT n FROM 's3://lake/sales/k=2/a b.parquet'", "[1]")
	for _, name := range []string{"sales", "sales/", "sales/*/*.parquet", "sales/**/*.parquet"} {
		wantQuery(t, c, "SELECT k, n FROM 's3://lake/"+name+"'", "[1 1][2 1]")
	}
	for name, phrase := range map[string]string{
		"s3://lake/" + key: "only through their tables", "s3://lake/**/*.parquet": "only through their tables",
		"s3://lake/sales/../" + key: "plain path", "s3://other/a.parquet": "--lake-root",
		"s3://lake/none.parquet": "not exist", "s3://lake/a.csv": "only Parquet",
	} {
		wantError(t, queryError(t, c, "SELECT * FROM '"+name+"'"), phrase)
	}
}

func TestForksAndBackupsOfObjectStorage(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	c, ctx := suite.Open(t, onS3(settingsOf(server))), t.Context()
	register(t, c, "far", "s3://lake/root/far")
	create(t, c, define("a", "TEXTFILE", "s STRING")) // it is large, so that the others are read only after the changes
	add(t, c, "a", object{"s": strings.Repeat("x", 1<<20)})
	ice := define("ice", "iceberg", "n INT")
	ice.Properties = map[string]string{"write.metadata.previous-versions-max": "1"}
	create(t, c, ice)
	create(t, c, placed(catalog.Managed, "hive", "far", "t"))
	tables := []string{"ice", "hive"}
	for _, table := range tables {
		add(t, c, table, object{"n": 1})
	}
	fork, err := c.Fork()
	check(t, err)
	defer fork.Close()
	var backup bytes.Buffer
	check(t, c.Backup(ctx, hookedWriter{&backup, sync.OnceFunc(func() {
		for _, table := range slices.Repeat(tables, 2) {
			add(t, c, table, object{"n": 2})
		}
	})}))

	before := server.Keys("")
	copied := restored(t, &backup) // which knows no server
	create(t, fork, define("own", "AVRO", "n INT"))
	add(t, fork, "own", object{"n": 3})
	for _, table := range tables {
		add(t, copied, table, object{"n": 4})
		wantScan(t, copied, table, nil, "[n:1][n:4]")
		wantScan(t, fork, table, nil, "[n:1]")
		wantError(t, tryAppend(t, fork, table, object{"n": 5}), "a fork cannot")
		check(t, fork.Catalog().DeleteTable(ctx, "default", table))
	}
	if after := server.Keys(""); !slices.Equal(before, after) {
		t.Errorf("the objects were %q, and are %q", before, after)
	}

	key := server.Keys("wh/default/ice/data/")[0]
	data := server.Get(key)
	wantError(t, c.Backup(ctx, hookedWriter{io.Discard, sync.OnceFunc(func() { server.Put(key, slices.Repeat(data, 2)) })}), "was replaced")
	server.Put(key, data)
}

func TestAnInstanceOutlastsItsObjectStorage(t *testing.T) {
	t.Parallel()
	server, dir, ctx := s3test.Start(t), miniyt.Dir(t.TempDir()), t.Context()
	c := suite.Open(t, dir, onS3(settingsOf(server)))
	for _, name := range []string{"kept", "dropped"} {
		create(t, c, define(name, "iceberg", "n INT"))
		add(t, c, name, object{"n": 1})
	}
	server.Intercept(s3test.Fail)
	wantError(t, c.Catalog().DeleteTable(ctx, "default", "dropped"), "the change is made")
	check(t, c.Close())

	c = suite.Open(t, dir, onS3(settingsOf(server)))
	suite.WantCode(t, scanError(t, c, "kept"), yterrors.CodeUnavailable)
	suite.WantCode(t, tryAppend(t, c, "kept", object{"n": 2}), yterrors.CodeUnavailable)
	// It would take whatever files its folder has, and erase them in the end.
	suite.WantCode(t, c.Catalog().CreateTable(ctx, "default", define("blind", "AVRO", "n INT")), yterrors.CodeUnavailable)
	server.Intercept(s3test.Fail)
	check(t, c.Catalog().CreateDatabase(ctx, catalog.Database{Name: "other"}))
	if server.Requests() > 0 {
		t.Error("a commit that has no use for the server waited for it")
	}

	server.Intercept(nil)
	wantScan(t, c, "kept", nil, "[n:1]")
	create(t, c, define("dropped", "AVRO", "n INT"))
	wantScan(t, c, "dropped", nil, "")
	wantKeys(t, server, "wh/default/dropped/", 0)
}

func TestACallerStopsWaitingForObjectStorage(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	c := suite.Open(t, onS3(settingsOf(server)))
	create(t, c, define("t", "PARQUET", "n INT"))
	add(t, c, "t", object{"n": 1})
	for nth := 1; ; nth++ {
		ctx, cancel := context.WithCancel(t.Context())
		server.Intercept(s3test.Only(nth, func(_ int, _ http.ResponseWriter, r *http.Request, _ http.Handler) {
			cancel()
			<-r.Context().Done()
		}))
		_, err := sorted(lake.Scan[object](ctx, c, "t", nil))
		cancel()
		if server.Requests() < nth {
			check(t, err)
			break
		}
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("a cancellation at request %d gives %v", nth, err)
		}
	}
	server.Intercept(nil)
}

func TestCommitsNeedAConditionalWrite(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		r.Header.Del("If-None-Match")
		serve.ServeHTTP(w, r)
	})
	c := suite.Open(t, onS3(settingsOf(server)))
	create(t, c, define("t", "iceberg", "n INT"))
	wantError(t, tryAppend(t, c, "t", object{"n": 1}), "If-None-Match")
	wantKeys(t, server, "", 0)
}

func TestNoDefinitionLeadsToAnotherServer(t *testing.T) {
	t.Parallel()
	var visits atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer other.Close()
	host := strings.TrimPrefix(other.URL, "http://")
	server := s3test.Start(t)
	c, ctx := suite.Open(t, onS3(settingsOf(server))), t.Context()
	register(t, c, "l", "s3://lake/root")
	for i, uri := range []string{
		other.URL + "/lake/root", "s3://" + host + "/lake/root", "s3://lake@" + host + "/root", "s3://" + host + "#lake/root", "s3://lake?/root",
		"s3://other/root", "s3://lake", "s3://lake/root2", "s3://lake/root/../secret", `s3://lake/root/..\secret`, "s3://lake//root", "s3://LAKE/root", "s3://",
	} {
		check(t, c.SetNode(ctx, catalog.DefaultRoot+"/locations/l/@uri", uri, nil)) // past the catalog's own checks
		name := fmt.Sprint("t", i)
		create(t, c, placed(catalog.External, name, "l", name))
		wantError(t, scanError(t, c, name), "cannot be used")
		wantError(t, tryAppend(t, c, name, object{"n": 1}), "cannot be used")
	}
	register(t, c, "root", "s3://lake/root")
	aimed := placed(catalog.External, "aimed", "root", "t")
	aimed.AuthProperties = catalog.AuthProperties{"s3.endpoint": other.URL}
	create(t, c, aimed)
	wantError(t, scanError(t, c, "aimed"), "only the operator")
	if server.Requests() > 0 {
		t.Errorf("%d requests were sent for folders that are not allowed", server.Requests())
	}

	create(t, c, placed(catalog.External, "moved", "root", "moved"))
	for _, status := range []int{301, 302, 307} {
		server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, other.URL+r.URL.Path, status)
		})
		wantError(t, scanError(t, c, "moved"), "redirects are not followed")
		wantError(t, tryAppend(t, c, "moved", object{"n": 1}), "redirects are not followed")
	}
	server.Intercept(nil)
	if visits.Load() > 0 {
		t.Errorf("the other server had %d requests", visits.Load())
	}
}

func TestATablesKeysServeOnlyItsFolder(t *testing.T) {
	t.Parallel()
	server, dir, ctx := s3test.Start(t), miniyt.Dir(t.TempDir()), t.Context()
	server.SetAccessKey("ADASKEY")
	var log bytes.Buffer
	logger := miniyt.Logger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	c := suite.Open(t, dir, logger, onS3(settingsOf(server)))
	register(t, c, "l", "s3://lake/root")
	ada, _ := tenant(t, c, "ada"), tenant(t, c, "eve")
	for _, user := range []string{"ada", "eve"} {
		allow(t, c, catalog.DefaultRoot+"/locations", user, "use")
	}
	table := placed(catalog.Managed, "t", "l", "t")
	check(t, ada.Catalog().CreateTable(ctx, "ada", table))
	refusals := []error{tryAppend(t, ada, "ada.t", object{"n": 1})}
	wantError(t, refusals[0], "403 InvalidAccessKeyId")
	table.AuthProperties = catalog.AuthProperties{"accessKey": "ADASKEY", "secretKey": "adas-secret", "sessionTokenKey": "adas-token"}
	check(t, ada.Catalog().UpdateTable(ctx, "ada", "t", table, nil))
	add(t, ada, "ada.t", object{"n": 1})
	check(t, c.Close())

	c = suite.Open(t, dir, logger, onS3(settingsOf(server)))
	ada, eve := c.As("ada"), c.As("eve")
	wantScan(t, eve, "ada.t", nil, "[n:1]")
	table.Description = "changed"
	check(t, ada.Catalog().UpdateTable(ctx, "ada", "t", table, nil))
	check(t, c.CheckIntegrity(ctx))

	// Eve borrows the table's id, and moves a table of Ada's that she may change.
	var id string
	check(t, c.GetNode(ctx, databases+"/ada/t/@definition/id", &id, nil))
	check(t, eve.Catalog().CreateTable(ctx, "eve", placed(catalog.External, "forged", "l", "elsewhere")))
	writeDefinition(t, c, eve, databases+"/eve/forged", databases+"/eve/forged", func(d object) { d["id"] = id })
	shared := placed(catalog.External, "shared", "l", "shared")
	shared.AuthProperties = table.AuthProperties
	check(t, ada.Catalog().CreateTable(ctx, "ada", shared))
	allow(t, c, databases+"/ada/shared", "eve", "write")
	check(t, eve.Catalog().UpdateTable(ctx, "ada", "shared", placed(catalog.External, "shared", "l", "private"), nil))
	for _, name := range []string{"eve.forged", "ada.shared"} {
		refusals = append(refusals, scanError(t, eve, name))
		wantError(t, refusals[len(refusals)-1], "not given for this folder")
	}

	server.SetAccessKey("ROTATED") // the server now repeats the request's credentials in its message
	refusals = append(refusals, scanError(t, eve, "ada.t"))
	server.SetAccessKey("ADASKEY")
	check(t, ada.Catalog().DeleteTable(ctx, "ada", "t"))
	wantKeys(t, server, "", 0)

	// The instance's keys cannot see that the default folder is taken.
	server.Put("root/taken/theirs.parquet", []byte("x"))
	table.Name, table.Storage.RelativePath = "taken", ""
	check(t, ada.Catalog().CreateTable(ctx, "ada", table))
	check(t, ada.Catalog().DeleteTable(ctx, "ada", "taken"))
	wantKeys(t, server, "root/taken/", 1)
	check(t, c.Close())
	shown := fmt.Sprintf("%+v %#v %s", errors.Join(refusals...), settingsOf(server), &log)
	for _, secret := range []string{"ADASKEY", "adas-", s3test.AccessKey, s3test.SecretKey} {
		if strings.Contains(shown, secret) {
			t.Errorf("%s is in %s", secret, shown)
		}
	}
}

func TestSmallObjectsAreFetchedSideBySide(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	c := suite.Open(t, onS3(settingsOf(server)))
	run(t, c, "CREATE TABLE t USING parquet PARTITIONED BY (p) AS SELECT 1 AS n, 0 AS p")
	run(t, c, "INSERT INTO t VALUES (1, 1), (1, 2), (1, 3), (1, 4)")
	third := make(chan struct{})
	arrived := sync.OnceFunc(func() { close(third) })
	server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if strings.Contains(r.URL.Path, "/p=3/") {
			arrived()
		} else if strings.Contains(r.URL.Path, "/p=1/") {
			<-third // files that are opened in turn would never get there
		}
		serve.ServeHTTP(w, r)
	})
	wantScan(t, c, "t", &lake.ScanOptions{Columns: []string{"p"}}, "[p:0][p:1][p:2][p:3][p:4]")
	wantQuery(t, c, "SELECT count(*) FROM (SELECT n FROM t LIMIT 2)", "[2]")
}

// Some servers keep a directory that has been emptied, and let it crowd files out of a short listing.
func TestEmptiedDirectoriesHideNoTable(t *testing.T) {
	t.Parallel()
	server := s3test.Start(t)
	c := suite.Open(t, onS3(settingsOf(server)))
	server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
		query := r.URL.Query()
		if _, staged, _ := strings.Cut(r.URL.Path, "/_append-"); strings.Contains(staged, "/") {
			t.Errorf("%s would leave a directory behind", r.URL.Path)
		}
		if query.Get("max-keys") == "1" && query.Get("delimiter") == "" {
			fmt.Fprint(w, "<ListBucketResult><Name>lake</Name><IsTruncated>false</IsTruncated></ListBucketResult>")
			return
		}
		serve.ServeHTTP(w, r)
	})
	run(t, c, "CREATE TABLE t USING orc AS SELECT 1 AS n; INSERT INTO t VALUES (2)")
	wantScan(t, c, "t", nil, "[n:1][n:2]")
}
