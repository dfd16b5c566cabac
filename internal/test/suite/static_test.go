package suite

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const salesPath ypath.Path = "//tmp/shop/sales"

type saleRow struct {
	ID   int64   `yson:"id,key"`
	City string  `yson:"city"`
	Note *string `yson:"note"`
}

func saleRows(from, to int) iter.Seq[saleRow] {
	return func(yield func(saleRow) bool) {
		for i := from; i < to; i++ {
			if !yield(saleRow{ID: int64(i), City: []string{"Oslo", "Ur", "Lima"}[i%3]}) {
				return
			}
		}
	}
}

func wantStaticRows[T any](t *testing.T, c yt.TableClient, path ypath.YPath, want ...T) {
	t.Helper()
	var got []T
	for value, err := range miniyt.ReadRows[T](t.Context(), c, path) {
		Check(t, err)
		got = append(got, value)
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%v has %d rows, %.300s; want %d, %.300s", path, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
	}
}

func wantSales(t *testing.T, c yt.TableClient, path ypath.YPath, from, to int) {
	t.Helper()
	wantStaticRows(t, c, path, slices.Collect(saleRows(from, to))...)
}

func TestStaticTableLargerThanABlock(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		Check(t, miniyt.WriteRows(t.Context(), c, salesPath, saleRows(0, 6000)))
		Check(t, miniyt.WriteRows(t.Context(), c, salesPath.Rich().SetAppend(), saleRows(6000, 6010)))
		wantSales(t, c, salesPath, 0, 6010)
		wantSales(t, c, salesPath+"[5990:#6005]", 5990, 6005)
		wantSales(t, c, salesPath.Rich().AddRange(ypath.Exact(ypath.Key(uint8(200)))), 200, 201)
		wantStaticRows(t, c, salesPath+"{city}[#3001]", map[string]any{"city": "Ur"})
	}, miniyt.MemoryBudget(1<<20))
}

func TestFailedStaticWriteChangesNothing(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		Check(t, miniyt.WriteRows(ctx, c, salesPath, saleRows(0, 2)))
		for _, good := range []int{1, 6000} {
			w, err := c.WriteTable(ctx, salesPath, nil)
			Check(t, err)
			for sale := range saleRows(0, good) {
				Check(t, w.Write(sale))
			}
			err = errors.Join(w.Write(map[string]any{"id": good, "city": 1.5}), w.Commit())
			WantCode(t, err, yterrors.CodeSchemaViolation)
			if text := err.Error(); !strings.Contains(text, fmt.Sprint("row ", good)) || !strings.Contains(text, `"city"`) {
				t.Errorf("the error names no row or column: %v", err)
			}
		}
		w, err := c.WriteTable(ctx, salesPath.Rich().SetAppend(), nil)
		Check(t, err)
		for sale := range saleRows(2, 6000) {
			Check(t, w.Write(sale))
		}
		Check(t, w.Rollback())
		WantCode(t, w.Commit(), yterrors.CodeCanceled)
		wantSales(t, c, salesPath, 0, 2)

		WantCode(t, miniyt.WriteRows(ctx, c, salesPath+"2", slices.Values([]saleRow{{ID: 2}, {ID: 1}})), yterrors.CodeSortOrderViolation)
		if exists, err := c.NodeExists(ctx, salesPath+"2", nil); err != nil || exists {
			t.Errorf("a failed write left its table: %v, %v", exists, err)
		}
	})
}

func TestStaticReaderOutlivesItsTable(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		Check(t, miniyt.WriteRows(t.Context(), c, salesPath, saleRows(0, 20_000)))
		r, err := c.ReadTable(t.Context(), salesPath, nil)
		Check(t, err)
		Check(t, c.RemoveNode(t.Context(), salesPath, nil))
		rows := 0
		for r.Next() {
			rows++
		}
		if Check(t, r.Err()); rows != 20_000 {
			t.Errorf("read %d rows", rows)
		}
	})
}

func TestWriteTableCreatesFromTheFirstRow(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		write := func(sale saleRow, options ...yt.WriteTableOption) error {
			w, err := yt.WriteTable(t.Context(), c, salesPath, options...)
			Check(t, err)
			return errors.Join(w.Write(sale), w.Commit(), w.Rollback())
		}
		Check(t, write(saleRow{ID: 0, City: "Oslo"}, yt.WithCreateOptions(yt.WithRecursive())))
		WantCode(t, write(saleRow{}), yterrors.CodeAlreadyExists)
		Check(t, write(saleRow{ID: 1, City: "Ur"}, yt.WithExistingTable(), yt.WithAppend()))
		wantSales(t, c, salesPath, 0, 2)
		var got schema.Schema
		if Check(t, c.GetNode(t.Context(), salesPath.Attr("schema"), &got, nil)); !got.Equal(schema.MustInfer(saleRow{})) {
			t.Errorf("schema = %+v", got)
		}
	})
}

func TestStructsFillCompositeColumns(t *testing.T) {
	type point struct {
		Y int64 `yson:"y"`
		X int64 `yson:"x"`
	}
	type shape struct {
		Points []point `yson:"points"`
	}
	member := func(name string) schema.StructMember { return schema.StructMember{Name: name, Type: schema.TypeInt32} }
	points := schema.List{Item: schema.Struct{Members: []schema.StructMember{member("x"), member("y")}}}
	Run(t, func(t *testing.T, c miniyt.Client) {
		path := salesPath.Rich().SetSchema(schema.Schema{Columns: []schema.Column{{Name: "points", ComplexType: points}}})
		want := shape{[]point{{X: 1, Y: 2}}}
		Check(t, miniyt.WriteRows(t.Context(), c, path, slices.Values([]shape{want})))
		wantStaticRows(t, c, salesPath, want)
	})
}

// A cluster takes a dict as pairs and a struct as a map, and so does every way in.
func TestCompositesHaveOneSpelling(t *testing.T) {
	type object = map[string]any
	s := schema.Schema{Columns: []schema.Column{
		{Name: "d", ComplexType: schema.Dict{Key: schema.TypeString, Value: schema.TypeInt64}},
		{Name: "s", ComplexType: schema.Struct{Members: []schema.StructMember{{Name: "x", Type: schema.TypeInt64}}}},
	}}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, queue := t.Context(), ypath.Path("//tmp/queue")
		_, err := c.CreateNode(ctx, queue, yt.NodeTable, &yt.CreateNodeOptions{Attributes: object{"dynamic": true, "schema": s}})
		Check(t, err)
		Check(t, c.MountTable(ctx, queue, nil))
		pairs, members := [][]any{{"k", 1}}, object{"x": 1}
		for i, r := range []object{{"d": pairs, "s": members}, {"d": object{"k": 1}, "s": members}, {"d": pairs, "s": []int{1}}} {
			for _, err := range []error{
				miniyt.WriteRows(ctx, c, salesPath.Rich().SetSchema(s), slices.Values([]object{r})), c.InsertRows(ctx, queue, []any{r}, nil),
			} {
				if i == 0 {
					Check(t, err)
				} else {
					WantCode(t, err, yterrors.CodeSchemaViolation)
				}
			}
		}
	})
}

func TestBlobTableAndStatistics(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		parts := []map[string]any{{"n": 0, "data": "abc"}, {"n": 1, "data": "d"}}
		Check(t, miniyt.WriteRows(t.Context(), c, salesPath, slices.Values(parts)))
		r, err := c.ReadBlobTable(t.Context(), salesPath, &yt.ReadBlobTableOptions{PartSize: 3, PartIndexColumnName: "n", Offset: 1})
		Check(t, err)
		if data, err := io.ReadAll(r); errors.Join(err, r.Close()) != nil || string(data) != "bcd" {
			t.Errorf("read %q, %v", data, err)
		}
		stats, err := c.GetTableColumnarStatistics(t.Context(), []ypath.YPath{salesPath + "{data}"}, nil)
		if Check(t, err); stats[0].ColumnDataWeights["data"] != 4 || stats[0].ColumnMaxValues["data"] != "d" {
			t.Errorf("statistics = %+v", stats)
		}
	})
}

func TestPartitionsCoverTheirTables(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, paths := t.Context(), []ypath.YPath{salesPath + "[10:]", salesPath + "2"}
		Check(t, miniyt.WriteRows(ctx, c, salesPath, saleRows(0, 200)))
		Check(t, miniyt.WriteRows(ctx, c, paths[1], saleRows(100, 300)))
		var cookie []byte
		for _, mode := range []yt.PartitionMode{yt.PartitionModeOrdered, yt.PartitionModeSorted} {
			options := yt.PartitionTablesOptions{DataWeightPerPartition: 1, MaxPartitionCount: new(5), PartitionMode: mode, EnableCookies: true}
			answer, err := c.PartitionTables(ctx, paths, &options)
			Check(t, err)
			owners, rows := map[int64]int{}, 0
			for i, p := range answer.Partitions {
				var want []saleRow
				for _, path := range p.TableRanges {
					for sale, err := range miniyt.ReadRows[saleRow](ctx, c, path) {
						if owner, seen := owners[sale.ID]; err != nil || mode == yt.PartitionModeSorted && seen && owner != i {
							t.Fatalf("key %d is in partitions %d and %d: %v", sale.ID, owner, i, err)
						}
						want, owners[sale.ID] = append(want, sale), i
					}
				}
				cookie, rows = p.Cookie, rows+len(want)
				r, err := c.ReadTablePartition(ctx, cookie, nil)
				for Check(t, err); r.Next(); want = want[1:] {
					var sale saleRow
					if Check(t, r.Scan(&sale)); sale != want[0] {
						t.Fatalf("the cookie gives %v, the ranges %v", sale, want[0])
					}
				}
				if Check(t, r.Err()); len(want) > 0 {
					t.Fatalf("the cookie misses %d rows", len(want))
				}
			}
			if count := len(answer.Partitions); rows != 390 || len(owners) != 290 || count < 4 || count > 5 {
				t.Errorf("%s: %d partitions hold %d rows and %d keys", mode, count, rows, len(owners))
			}
		}
		Check(t, miniyt.WriteRows(ctx, c, paths[1], saleRows(0, 1)))
		if _, err := c.ReadTablePartition(ctx, cookie, nil); err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("a stale cookie gave %v", err)
		}
	})
}
