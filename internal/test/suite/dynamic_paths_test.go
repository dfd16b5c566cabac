package suite

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const twinRows = 5000 // several steps of an outline

// twins makes the dynamic table //tmp/dynamic, with gaps in its keys, and //tmp/static with the same rows.
func twins(t *testing.T) miniyt.Client {
	c := Open(t)
	rows := make([]counter, twinRows)
	for i := range rows {
		rows[i] = counter{ID: int64(3 * i), Value: int64(i % 7)}
	}
	Check(t, ensured[counter](t, c, "//tmp/dynamic").Put(t.Context(), rows...))
	Check(t, miniyt.WriteRows(t.Context(), c, ypath.Path("//tmp/static"), slices.Values(rows)))
	return c
}

var twinSelectors = []string{"", "{id}", "{value}", "[100:9000]", "[7000:,:10,5:3500]", "[9:3]", "[3072]"}

func TestRichPathsOfDynamicAndStaticTablesAgree(t *testing.T) {
	c := twins(t)
	query := func(text string, path string) (rows [][]any) {
		for r, err := range miniyt.Query[[]any](t.Context(), c, fmt.Sprintf(text, path)) {
			Check(t, err)
			rows = append(rows, r)
		}
		return rows
	}
	agree := func(text, path string) {
		got, want := query(text, fmt.Sprintf(path, "//tmp/dynamic")), query(text, fmt.Sprintf(path, "//tmp/static"))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s over %s: %d rows differ from the %d of a static table", text, path, len(got), len(want))
		}
	}
	for _, selector := range twinSelectors {
		agree("SELECT * FROM [%s]", "%s"+selector)
	}
	agree("SELECT * FROM [%s] WHERE id IN (6, 7, 7002) OR id > 14900", "%s[7000:,:10,5:3500]")
	agree("SELECT value, id FROM [%s] WHERE value < 30", "<rename_columns={id=value;value=id}>%s")
}

func TestStatisticsOfDynamicAndStaticTablesAgree(t *testing.T) {
	paths := []ypath.YPath{ypath.Path("//tmp/dynamic"), ypath.Path("//tmp/static")}
	both, err := twins(t).GetTableColumnarStatistics(t.Context(), paths, nil)
	Check(t, err)
	both[0].TimestampTotalWeight = nil
	if !reflect.DeepEqual(both[0], both[1]) {
		t.Errorf("the dynamic table has %+v, and the static one %+v", both[0], both[1])
	}
}

func TestPartitionsOfDynamicAndStaticTablesAgree(t *testing.T) {
	c := twins(t)
	partitions := func(path string, mode yt.PartitionMode) (all [][]counter) {
		options := yt.PartitionTablesOptions{DataWeightPerPartition: 9000, PartitionMode: mode}
		answer, err := c.PartitionTables(t.Context(), []ypath.YPath{ypath.Path(path)}, &options)
		Check(t, err)
		for _, p := range answer.Partitions {
			r, err := c.ReadTable(t.Context(), p.TableRanges[0], nil)
			Check(t, err)
			var rows []counter
			for r.Next() {
				rows = append(rows, counter{})
				Check(t, r.Scan(&rows[len(rows)-1]))
			}
			Check(t, r.Err())
			Check(t, r.Close())
			all = append(all, rows)
		}
		return all
	}
	for _, selector := range twinSelectors {
		for _, mode := range []yt.PartitionMode{yt.PartitionModeOrdered, yt.PartitionModeSorted} {
			got, want := partitions("//tmp/dynamic"+selector, mode), partitions("//tmp/static"+selector, mode)
			if selector == "{id}" || selector == "{value}" { // only a static table is weighed by column
				got, want = [][]counter{slices.Concat(got...)}, [][]counter{slices.Concat(want...)}
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%q, %s: %d partitions differ from the %d of a static table", selector, mode, len(got), len(want))
			}
		}
	}
}

func TestRichPathsDoNotCopyADynamicTable(t *testing.T) {
	const rows = 50_000
	c := Open(t)
	ctx, paths := t.Context(), []ypath.YPath{ypath.Path("//tmp/t{id}")}
	Check(t, ensured[counter](t, c, "//tmp/t").Put(ctx, counters(rows)...))
	for name, read := range map[string]func(){
		"SQL": func() {
			for _, err := range miniyt.Query[int64](ctx, c, "SELECT id FROM [//tmp/t{id}] LIMIT 1") {
				Check(t, err)
			}
		},
		"statistics": func() {
			_, err := c.GetTableColumnarStatistics(ctx, paths, nil)
			Check(t, err)
		},
		"partitions": func() {
			_, err := c.PartitionTables(ctx, paths, &yt.PartitionTablesOptions{DataWeightPerPartition: 1 << 30})
			Check(t, err)
		},
	} {
		read() // the first read puts the keys in order
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		read()
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 12*rows {
			t.Errorf("%s over %d rows allocates %d bytes", name, rows, bytes)
		}
	}
}
