package transfer_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func exported(t *testing.T, c miniyt.Client, path ypath.Path, format string) string {
	t.Helper()
	var out strings.Builder
	_, err := transfer.Export(t.Context(), c, path, &out, &transfer.ExportOptions{Format: format})
	suite.Check(t, err)
	return out.String()
}

func get(t *testing.T, c miniyt.Client, path ypath.Path) (value any) {
	t.Helper()
	suite.Check(t, c.GetNode(t.Context(), path, &value, nil))
	return value
}

func create(t *testing.T, c miniyt.Client, path ypath.Path, kind yt.NodeType, text string) {
	t.Helper()
	var attributes map[string]any
	suite.Check(t, yson.Unmarshal([]byte(text), &attributes))
	_, err := c.CreateNode(t.Context(), path, kind, &yt.CreateNodeOptions{Recursive: true, Attributes: attributes})
	suite.Check(t, err)
}

func rowsOf(texts ...string) (rows []any) {
	for _, text := range texts {
		rows = append(rows, yson.RawValue(text))
	}
	return rows
}

func TestFailedImportChangesNothing(t *testing.T) {
	long := []byte("id,v\n")
	for i := range 20_001 {
		long = fmt.Appendf(long, "%d,x\n", i%20_000)
	}
	for _, key := range [][]string{nil, {"id"}} {
		c, options := suite.Open(t), transfer.ImportOptions{Key: key, Overwrite: true}
		for range 2 {
			rows, err := transfer.Import(t.Context(), c, strings.NewReader("id,v\n1,a\n2,b\n"), "//tmp/a/t", &options)
			if rows != 2 || err != nil {
				t.Fatalf("Import = %d, %v", rows, err)
			}
		}
		for _, text := range []string{"id,v\n0,a\n0,b\n", string(long)}[:2*len(key)] {
			if _, err := transfer.Import(t.Context(), c, strings.NewReader(text), "//tmp/a/t", &options); err == nil || !strings.Contains(err.Error(), "is repeated") {
				t.Errorf("a repeated key: %v", err)
			}
		}
		ctx, interrupt := context.WithCancel(t.Context())
		options.Progress = func(done, total int64) {
			if done == total {
				interrupt()
			}
		}
		if _, err := transfer.Import(ctx, c, strings.NewReader("id,v\n3,c\n"), "//tmp/a/t", &options); !errors.Is(err, context.Canceled) {
			t.Errorf("an interrupted import: %v", err)
		}
		interrupt()
		if rows, nodes, open := exported(t, c, "//tmp/a/t", "csv"), get(t, c, "//tmp/a/@count"), get(t, c, "//sys/transactions/@count"); rows != "id,v\n1,a\n2,b\n" || nodes != int64(1) || open != int64(0) {
			t.Errorf("key %q: left rows %q, %v nodes and %v transactions", key, rows, nodes, open)
		}
	}
}

func fillSubtree(t *testing.T, c miniyt.Client) {
	ctx := t.Context()
	create(t, c, "//home/a", yt.NodeMap, `{owner_team=<x=1>data}`)
	create(t, c, "//home/a/doc", yt.NodeDocument, `{value={k=[1;2u]}}`)
	suite.Check(t, c.SetNode(ctx, ypath.Path(`//home/a/odd\/name`), yson.RawValue(`<note=hi>5`), nil))
	create(t, c, "//home/a/file", yt.NodeFile, `{executable=%true}`)
	w, err := c.WriteFile(ctx, ypath.Path("//home/a/file"), nil)
	suite.Check(t, err)
	_, err = io.WriteString(w, "content")
	suite.Check(t, errors.Join(err, w.Close()))

	create(t, c, "//home/a/static", yt.NodeTable, `{optimize_for=scan;schema=[{name=k;type=int64;sort_order=ascending};
		{name=s;type_v3={type_name=struct;members=[{name=x;type=int64}]}}]}`)
	suite.Check(t, miniyt.WriteRows(ctx, c, ypath.Path("//home/a/static"), slices.Values(rowsOf(`{k=1;s={x=2}}`))))
	suite.Check(t, miniyt.WriteRows(ctx, c, ypath.Path("//home/a/loose"), slices.Values(rowsOf(`{a=1}`, `{b=[x]}`))))
	create(t, c, "//home/a/link", yt.NodeLink, `{target_path="//home/a/static"}`)

	create(t, c, "//home/a/sorted", yt.NodeTable, `{dynamic=%true;min_data_ttl=5;pivot_keys=[[];[5u]];schema=[
		{name=h;type=uint64;sort_order=ascending;expression="farm_hash(k)"};{name=k;type=int64;sort_order=ascending};{name=v;type=any}]}`)
	suite.Check(t, c.MountTable(ctx, "//home/a/sorted", nil))
	suite.Check(t, c.InsertRows(ctx, "//home/a/sorted", rowsOf(`{k=1;v={a=1}}`, `{k=2}`), nil))
	for _, queue := range []ypath.Path{"//home/a/queue", "//home/a/idle"} {
		create(t, c, queue, yt.NodeTable, `{dynamic=%true;tablet_count=2;schema=[{name=v;type=int64}]}`)
		suite.Check(t, c.MountTable(ctx, queue, nil))
		suite.Check(t, c.InsertRows(ctx, queue, rowsOf(`{"$tablet_index"=1;v=1}`, `{"$tablet_index"=1;v=2}`, `{"$tablet_index"=0;v=3}`), nil))
	}
	suite.Check(t, c.TrimRows(ctx, "//home/a/queue", 1, 1, nil))
	suite.Check(t, c.UnmountTable(ctx, "//home/a/idle", nil))
}

func TestCopyThereAndBack(t *testing.T) {
	ctx, source, cluster, back := t.Context(), suite.Open(t), suite.Dial(t), suite.Open(t)
	fillSubtree(t, source)
	_, err := transfer.Copy(ctx, source, "//home/a", cluster, "//tmp/new/b", nil)
	suite.Check(t, err)
	copied, err := transfer.Copy(ctx, cluster, "//tmp/new/b", back, "//home/a", nil)
	if want := (transfer.Copied{Nodes: 10, Rows: 10, FileBytes: 7}); copied != want || err != nil {
		t.Fatalf("Copy = %+v, %v; want %+v", copied, err, want)
	}
	for _, path := range []ypath.Path{
		"/@owner_team", "/doc", `/odd\/name`, `/odd\/name/@note`, "/file/@executable", "/link&/@target_path", "/loose/@schema_mode",
		"/static/@schema", "/static/@optimize_for", "/sorted/@pivot_keys", "/sorted/@min_data_ttl", "/sorted/@tablet_state",
		"/queue/@tablets/1/trimmed_row_count", "/idle/@tablet_state", "/idle/@tablets/1/flushed_row_count",
	} {
		if got, want := get(t, back, "//home/a"+path), get(t, source, "//home/a"+path); !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	}
	for _, table := range []ypath.Path{"/static", "/loose", "/sorted", "/queue", "/idle"} {
		want := exported(t, source, "//home/a"+table, "csv")
		if there, got := exported(t, cluster, "//tmp/new/b"+table, "csv"), exported(t, back, "//home/a"+table, "csv"); there != want || got != want {
			t.Errorf("%s has %q, then %q; want %q", table, there, got, want)
		}
	}
	if got := exported(t, back, "//home/a/loose", "csv"); got != "a,b\n1,\n,\"[\"\"x\"\"]\"\n" {
		t.Errorf("a table without a schema gives %q", got)
	}
}

func TestCopyFillsAnEmptyFolder(t *testing.T) {
	ctx, source, fresh := t.Context(), suite.Open(t), suite.Open(t)
	fillSubtree(t, source)
	suite.Check(t, source.SetNode(ctx, ypath.Path("//home/@note"), "kept", nil))
	id := get(t, fresh, "//home/@id")
	_, err := transfer.Copy(ctx, source, "//home", fresh, "//home", nil)
	suite.Check(t, err)
	for path, want := range map[ypath.Path]any{
		"/@id": id, "/@count": int64(1), "/@note": "kept", "/a/@account": "default", "/a/sorted/@tablet_state": "mounted",
	} {
		if got := get(t, fresh, "//home"+path); got != want {
			t.Errorf("%s = %v, want %v", path, got, want)
		}
	}
	_, err = transfer.Copy(ctx, source, "//home", fresh, "//home", nil)
	suite.WantCode(t, err, yterrors.CodeAlreadyExists)
}

func TestFailedCopyLeavesNothing(t *testing.T) {
	source, destination := suite.Open(t), suite.Open(t)
	fillSubtree(t, source)
	before := get(t, destination, "//tmp/@count")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := transfer.Copy(ctx, source, "//home/a", destination, "//tmp/b/c", &transfer.CopyOptions{Progress: func(_ transfer.Copied, at ypath.Path) {
		if at == "//home/a/static" {
			interrupt()
		}
	}})
	if left := get(t, destination, "//tmp/@count"); !errors.Is(err, context.Canceled) || left != before {
		t.Errorf("Copy = %v, and left %v nodes", err, left)
	}
}

func TestQueryFilesOverHTTP(t *testing.T) {
	root, outside := t.TempDir(), filepath.Join(t.TempDir(), "secret.csv")
	suite.Check(t, errors.Join(os.WriteFile(filepath.Join(root, "a.csv"), []byte("n\n2\n3\n"), 0o600), os.WriteFile(outside, []byte("n\n1\n"), 0o600)))
	c := suite.Dial(t, transfer.QueryFiles(nil, root))
	var sums []int
	for sum, err := range miniyt.Query[int](t.Context(), c, "SELECT sum(n) FROM 'a.csv'") {
		suite.Check(t, err)
		sums = append(sums, sum)
	}
	if !slices.Equal(sums, []int{5}) {
		t.Errorf("sums = %v", sums)
	}
	if _, err := c.Exec(t.Context(), "SELECT * FROM '"+outside+"'"); err == nil || !strings.Contains(err.Error(), "outside the directories") {
		t.Errorf("a file outside the root: %v", err)
	}
}
