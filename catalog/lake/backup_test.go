package lake_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
)

func restored(t *testing.T, backup io.Reader, options ...lake.Option) miniyt.Client {
	t.Helper()
	dir := t.TempDir()
	check(t, miniyt.Restore(dir, backup))
	return suite.Open(t, miniyt.Dir(dir), lake.Enable(options...))
}

// hookedWriter calls first before its first write.
type hookedWriter struct {
	io.Writer
	first func()
}

func (w hookedWriter) Write(p []byte) (int, error) {
	w.first()
	return w.Writer.Write(p)
}

func TestBackupHoldsTheFilesOfOneMoment(t *testing.T) {
	suite.Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		// The first file is large, so that the others are read only after the changes.
		create(t, c, define("a", "TEXTFILE", "s STRING"))
		add(t, c, "a", object{"s": strings.Repeat("x", 1<<20)})
		for _, format := range formats {
			create(t, c, define(format, format, "n INT", "/", "p INT"))
			add(t, c, format, object{"n": 1, "p": 1}, object{"n": 2, "p": 2})
		}
		create(t, c, external("kept", "w", ""))
		add(t, c, "kept", object{"n": 3})
		var backup bytes.Buffer
		check(t, c.Backup(ctx, hookedWriter{&backup, sync.OnceFunc(func() {
			add(t, c, "iceberg", object{"n": 9, "p": 1})
			check(t, c.Catalog().DeleteTable(ctx, "default", "avro"))
			create(t, c, define("avro", "AVRO", "n INT"))
			add(t, c, "avro", object{"n": 9})
		})}))
		if miniyt.Restore(t.TempDir(), bytes.NewReader(backup.Bytes()[:bytes.Index(backup.Bytes(), []byte("miniytBK"))])) == nil {
			t.Error("the files alone passed for a backup")
		}

		copied := restored(t, &backup)
		for _, format := range formats {
			add(t, copied, format, object{"n": 4, "p": 1})
			wantQuery(t, copied, "SELECT n FROM "+format, "[1][2][4]")
		}
		wantScan(t, copied, "kept", nil, "[n:3]")
		check(t, copied.CheckIntegrity(ctx))
		wantQuery(t, c, "SELECT n FROM iceberg", "[1][2][9]")
	}, lake.Enable())
}

func TestRestoredTablesShareNoFolderWithTheOriginal(t *testing.T) {
	root, ctx := t.TempDir(), t.Context()
	options := []lake.Option{lake.Roots(root), lake.Warehouse(t.TempDir())}
	c := suite.Open(t, lake.Enable(options...))
	check(t, c.Catalog().CreateLocation(ctx, catalog.Location{ID: "far", URI: root}))
	far := define("far", "iceberg", "n INT")
	far.Storage.LocationID = "far"
	for _, table := range []catalog.Table{far, define("near", "AVRO", "n INT")} {
		create(t, c, table)
		add(t, c, table.Name, object{"n": 1})
	}
	before := filesIn(root)
	var backup bytes.Buffer
	check(t, c.Backup(ctx, &backup))
	wantFiles(t, root, len(before))

	copied := restored(t, &backup, options...)
	for _, name := range []string{"far", "near"} {
		add(t, c, name, object{"n": 2})
		add(t, copied, name, object{"n": 3})
		wantScan(t, copied, name, nil, "[n:1][n:3]")
		table, err := copied.Catalog().GetTable(ctx, "default", name, nil)
		check(t, err)
		folder := strings.TrimPrefix(table.Storage.LocationURI, "file://")
		check(t, copied.Catalog().DeleteTable(ctx, "default", name))
		wantFiles(t, folder, 0)
		wantScan(t, c, name, nil, "[n:1][n:2]")
	}
}

func TestFilesThatHaveGoneAreAnError(t *testing.T) {
	losses := map[string]func(folder string) error{
		"folder": os.RemoveAll,
		"newest": func(folder string) error {
			names := slices.DeleteFunc(filesIn(folder), func(name string) bool { return strings.HasSuffix(name, ".text") })
			return os.Remove(slices.Max(names))
		},
	}
	for _, format := range formats {
		for loss, lose := range losses {
			t.Run(format+"/"+loss, func(t *testing.T) {
				c, ctx, table := suite.Open(t, lake.Enable()), t.Context(), define("t", format, "n INT")
				folder := create(t, c, table)
				add(t, c, "t", object{"n": 1})
				add(t, c, "t", object{"n": 2})
				check(t, c.CheckIntegrity(ctx))
				check(t, lose(folder))
				_ = tryAppend(t, c, "t", object{"n": 3}) // whether refused or not, it hides nothing
				for _, err := range []error{scanError(t, c, "t"), queryError(t, c, "SELECT count(*) FROM t"), c.CheckIntegrity(ctx), c.Backup(ctx, io.Discard)} {
					wantError(t, err, "have gone")
				}
				table.Properties = map[string]string{"miniyt.recount": "1"}
				check(t, c.Catalog().UpdateTable(ctx, "default", "t", table, nil))
				check(t, scanError(t, c, "t"))
				check(t, c.CheckIntegrity(ctx))
			})
		}
	}
}

func TestBackupNeedsEveryFileThatIcebergNames(t *testing.T) {
	for _, suffix := range []string{".parquet", "-m0.avro"} {
		c := suite.Open(t, lake.Enable())
		folder := create(t, c, define("t", "iceberg", "n INT"))
		add(t, c, "t", object{"n": 1})
		files := filesIn(folder)
		check(t, os.Remove(files[slices.IndexFunc(files, func(name string) bool { return strings.HasSuffix(name, suffix) })]))
		wantError(t, c.Backup(t.Context(), io.Discard), "have gone")
		wantError(t, c.CheckIntegrity(t.Context()), "have gone")
		wantError(t, queryError(t, c, "SELECT count(*) FROM t"), suffix)
	}
}

func TestExternalTableThatLostEveryFileIsAnError(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	folder := create(t, c, external("t", "w", ""))
	put(t, folder+"/a", "1\n")
	put(t, folder+"/b", "2\n")
	wantScan(t, c, "t", nil, "[n:1][n:2]")
	check(t, os.Remove(folder+"/a"))
	wantScan(t, c, "t", nil, "[n:2]")
	check(t, os.Remove(folder+"/b"))
	wantError(t, scanError(t, c, "t"), "have gone")
}

func TestCheckFindsAChangedByte(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	folder := create(t, c, define("t", "TEXTFILE", "n INT"))
	add(t, c, "t", object{"n": 1})
	put(t, filesIn(folder)[0], "3\n")
	wantError(t, c.CheckIntegrity(t.Context()), "checksums differ")
}

func TestTablesOlderThanTheRegisterAreEntered(t *testing.T) {
	root, dir, ctx := t.TempDir(), miniyt.Dir(t.TempDir()), t.Context()
	c := suite.Open(t, dir, lake.Enable(lake.Roots(root)))
	tenant(t, c, "ada")
	check(t, c.Catalog().CreateLocation(ctx, catalog.Location{ID: "far", URI: root}))
	far := define("far", "AVRO", "n INT")
	far.Storage.LocationID = "far"
	folder := create(t, c, far)
	create(t, c, define("near", "AVRO", "n INT"))
	add(t, c, "far", object{"n": 1})
	add(t, c, "near", object{"n": 2})
	check(t, c.RemoveNode(ctx, warehouse.Register, &yt.RemoveNodeOptions{Recursive: true}))
	check(t, c.Close())

	c = suite.Open(t, dir)
	wantError(t, c.Backup(ctx, io.Discard), "lake.Enable")
	wantError(t, c.CheckIntegrity(ctx), "lake.Enable")
	check(t, c.Close())

	c = suite.Open(t, dir, lake.Enable())
	wantError(t, c.Backup(ctx, io.Discard), "lake.Roots")
	check(t, c.Close())

	c = suite.Open(t, dir, lake.Enable(lake.Roots(root)))
	wantScan(t, c.As("ada"), "far", nil, "[n:1]")
	check(t, c.Catalog().DeleteTable(ctx, "default", "near"))
	check(t, c.Close())

	c = suite.Open(t, dir)
	wantError(t, c.Backup(ctx, io.Discard), "lake.Enable")
	check(t, c.Close())
	check(t, os.RemoveAll(folder))
	wantError(t, scanError(t, suite.Open(t, dir, lake.Enable(lake.Roots(root))), "far"), "have gone")
}

func TestForkKeepsTheRowsOfItsMoment(t *testing.T) {
	parent, ctx := suite.Open(t, lake.Enable()), t.Context()
	tables := []string{"avro", "iceberg"}
	for _, format := range tables {
		create(t, parent, define(format, format, "n INT"))
		add(t, parent, format, object{"n": 1})
	}
	fork, err := parent.Fork()
	check(t, err)
	defer fork.Close()
	create(t, fork, define("own", "AVRO", "n INT"))
	add(t, fork, "own", object{"n": 5})
	add(t, parent, "avro", object{"n": 2})
	var backup bytes.Buffer
	check(t, fork.Backup(ctx, &backup))
	wantQuery(t, restored(t, &backup), "SELECT * FROM avro, iceberg, own", "[1 1 5]")

	add(t, parent, "iceberg", object{"n": 2})
	if snapshots, err := lake.Snapshots(ctx, fork, "iceberg"); err != nil || len(snapshots) != 1 || !snapshots[0].Current {
		t.Fatalf("the fork has snapshots %+v, %v", snapshots, err)
	}
	for _, format := range tables {
		wantScan(t, fork, format, nil, "[n:1]")
		check(t, parent.Catalog().DeleteTable(ctx, "default", format))
		create(t, parent, define(format, format, "n INT"))
		add(t, parent, format, object{"n": 3})
		wantError(t, scanError(t, fork, format), "parent of this fork deleted it")
	}
}

// A copy of the directory from the middle of an append is what a kill would leave.
func TestKilledAppendIsCollectedAndRetried(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	c := suite.Open(t, miniyt.Dir(dir), lake.Enable())
	folder := create(t, c, define("t", "iceberg", "n INT"))
	add(t, c, "t", object{"n": 1})
	before := filesIn(folder)
	killed := filepath.Join(t.TempDir(), "db")
	fence, err := c.BeginTx(ctx, nil)
	check(t, err)
	_, err = fence.LockNode(ctx, databases+"/default/t", yt.LockShared, nil)
	check(t, err)
	check(t, os.CopyFS(killed, os.DirFS(dir)))
	check(t, fence.Abort())

	add(t, c, "t", object{"n": 2})
	there := func(name string) string { return killed + strings.TrimPrefix(name, dir) }
	for _, name := range filesIn(folder) {
		if slices.Contains(before, name) || strings.HasSuffix(name, ".metadata.json") {
			continue
		}
		put(t, there(name), "written before the kill")
		if id, ok := strings.CutPrefix(filepath.Base(name), "part-"); ok {
			check(t, os.Mkdir(there(folder)+"/_append-"+id[:36]+".open", 0o777))
		}
	}
	// This one was killed after its commit.
	check(t, os.Mkdir(there(folder)+"/_append-"+filepath.Base(before[0])[len("part-"):][:36]+".open", 0o777))

	c = suite.Open(t, miniyt.Dir(killed), lake.Enable())
	wantFiles(t, there(folder), len(before))
	var locks int
	check(t, c.GetNode(ctx, databases+"/default/t/@lock_count", &locks, nil))
	if locks != 0 {
		t.Errorf("the table still has %d locks", locks)
	}
	add(t, c, "t", object{"n": 2})
	wantScan(t, c, "t", nil, "[n:1][n:2]")
	check(t, c.CheckIntegrity(ctx))
}

func TestCopyRefusesToLeaveFilesBehind(t *testing.T) {
	dir, ctx := miniyt.Dir(t.TempDir()), t.Context()
	c := suite.Open(t, dir, lake.Enable())
	tryCopy := func() error {
		_, err := transfer.Copy(ctx, c, "//home", suite.Open(t), "//home", nil)
		return err
	}
	create(t, c, define("t", "AVRO", "n INT"))
	check(t, tryCopy())
	add(t, c, "t", object{"n": 1})
	wantError(t, tryCopy(), "files a copy cannot carry")
	check(t, c.Close())
	c = suite.Open(t, dir)
	wantError(t, tryCopy(), "files a copy cannot carry")
}
