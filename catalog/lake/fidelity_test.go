package lake_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestParquetUUIDsKeepTheirText(t *testing.T) {
	const text, standard = "30313233-3435-3637-3839-616263646566", "0123456789abcdef"
	type record struct {
		ID [16]byte `parquet:"id,uuid"`
	}
	var file, csv, again bytes.Buffer
	check(t, parquet.Write(&file, []record{{[16]byte([]byte(standard))}}))
	root, ctx := t.TempDir(), t.Context()
	c := suite.Open(t, lake.Enable(lake.Roots(root)))

	put(t, root+"/a.parquet", file.String())
	wantQuery(t, c, fmt.Sprintf("SELECT id FROM '%s/a.parquet'", root), "["+text+"]")
	put(t, create(t, c, define("t", "PARQUET", "id BYTES"))+"/a.parquet", file.String())
	wantScan(t, c, "t", nil, "[id:"+standard+"]")

	_, err := transfer.Import(ctx, c, &file, "//tmp/t", nil)
	check(t, err)
	_, csvErr := transfer.Export(ctx, c, ypath.Path("//tmp/t"), &csv, nil)
	_, err = transfer.Export(ctx, c, ypath.Path("//tmp/t"), &again, &transfer.ExportOptions{Format: "parquet"})
	check(t, errors.Join(csvErr, err))
	back, err := parquet.Read[record](bytes.NewReader(again.Bytes()), int64(again.Len()))
	if err != nil || string(back[0].ID[:]) != standard || strings.TrimSpace(csv.String()) != "id\n"+text {
		t.Errorf("exported as %q and %q, %v", &csv, back, err)
	}
}

func TestCopyFromAQueue(t *testing.T) {
	c, ctx := suite.Open(t, lake.Enable()), t.Context()
	s := schema.Schema{Columns: []schema.Column{{Name: "n", Type: schema.TypeInt64}}}
	_, err := c.CreateNode(ctx, ypath.Path("//tmp/q"), yt.NodeTable, &yt.CreateNodeOptions{Attributes: object{"dynamic": true, "schema": s}})
	check(t, err)
	check(t, c.MountTable(ctx, "//tmp/q", nil))
	check(t, c.InsertRows(ctx, "//tmp/q", []any{object{"n": 1}}, nil))
	_, err = lake.CopyFromYT(ctx, c, ypath.Path("//tmp/q"), "mounted")
	check(t, err)
	wantScan(t, c, "mounted", nil, "[n:1]")
	check(t, c.UnmountTable(ctx, "//tmp/q", nil))
	_, err = lake.CopyFromYT(ctx, c, ypath.Path("//tmp/q"), "unmounted")
	check(t, err)
	wantScan(t, c, "unmounted", nil, "[n:1]")
}

func TestIcebergTextDoesNotGetShorter(t *testing.T) {
	c := suite.Open(t, lake.Enable())
	limited := func(length *int) catalog.Table {
		table := define("t", "iceberg", "s VARCHAR")
		table.Columns[0].Precision = length
		return table
	}
	create(t, c, limited(new(5)))
	add(t, c, "t", object{"s": "hello"})
	for _, step := range []struct {
		length  *int
		allowed bool
	}{{new(4), false}, {new(6), true}, {nil, true}, {new(9), false}} {
		if err := c.Catalog().UpdateTable(t.Context(), "default", "t", limited(step.length), nil); (err == nil) != step.allowed {
			t.Fatalf("%+v: %v", step, err)
		}
	}
	wantScan(t, c, "t", nil, "[s:hello]")
}
