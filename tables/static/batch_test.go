package static_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/schema"
)

// TestBatchesAreWrittenAsRowsAre compares the chunks, or the errors, of the two ways to write.
func TestBatchesAreWrittenAsRowsAre(t *testing.T) {
	s := &schema.Schema{Columns: []schema.Column{
		{Name: "k", Type: schema.TypeInt16, SortOrder: schema.SortAscending, Required: true},
		{Name: "s", Type: schema.TypeString}, {Name: "y", Type: schema.TypeAny},
	}}
	names, columns := []string{"k", "s", "y"}, []row.Column{{Kind: row.KindInt64}, {Kind: row.KindString}, {Kind: row.KindAny}}
	faults := [][]row.Value{
		nil, {row.Int64(-1), {}, {}}, {row.Int64(1 << 20), {}, {}}, {{}, {}, {}}, {row.Int64(9999), row.String("\xff"), {}},
	}
	for seed, fault := range faults {
		var outcomes [2]string
		for way := range outcomes {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			w := must(static.NewWriter(static.Storage{Budget: budget.New(1), NewID: guid.New}, s, static.Limits{DesiredChunkSize: new(int64(100 << 10))}))
			var err error
			for k := int64(0); k < 5000 && err == nil; {
				var batch row.Batch
				batch.Reset(columns)
				for end := k + 1 + r.Int64N(1500); k < end; k++ {
					text := row.String(strings.Repeat("é", r.IntN(40)))
					values := []row.Value{row.Int64(k), text, []row.Value{{}, text, row.Double(1)}[r.IntN(3)]}
					if k == 3000 && fault != nil {
						values = fault
					}
					if batch.AppendRow(values); way == 0 && err == nil {
						err = w.WriteRow(row.Row{{Name: "k", Value: values[0]}, {Name: "s", Value: values[1]}, {Name: "y", Value: values[2]}})
					}
				}
				if way == 1 {
					err = w.WriteBatch(names, &batch)
				}
			}
			if outcomes[way] = fmt.Sprint(err); err == nil {
				outcomes[way] = fmt.Sprint(w.Written())
				for _, c := range must(w.Finish()).From(0) {
					outcomes[way] += fmt.Sprintf(" %d %d %d %x", c.Rows, c.DataWeight, c.Uncompressed, c.Meta)
				}
			}
			if w.Close(); (err == nil) != (fault == nil) {
				t.Errorf("fault %v gave error %v", fault, err)
			}
		}
		if outcomes[0] != outcomes[1] {
			t.Errorf("fault %v: by row %s\nby batch %s", fault, outcomes[0], outcomes[1])
		}
	}
}
