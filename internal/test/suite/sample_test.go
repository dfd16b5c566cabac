package suite

import (
	"slices"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

type sampledRow struct {
	N int64 `yson:"n"`
}

const sampledTable = ypath.Path("//tmp/numbers")

func writeNumbers(t *testing.T, c miniyt.Client) {
	rows := make([]sampledRow, 10_000)
	for i := range rows {
		rows[i].N = int64(i)
	}
	Check(t, miniyt.WriteRows(t.Context(), c, sampledTable, slices.Values(rows)))
}

// wantTenth allows five standard deviations, and the seeds are fixed.
func wantTenth(t *testing.T, count int) {
	t.Helper()
	if count < 850 || count > 1150 {
		t.Errorf("a tenth of 10,000 rows is %d", count)
	}
}

func tenth(seed int) map[string]any {
	return map[string]any{"sampling_rate": 0.1, "sampling_seed": seed}
}

// sampleOf reads a sample, and checks that its control records give every row its index.
func sampleOf(t *testing.T, c miniyt.Client, seed int) (kept []int64) {
	cmd := &command.ReadTable{Path: command.PathOf(sampledTable)}
	cmd.TableReader, cmd.ControlAttributes = tenth(seed), &yt.ControlAttributes{EnableRowIndex: true, EnableEndOfStream: true}
	Check(t, client.Do(t.Context(), c.(client.Backed), cmd))
	defer cmd.Result.Close()
	for index := int64(-1); ; {
		record, err := cmd.Result.Next()
		Check(t, err)
		switch record.Type {
		case row.RecordEndOfStream:
			return kept
		case row.RecordRowIndex:
			index = record.Index
		default:
			if n := record.Row[0].Value.Int64(); n != index {
				t.Fatalf("row %d has the index %d", n, index)
			}
			kept = append(kept, index)
			index++
		}
	}
}

func TestSampledRead(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		writeNumbers(t, c)
		first := sampleOf(t, c, 1)
		wantTenth(t, len(first))
		if !slices.Equal(first, sampleOf(t, c, 1)) || slices.Equal(first, sampleOf(t, c, 2)) {
			t.Error("the sample does not follow its seed")
		}
	})
}

func TestSampledJobs(t *testing.T) {
	c, out := Open(t), ypath.Path("//tmp/out")
	writeNumbers(t, c)
	same := ops.Mapper(func(_ *ops.Job, in sampledRow, emit func(sampledRow)) error {
		emit(in)
		return nil
	})
	first := ops.Combiner(func(a, _ sampledRow) sampledRow { return a })
	io := map[string]any{"table_reader": tenth(1)}
	for _, spec := range []*ops.Spec{
		ops.Map(same).Set("job_io", io).Set("job_count", 3),
		ops.MapReduce(same, first, "n").Set("map_job_io", io),
		ops.MapReduce(ops.Program{}, first, "n").Set("map_job_io", io),
	} {
		Check(t, spec.From(sampledTable).To(out).Run(t.Context(), c))
		var count int
		Check(t, c.GetNode(t.Context(), out.Attr("row_count"), &count, nil))
		wantTenth(t, count)
	}
}
